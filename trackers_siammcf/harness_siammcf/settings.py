"""The trackers' parameters. This module imports no torch, so that listing them is quick."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from harness import Range, UsageError

Levels = Annotated[tuple[Literal[1, 2, 3, 4], ...], "The ResNet blocks to match on"]
SearchCells = Annotated[int, "The side of the search area, in cells of 8 px (odd)"]
WindowWeight = Annotated[float, Range(0.02, 0.5), "The share of the Hann window"]
ScaleStep = Annotated[float, Range(1.02, 1.1), "The ratio between neighbouring scales"]
ScalePenalty = Annotated[float, Range(0.95, 1), "What the outer scales' peaks are multiplied by"]
ScaleRate = Annotated[float, Range(0.2, 1), "How far the size moves to the winning scale"]
ScaleInterval = Annotated[int, "Every so many frames are searched at three scales, the rest at one"]


@dataclass(frozen=True)
class SharedSettings:
    levels: Levels = (1, 2, 3, 4)
    residual: Annotated[bool, "Off: adapters of one convolution"] = True
    centre: Annotated[bool, "Subtract each crop's mean from its features"] = True
    search_cells: SearchCells = 31
    window_weight: WindowWeight = 0.3
    weights: Annotated[Path | None, "Heads made by `harness siammcf train`"] = None
    backbone_weights: Annotated[Path | None, "ResNet-50 as a safetensors file, for offline use"] = None
    precision: Literal["auto", "float32", "float16", "int8"] = "auto"

    def __post_init__(self) -> None:
        if len(set(self.levels)) != len(self.levels):
            raise UsageError("levels names a level twice.")
        if self.search_cells not in range(15, 64, 2):
            raise UsageError("search_cells must be an odd number from 15 to 63.")
        self._check_within(0, 1, "window_weight")

    def _check_within(self, low: float, high: float, *names: str) -> None:
        for name in names:
            if not low <= getattr(self, name) <= high:
                raise UsageError(f"{name} must be from {low} to {high}.")


@dataclass(frozen=True)
class Settings(SharedSettings):
    feature_crop: Annotated[bool, "Off: a 120 px exemplar, used whole and not centred"] = True
    scale_step: ScaleStep = 1.04
    scale_penalty: ScalePenalty = 0.99
    scale_rate: ScaleRate = 0.59
    scale_interval: ScaleInterval = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_within(1, 2, "scale_step")
        self._check_within(0, 1, "scale_penalty", "scale_rate")
        if self.scale_interval < 1:
            raise UsageError("scale_interval must be 1 or more.")


@dataclass(frozen=True)
class FastSettings(Settings):
    levels: Levels = (3,)
    search_cells: SearchCells = 29
    scale_rate: ScaleRate = 1.0
    scale_interval: ScaleInterval = 3


@dataclass(frozen=True)
class OnlineSettings(SharedSettings):
    levels: Levels = (2, 3)
    search_cells: SearchCells = 29
    learning_rate: Annotated[float, Range(0.005, 0.1, log=True), "Each trusted frame's share of the running look"] = (
        0.03
    )
    trust_above: Annotated[float, Range(0, 0.9), "The share of its usual match that a frame needs to be trusted"] = 0.6
    pooled_weight: Annotated[float, Range(0, 12), "The weight of the match with the box's mean feature"] = 5.0
    scale_rate: Annotated[float, Range(0.1, 1), "How far the size moves to its estimate each frame"] = 0.4
    aspect_rate: Annotated[float, Range(0, 0.5), "How far the aspect ratio moves to its estimate each frame"] = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_within(0, 1, "learning_rate", "trust_above", "scale_rate", "aspect_rate")
        self._check_within(0, 100, "pooled_weight")
