"""Registers the trackers."""

import harness
from harness_sam2.settings import FastSettings, Settings


@harness.hookimpl
def harness_trackers() -> list[harness.TrackerInfo]:
    return [
        harness.TrackerInfo(
            "sam2", "harness_sam2.published:Sam2", "SAM 2 as published", harness.parameters_of(Settings)
        ),
        harness.TrackerInfo(
            "sam2-fast",
            "harness_sam2.fast.tracker:Sam2Fast",
            "SAM 2 on a small window around the target",
            harness.parameters_of(FastSettings),
        ),
    ]
