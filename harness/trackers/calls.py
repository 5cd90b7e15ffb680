"""The one way in which a tracker is called: what it is given, and what its answers mean."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from harness.geometry.shapes import Polygon, Region, as_region
from harness.trackers.adapters.got10k import Got10kTracker
from harness.trackers.interface import BatchTracker, Prediction

Invoke = Callable[..., Any]
"""Calls its first argument with the others."""


class Shown(NamedTuple):
    """One frame, as a tracker gets it."""

    image: np.ndarray
    path: Path | None = None


class Calls:
    def __init__(self, tracker: Any, invoke: Invoke = lambda method, *arguments: method(*arguments)) -> None:
        self.tracker, self._invoke = tracker, invoke
        self.needs_paths = bool(getattr(tracker, "needs_paths", False))
        self._takes_batches = isinstance(tracker, BatchTracker)

    def start(self, shown: Shown, region: Region) -> tuple[Any, Region]:
        """The target's state, for `step`, and the region as the tracker was given it."""
        given = first_region(region, self.tracker)
        self._show(shown)
        return self._invoke(self.tracker.start if self._takes_batches else self.tracker.init, shown.image, given), given

    def step(self, states: list[Any], shown: list[Shown]) -> list[Prediction]:
        """Several at once only for a `BatchTracker`."""
        self._show(shown[0] if len(shown) == 1 else Shown(shown[0].image))
        if not self._takes_batches:
            return [_as_prediction(self._invoke(self.tracker.update, shown[0].image))]
        outputs = self._invoke(self.tracker.step, states, [frame.image for frame in shown])
        if len(outputs) != len(states):
            raise ValueError(f"step gave {len(outputs)} answers for {len(states)} states.")
        return list(map(_as_prediction, outputs))

    def _show(self, shown: Shown) -> None:
        if self.needs_paths:
            self.tracker.frame_path = shown.path


def first_region(region: Region, tracker: Any) -> Region:
    if isinstance(tracker, Got10kTracker):
        return tracker.first_box(region)
    wanted = getattr(tracker, "first_region", "area")
    if wanted == "polygon":
        return Polygon(region.points)
    return region.enclosing_box() if wanted == "enclosing" else region.area_preserving_box()


def _as_prediction(output: Any) -> Prediction:
    if not isinstance(output, Prediction):
        return Prediction(as_region(output))
    return Prediction(as_region(output.region), {name: float(value) for name, value in output.values.items()})
