"""Registers the trackers and their command."""

from pathlib import Path

import harness
from harness_siammcf.settings import FastSettings, OnlineSettings, Settings

_TRACKER = "harness_siammcf.tracker:SiamMcf"
_TRAINED_ON_DAVIS = harness.Caveat(
    ("siammcf", "siammcf-fast", "siammcf-online"),
    "davis2017-val",
    "Not held out: the shipped heads were trained on 20 of this benchmark's 30 videos.",
    unless="weights",
)


@harness.hookimpl
def harness_trackers() -> list[harness.TrackerInfo]:
    return [
        harness.TrackerInfo("siammcf", _TRACKER, "SiamMCF as published", harness.parameters_of(Settings)),
        harness.TrackerInfo(
            "siammcf-fast",
            _TRACKER,
            "SiamMCF on one level, with three scales every third frame",
            harness.parameters_of(FastSettings),
        ),
        harness.TrackerInfo(
            "siammcf-online",
            "harness_siammcf.online:SiamMcfOnline",
            "SiamMCF that learns the target's look and follows its size and aspect ratio",
            harness.parameters_of(OnlineSettings),
        ),
    ]


@harness.hookimpl
def harness_commands() -> list[harness.Lazy]:
    return [harness.Lazy("siammcf", "Train SiamMCF's heads.", "harness_siammcf.cli:command")]


@harness.hookimpl
def harness_papers() -> list[harness.Paper]:
    title = "Multiple Context Features in Siamese Networks for Visual Object Tracking"
    return [harness.Paper(title, "†", Path(__file__).with_name("paper.tsv"), (_TRAINED_ON_DAVIS,))]
