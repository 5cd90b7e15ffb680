"""Registers the trackers and their command."""

from pathlib import Path

import harness
from harness_dat.settings import DatSettings, HcfSettings, OnlineSettings

_TRACKERS = [
    ("hcf", "Hcf", "Correlation filters on three blocks of VGG", HcfSettings),
    ("dat", "Dat", "Correlation filters on the VGG channels that a calibration selected", DatSettings),
    ("dat-online", "DatOnline", "DAT that selects channels for each target and follows its size", OnlineSettings),
]


@harness.hookimpl
def harness_trackers() -> list[harness.TrackerInfo]:
    return [
        harness.TrackerInfo(name, f"harness_dat.tracker:{factory}", summary, harness.parameters_of(settings))
        for name, factory, summary, settings in _TRACKERS
    ]


@harness.hookimpl
def harness_commands() -> list[harness.Lazy]:
    return [harness.Lazy("dat", "Calibrate and analyse DAT's channels.", "harness_dat.cli:command")]


@harness.hookimpl
def harness_papers() -> list[harness.Paper]:
    title = "Rethinking Convolutional Features in Correlation Filter Based Tracking"
    return [harness.Paper(title, "‡", Path(__file__).with_name("paper.tsv"))]
