"""The one way in which a tracker is called: what it is given, and what its answers mean."""

from collections.abc import Callable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from harness.errors import HarnessError
from harness.geometry.mask import Mask
from harness.geometry.shapes import Polygon, Region, as_region
from harness.geometry.vot.since_2020 import as_mask
from harness.media.frames import Frames
from harness.trackers.adapters.adapted import Adapted
from harness.trackers.interface import BatchTracker, Prediction

ONLY_TARGET = "1"
"""The id of a sequence's one target."""

Invoke = Callable[..., Any]
"""Calls its first argument with the others."""


class Shown(NamedTuple):
    """One frame, as a tracker gets it."""

    image: np.ndarray
    path: Path | None = None
    channels: Mapping[str, np.ndarray] = MappingProxyType({})
    channel_paths: Mapping[str, Path | None] = MappingProxyType({})

    @property
    def size(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[0]


class Following(NamedTuple):
    """What a tracker was started on."""

    given: dict[str, Region]
    """By target."""
    state: Any


class Calls:
    def __init__(self, tracker: Any, invoke: Invoke = lambda method, *arguments: method(*arguments)) -> None:
        self.tracker, self._invoke = tracker, invoke
        self._needs_paths = bool(getattr(tracker, "needs_paths", False))
        self._needs = set(getattr(tracker, "needs", ()))
        self._takes_batches = isinstance(tracker, BatchTracker)
        self._takes_targets = bool(getattr(tracker, "multi_target", False))

    def shown(self, image: np.ndarray, frames: Frames, index: int, scratch: Callable[[], Path]) -> Shown:
        """That frame's image, with whatever else the tracker asks for."""
        if not (self._needs_paths or self._needs):
            return Shown(image)
        channels = {name: channel.read(index) for name, channel in frames.channels.items()}
        if not self._needs_paths:
            return Shown(image, None, channels)
        paths = {name: channel.path(index) for name, channel in frames.channels.items()}
        return Shown(image, frames.plain_path(index, scratch()), channels, paths)

    def start(self, shown: Shown, regions: Mapping[str, Region], text: str = "") -> Following:
        """Several targets only for a tracker that declares `multi_target`."""
        if lacking := sorted(self._needs - {*shown.channels, *["text"] * bool(text)}):
            raise HarnessError(f"The tracker needs {' and '.join(lacking)}, which these frames do not come with.")
        given = {target: first_region(region, self.tracker, shown.size) for target, region in regions.items()}
        (argument,) = [dict(given)] if self._takes_targets else given.values()
        if "text" in self._needs:
            self.tracker.text = text
        self._show(shown)
        method = self.tracker.start if self._takes_batches else self.tracker.init
        return Following(given, self._invoke(method, shown.image, argument))

    def step(self, following: list[Following], shown: list[Shown]) -> list[list[Prediction]]:
        """For each video, a prediction for each target. Several videos at once only for a `BatchTracker`."""
        self._show(shown[0] if len(shown) == 1 else Shown(shown[0].image))
        if not self._takes_batches:
            return [self._predictions(self._invoke(self.tracker.update, shown[0].image), following[0], shown[0])]
        outputs = self._invoke(self.tracker.step, [item.state for item in following], [item.image for item in shown])
        if len(outputs) != len(following):
            raise ValueError(f"step gave {len(outputs)} answers for {len(following)} states.")
        return list(map(self._predictions, outputs, following, shown))

    def _show(self, shown: Shown) -> None:
        if self._needs_paths:
            self.tracker.frame_path = shown.path
        if shown.channels:
            self.tracker.channels, self.tracker.channel_paths = shown.channels, shown.channel_paths

    def _predictions(self, output: Any, following: Following, shown: Shown) -> list[Prediction]:
        if not self._takes_targets:
            return [_prediction(output, shown)]
        if not isinstance(output, Mapping):
            raise TypeError(f"A multi_target tracker must return a dictionary by target, not {type(output).__name__}.")
        answers, known = {str(target): answer for target, answer in output.items()}, ", ".join(following.given)
        if strangers := sorted(answers.keys() - following.given.keys()):
            raise ValueError(f"It answered for the unknown target {strangers[0]!r}. The targets are {known}.")
        if missing := [target for target in following.given if target not in answers]:
            raise ValueError(f"It gave no answer for the target {missing[0]!r}. For one that is absent, give None.")
        return [_prediction(answers[target], shown) for target in following.given]


def first_region(region: Region, tracker: Any, size: tuple[int, int]) -> Region:
    if isinstance(tracker, Adapted):
        return tracker.first_box(region)
    wanted = getattr(tracker, "first_region", "area")
    if wanted == "mask" or (wanted == "annotated" and isinstance(region, Mask)):
        return as_mask(region, size)
    if wanted == "polygon" and isinstance(region, Mask):  # through its outermost pixels, as the toolkit has it
        box = region.enclosing_box()
        return Polygon(box._replace(w=box.w - 1, h=box.h - 1).points)
    if wanted in ("polygon", "annotated"):
        return Polygon(region.points) if wanted == "polygon" else region
    return region.enclosing_box() if wanted == "enclosing" else region.area_preserving_box()


def _prediction(output: Any, shown: Shown) -> Prediction:
    if not isinstance(output, Prediction):
        return Prediction(_region(output, shown))
    values = {name: float(value) for name, value in output.values.items()}
    return Prediction(
        _region(output.region, shown), values, None if output.mask is None else _region(output.mask, shown)
    )


def _region(answer: Any, shown: Shown) -> Region:
    region = as_region(answer)
    if isinstance(region, Mask) and region.size not in (None, shown.size):
        raise ValueError("Its mask is {} x {}, but the frame is {} x {}.".format(*region.size or (), *shown.size))
    if isinstance(region, Mask) and region.size is None:  # a patch, which may lie anywhere
        region = region.in_frame(shown.size)
    return region
