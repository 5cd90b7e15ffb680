"""Checks for a tracker's own tests: `harness.testing.check_tracker("name")`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from harness.datasets.layouts.smoke import SCENES, SmokeFrames
from harness.errors import one_line
from harness.geometry.mask import Mask
from harness.geometry.overlap import overlap
from harness.geometry.regions import Regions
from harness.geometry.shapes import Box, Region
from harness.media.channels import CHANNELS, WithChannels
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
class _Images(Frames):
    images: list[np.ndarray]

    def __len__(self) -> int:
        return len(self.images)

    def read(self, index: int) -> np.ndarray:
        return self.images[index].copy()


@dataclass(frozen=True)
class _Clip:
    images: list[np.ndarray]
    channels: dict[str, list[np.ndarray]]
    regions: dict[str, Region]
    """In the first frame, by target."""
    text: str

    @classmethod
    def of_smoke(cls, scene: str, indices: Sequence[int]) -> "_Clip":
        images, *others = ([SmokeFrames(scene, name).read(index) for index in indices] for name in (None, *CHANNELS))
        regions = {str(number): region for number, region in enumerate(SCENES[scene].regions(indices[0]), 1)}
        return cls(images, dict(zip(CHANNELS, others, strict=True)), regions, SCENES[scene].text)

    def starting_at(self, region: Region) -> "_Clip":
        return replace(self, regions={ONLY_TARGET: region})

    def changed(self, change: Callable[[list[np.ndarray]], list[np.ndarray]]) -> "_Clip":
        """In all channels alike."""
        channels = {name: change(images) for name, images in self.channels.items()}
        return replace(self, images=change(self.images), channels=channels)

    def frames_for(self, tracker: Any) -> Frames:
        needed = {name: _Images(own) for name, own in self.channels.items() if name in getattr(tracker, "needs", ())}
        return WithChannels(_Images(self.images), needed)


def check_tracker(tracker: TrackerLike, device: str = "cpu") -> None:
    """Raise `AssertionError`, saying what is wrong, unless this SPEC or class keeps the contract.

    It builds the tracker twice and makes about 40 calls on small generated frames, with the masks, targets,
    words and channels that it declares. It does not judge accuracy.
    """
    __tracebackhide__ = True
    spec = TrackerSpec.of(tracker)
    with opened(spec, device) as used, opened(spec, device) as fresh:
        _check(spec.text, used, fresh)


def _check(spec: str, used: Any, fresh: Any) -> None:
    __tracebackhide__ = True
    hard = _hard_clips()
    for situation, clip in (hard | _declared_clips(used)).items():
        with _checking(spec, situation):
            _regions(used, clip)

    # Fewer targets than before show up those that were not forgotten.
    clips = {"initialised again on another video": _Clip.of_smoke("spin", range(4))}
    if getattr(used, "multi_target", False):
        clips["initialised again on two targets"] = _Clip.of_smoke("pair", range(3))
    for situation, clip in clips.items():
        with _checking(spec, situation):
            _check_restart(used, fresh, clip)

    # A batch has no place for each video's channels.
    if isinstance(used, BatchTracker) and not {*used.needs} & {*CHANNELS}:
        with _checking(spec, "on two videos in one batch"):
            _check_batch(used, [_Clip.of_smoke("spin", range(2)), hard["on frames that are taller than wide"]])


def _check_restart(used: Any, fresh: Any, clip: _Clip) -> None:
    again = _regions(used, clip)
    for answer, start in zip(again, clip.regions.values(), strict=False):
        assert answer.is_valid, "it answered that the target is absent. Does update return its region?"
        assert overlap(Regions.of([answer]), Regions.of([start]))[0] > 0, (
            f"it was started at {start.enclosing_box()} but answered {answer}. Set all state afresh in init"
            + ", and answer for each target under its own id" * (len(clip.regions) > 1)
            + "."
        )
    if getattr(used, "deterministic", False):
        assert _agree(again, _regions(fresh, clip, seed=1), TOLERANCE), (
            "its regions differ from a new instance's. Set all state afresh in init, "
            "and do not declare `deterministic = True` if it draws random numbers."
        )


def _hard_clips() -> dict[str, _Clip]:
    plain = _Clip.of_smoke("pillar", range(2))
    (x, y, w, h), (height, width) = plain.regions[ONLY_TARGET].enclosing_box(), plain.images[0].shape[:2]
    turned = plain.changed(lambda images: [image.swapaxes(0, 1)[:-1, :-1] for image in images])
    return {
        "on grey frames": replace(plain, images=[image[..., 1:2].repeat(3, axis=2) for image in plain.images]),
        "when the picture goes black": plain.changed(lambda images: [images[0], np.zeros_like(images[0]), images[1]]),
        "on frames that are taller than wide": turned.starting_at(Box(y, x, h, w)),
        "on a target across the top left corner": plain.starting_at(Box(-10.5, -12.5, w, h)),
        "on a target that fills the frame": plain.starting_at(Box(0.0, 0.0, float(width), float(height))),
        "on a target of 6 x 5 pixels": plain.starting_at(Box(x, y, 6.0, 5.0)),
        "on a target across the bottom right corner": plain.starting_at(Box(width - 20.5, height - 24.5, w, h)),
    }


def _declared_clips(tracker: Any) -> dict[str, _Clip]:
    """For one that takes masks or several targets."""
    pair, clips = _Clip.of_smoke("pair", [7, 10, 20, 39]), {}
    if getattr(tracker, "first_region", None) in ("mask", "annotated"):
        clips["on a mask whose target hides and comes back"] = pair.starting_at(pair.regions[ONLY_TARGET])
    if getattr(tracker, "multi_target", False):
        # A dataset's ids need not be numbers.
        named = dict(zip(("ball", "egg"), pair.regions.values(), strict=True))
        clips["on two targets, of which one hides and comes back"] = replace(pair, regions=named)
    return clips


@contextmanager
def _checking(spec: str, situation: str) -> Iterator[None]:
    __tracebackhide__ = True
    try:
        yield
    except Exception as error:
        reason = error if isinstance(error, AssertionError) else one_line(error)
        raise AssertionError(f"{spec}, {situation}: {reason}") from error


def _regions(tracker: Any, clip: _Clip, seed: int = 0) -> list[Region]:
    """The tracker's answers after the first frame: frame by frame, and within a frame by target."""
    seed_everything(seed, "", "")
    _, *steps = follow(tracker, clip.frames_for(tracker), clip.regions, clip.text)
    regions = [prediction.region for _, predictions in steps for prediction in predictions.values()]
    for region in regions:
        assert np.isfinite(region.numbers).all(), f"it answered {region}. A lost target is None, or a box with no area."
    return regions


def _check_batch(tracker: BatchTracker[Any], clips: list[_Clip]) -> None:
    calls = Calls(tracker)
    states = [calls.start(Shown(clip.images[0].copy()), clip.regions, clip.text) for clip in clips]
    together = [answer.region for (answer,) in calls.step(states, [Shown(clip.images[1].copy()) for clip in clips])]
    if tracker.deterministic:
        apart = [_regions(tracker, clip)[0] for clip in clips]
        assert _agree(together, apart, BATCH_TOLERANCE), (
            f"step gave {together}, but {apart} one at a time. Keep all that belongs to a target in its state."
        )


def _agree(first: list[Region], second: list[Region], tolerance: float) -> bool:
    gap = np.abs(Regions.of(first).corners - Regions.of(second).corners).max()
    return bool(max(gap, *map(_mask_gap, first, second)) <= tolerance)


def _mask_gap(one: Region, other: Region) -> float:
    """The width that the pixels in which two masks differ would have, as a band around the first's box."""
    if not (isinstance(one, Mask) and isinstance(other, Mask) and one.is_valid):
        return 0.0
    shared, box = float(overlap(Regions.of([one]), Regions.of([other]))[0]), one.enclosing_box()
    return (one.area + other.area) * (1 - shared) / (1 + shared) / (2 * (box.w + box.h))
