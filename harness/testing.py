"""Checks for a tracker's own tests: `harness.testing.check_tracker("name")`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from harness.datasets.layouts.smoke import SCENES, SmokeFrames
from harness.errors import one_line
from harness.geometry.overlap import overlap
from harness.geometry.regions import Regions
from harness.geometry.shapes import Box, Region
from harness.media.frames import Frames
from harness.trackers.calls import ONLY_TARGET, Calls, Shown
from harness.trackers.direct import follow, opened
from harness.trackers.interface import BatchTracker
from harness.trackers.seeding import seed_everything
from harness.trackers.spec import TrackerLike, TrackerSpec

TOLERANCE = 0.01
"""Pixels by which a deterministic tracker's two runs may differ."""
BATCH_TOLERANCE = 1.0
"""The same between a batch and one stream, since batched kernels round differently."""


@dataclass(frozen=True)
class _Clip(Frames):
    images: list[np.ndarray]
    region: Region

    def __len__(self) -> int:
        return len(self.images)

    def read(self, index: int) -> np.ndarray:
        return self.images[index].copy()


def check_tracker(tracker: TrackerLike, device: str = "cpu") -> None:
    """Raise `AssertionError`, saying what is wrong, unless this SPEC or class keeps the contract.

    It builds the tracker twice and makes about 40 calls on small generated frames. It does not judge accuracy.
    """
    __tracebackhide__ = True
    spec = TrackerSpec.of(tracker)
    with opened(spec, device) as used, opened(spec, device) as fresh:
        _check(spec.text, used, fresh)


def _check(spec: str, used: Any, fresh: Any) -> None:
    __tracebackhide__ = True
    for situation, clip in _hard_clips().items():
        with _checking(spec, situation):
            _regions(used, clip)

    clip = _smoke_clip("spin", 4)
    with _checking(spec, "initialised again on another video"):
        again = _regions(used, clip)
        assert again[0].is_valid, "it answered that the target is absent. Does update return its box?"
        assert overlap(Regions.of(again[:1]), Regions.of([clip.region]))[0] > 0, (
            f"it was started at {clip.region.enclosing_box()} but answered {again[0]}. Set all state afresh in init."
        )
        if getattr(used, "deterministic", False):
            assert _agree(again, _regions(fresh, clip, seed=1), TOLERANCE), (
                "its boxes differ from a new instance's. Set all state afresh in init, "
                "and do not declare `deterministic = True` if it draws random numbers."
            )

    if isinstance(used, BatchTracker):
        with _checking(spec, "on two videos in one batch"):
            _check_batch(used, [clip, _hard_clips()["on frames that are taller than wide"]])


def _smoke_clip(scene: str, length: int) -> _Clip:
    return _Clip([SmokeFrames(scene).read(index) for index in range(length)], SCENES[scene].regions(0)[0])


def _hard_clips() -> dict[str, _Clip]:
    plain = _smoke_clip("pillar", 2)
    images, (x, y, w, h) = plain.images, plain.region.enclosing_box()
    height, width = images[0].shape[:2]
    blank = np.zeros_like(images[0])
    return {
        "on grey frames": _Clip([image[..., 1:2].repeat(3, axis=2) for image in images], plain.region),
        "when the picture goes black": _Clip([images[0], blank, images[1]], plain.region),
        "on frames that are taller than wide": _Clip(
            [image.transpose(1, 0, 2)[:-1, :-1] for image in images], Box(y, x, h, w)
        ),
        "on a target across the top left corner": _Clip(images, Box(-10.5, -12.5, w, h)),
        "on a target that fills the frame": _Clip(images, Box(0.0, 0.0, float(width), float(height))),
        "on a target of 6 x 5 pixels": _Clip(images, Box(x, y, 6.0, 5.0)),
        "on a target across the bottom right corner": _Clip(images, Box(width - 20.5, height - 24.5, w, h)),
    }


@contextmanager
def _checking(spec: str, situation: str) -> Iterator[None]:
    __tracebackhide__ = True
    try:
        yield
    except Exception as error:
        reason = error if isinstance(error, AssertionError) else one_line(error)
        raise AssertionError(f"{spec}, {situation}: {reason}") from error


def _regions(tracker: Any, clip: _Clip, seed: int = 0) -> list[Region]:
    """The tracker's answer to each frame after the first."""
    seed_everything(seed, "", "")
    regions = [prediction.region for _, prediction in follow(tracker, clip, clip.region)][1:]
    for region in regions:
        assert np.isfinite(region.numbers).all(), f"it answered {region}. A lost target is a box with no area."
    return regions


def _check_batch(tracker: BatchTracker[Any], clips: list[_Clip]) -> None:
    calls = Calls(tracker)
    states = [calls.start(Shown(clip.read(0)), {ONLY_TARGET: clip.region}) for clip in clips]
    together = [answer.region for (answer,) in calls.step(states, [Shown(clip.read(1)) for clip in clips])]
    if tracker.deterministic:
        apart = [_regions(tracker, _Clip(clip.images[:2], clip.region))[0] for clip in clips]
        assert _agree(together, apart, BATCH_TOLERANCE), (
            f"step gave {together}, but {apart} one at a time. Keep all that belongs to a target in its state."
        )


def _agree(first: list[Region], second: list[Region], tolerance: float) -> bool:
    return bool(np.abs(Regions.of(first).corners - Regions.of(second).corners).max() <= tolerance)
