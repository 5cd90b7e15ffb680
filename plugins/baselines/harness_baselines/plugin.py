"""Registers the baselines without importing OpenCV."""

from dataclasses import dataclass
from typing import Annotated

import harness
from harness_baselines.opencv_build import installed_trackers
from harness_baselines.static import Static


@dataclass
class NccParameters:
    search: Annotated[float, harness.Range(1.5, 4), "The search window, in target sizes"] = 2.0
    rate: Annotated[float, harness.Range(0, 0.5), "How fast the template follows the target"] = 0.0


@harness.hookimpl
def harness_trackers() -> list[harness.TrackerInfo]:
    return [
        harness.TrackerInfo.of(Static, "static"),
        harness.TrackerInfo(
            "ncc",
            "harness_baselines.ncc:Ncc",
            "Normalised cross-correlation",
            harness.parameters_of(NccParameters),
        ),
        *(
            harness.TrackerInfo(
                f"opencv-{name.lower()}", f"harness_baselines.opencv:{name}", f"OpenCV's {name} tracker"
            )
            for name in installed_trackers()
        ),
    ]
