"""Registers the trackers and their command."""

from pathlib import Path

import harness
from harness_dat.settings import DatSettings, HcfSettings, OnlineSettings

_TRACKERS = [
    ("hcf", "Hcf", "Correlation filters on three blocks of VGG", HcfSettings),
    ("dat", "Dat", "Correlation filters on the VGG channels that a calibration selected", DatSettings),
    ("dat-online", "DatOnline", "DAT that selects channels for each target and follows its size", OnlineSettings),
]
_CALIBRATED_ON_DAVIS = harness.Caveat(
    tuple(name for name, *_ in _TRACKERS),
    "davis2017-val",
    "Not held out where it uses the shipped channel selection, its int8 ranges or DAT's default settings: "
    "20 of this benchmark's 30 videos went into them.",
)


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
    return [harness.Paper(title, "‡", Path(__file__).with_name("paper.tsv"), (_CALIBRATED_ON_DAVIS,))]
