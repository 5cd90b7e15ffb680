"""Registers the baselines without importing OpenCV."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import harness
from harness_baselines.opencv_build import WITH_MODEL_FILES, installed_trackers
from harness_baselines.static import Static


@dataclass
class NccParameters:
    search: Annotated[float, harness.Range(1.5, 4), "The search window, in target sizes"] = 2.0
    rate: Annotated[float, harness.Range(0, 0.5), "How fast the template follows the target"] = 0.0


@dataclass
class NetworkParameters:
    name: Annotated[Literal["dasiamrpn", "goturn", "nano", "vit"], "The tracker"]
    models: Annotated[tuple[Path, ...], "Its model files, joined with +"]


@harness.hookimpl
def harness_adapters() -> list[harness.Adapter]:
    if not (names := installed_trackers(tuple(WITH_MODEL_FILES))):
        return []
    summary = f"OpenCV's trackers that need model files: {', '.join(names)}"
    factory = "harness_baselines.opencv_networks:Network"
    return [harness.Adapter("opencv", factory, summary, harness.parameters_of(NetworkParameters))]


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
