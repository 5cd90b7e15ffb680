"""Registers the trackers and their command."""

import harness
from harness_dat.settings import DatSettings, HcfSettings, OnlineSettings

_TRACKERS = {
    "hcf": ("Correlation filters on three blocks of VGG", HcfSettings),
    "dat": ("HCF on the channels that a calibration selected", DatSettings),
    "dat-online": ("DAT that selects channels for each target, and follows its size", OnlineSettings),
}


@harness.hookimpl
def harness_trackers() -> list[harness.TrackerInfo]:
    return [
        harness.TrackerInfo(name, "harness_dat.tracker:Dat", summary, harness.parameters_of(settings))
        for name, (summary, settings) in _TRACKERS.items()
    ]
