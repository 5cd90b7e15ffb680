"""Sets a track against the frames, whose numbers people and tools count in several ways."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from harness.datasets.layouts.own_settings import SETTINGS_FILE
from harness.errors import HarnessError
from harness.formats.annotations.tracks import NO_SHAPE, Annotations, Frame, Track, image_key
from harness.formats.frame_names import capture_times, frame_numbers
from harness.formats.region_files import MAX_COORDINATE
from harness.geometry.regions import Code, Regions
from harness.media.frames import Frames, ImageFiles

log = logging.getLogger(__name__)
MAX_UNSEEN_FRAMES = 1_000_000
"""How long a sequence without frames may claim to be."""


def regions_of(path: Path, found: Annotations, track: str, frames: Frames | None, first: int | None) -> Regions:
    """A row for each frame. `first` is the user's setting, and `frames` is None if they cannot be opened."""
    images = frames.names if isinstance(frames, ImageFiles) else None
    count = len(frames) if frames else None
    order: Sequence[Frame] | None = None
    if any(isinstance(frame, str) for frame in found.frames):
        order = _by_name(path, found, images, count)
        if not order:
            found = _numbered(path, found)
            order = None if frames else sorted(map(int, found.inspected))  # no other images are known
    order = order or _by_number(path, found, images, count, first)
    size = found.size or (frames.size() if frames and found.to_pixels else None)
    if found.to_pixels and not size:
        raise HarnessError(f"{path} is in fractions of the frame, so the frames are needed, for their size.")

    def row(frame: Frame) -> tuple[float, ...] | Code:
        if found.span and found.length_tolerance is None and frame not in found.span:
            return Code.SKIPPED
        if (shape := found.tracks[track].at(frame)) is None:
            return NO_SHAPE if frame in found.inspected else Code.SKIPPED
        return found.to_region(found.to_pixels(shape, size) if found.to_pixels and size else shape)

    rows = list(map(row, order))
    if any(len(shape) % 2 for shape in rows if isinstance(shape, tuple)):
        raise HarnessError(f"{path} has a polygon with an odd count of numbers.")
    truth = Regions.of(rows)
    numbers = truth.as_rows().numbers
    if (np.abs(numbers) > MAX_COORDINATE).any():
        raise HarnessError(f"{path}: a coordinate is over the limit of {MAX_COORDINATE:,}.")
    if truth.is_valid.any() and np.nanmax(numbers[truth.is_valid]) <= 1:
        raise HarnessError(f"{path}: the coordinates are fractions of the frame. Give them in pixels.")
    return truth


def _names(found: Annotations) -> list[str]:
    inspected = () if isinstance(found.inspected, (range, set)) else found.inspected
    return list(map(str, dict.fromkeys([*inspected, *found.frames])))


def _by_name(path: Path, found: Annotations, images: list[str] | None, count: int | None) -> list[str] | None:
    """The file's name for each frame. None if only the numbers in the names can tell."""
    names, keys = _names(found), list(map(image_key, images or ()))
    for own in (keys, ["_".join(key.split()) for key in keys]):  # as a table's cell has it
        if set(names) <= set(own):
            return own
    if (times := capture_times([f"{name}.png" for name in names])) and count in (None, len(names)):
        return [name for _, name in sorted(zip(times, names, strict=True))]
    if len(names) != count and set(names) & set(keys):
        stranger = next(name for name in names if name not in keys)
        raise HarnessError(f"{path} annotates {stranger}, which is none of the {count} frames.")
    return None


def _numbered(path: Path, found: Annotations) -> Annotations:
    names = _names(found)
    numbers = frame_numbers([f"{name}.png" for name in names])
    if not numbers or len(set(numbers)) < len(names):
        raise HarnessError(f"{path} annotates images such as {names[0]}, which are not among the frames.")
    number_of = dict(zip(names, numbers, strict=True))
    tracks = {
        name: Track({number_of[str(frame)]: shape for frame, shape in track.shapes.items()})
        for name, track in found.tracks.items()
    }
    return replace(found, tracks=tracks, inspected=dict.fromkeys(numbers))


def _by_number(
    path: Path, found: Annotations, images: list[str] | None, count: int | None, first: int | None
) -> Sequence[int]:
    """The file's number for each frame."""
    span, base = found.span, found.first_number
    inspected = () if isinstance(found.inspected, range) else found.inspected
    used = sorted(map(int, {*found.frames, *inspected}))
    if count is None:
        start = next(number for number in (first, base, used[0]) if number is not None)
        order = span or range(min(start, used[0]), used[-1] + 1)
        if order[MAX_UNSEEN_FRAMES:]:
            raise HarnessError(f"{path} counts over {MAX_UNSEEN_FRAMES:,} frames, and there are none to check that by.")
        return order
    if span and found.length_tolerance is not None:
        if abs((length := max(span[-1], used[-1]) + 1 - span.start) - count) > found.length_tolerance:
            raise HarnessError(f"{path} is for {length} frames, but there are {count}. {found.length_advice}".strip())
        return range(span.start, span.start + count)
    if span and len(span[: count + 1]) == count and all(number in span for number in used):
        return span
    if not span and len(used) == count:
        return used

    def fits(order: Sequence[int]) -> bool:
        return {*used, *(span or ())[-1:]} <= set(order)

    starts = [first] if first is not None else [base] if base is not None else [0, 1]
    counted = [order for start in starts if fits(order := range(start, start + count))]
    choice = f'put {{"first_frame": N}} in {SETTINGS_FILE}, with the number that the file gives the first frame'
    named = frame_numbers(images) if images and first is None else None
    # A tool that counts by itself pays no heed to whether the images are numbered from 0 or from 1.
    is_plainly_counted = named and base is not None and counted and named[-1] <= count
    if named and fits(named) and not is_plainly_counted:
        if named[0] != used[0] and (others := [order for order in counted if list(order) != named]):
            log.warning(
                "%s: frame numbers are taken as those in the images' names, and may also count from %d. To choose, %s.",
                path, others[0][0], choice,
            )  # fmt: skip
        return named
    if len(counted) == 1:
        return counted[0]
    if counted:
        raise HarnessError(f"{path}: the frame numbers may count from 0 or from 1. To choose, {choice}.")
    last = max([used[-1], *(span or ())[-1:]])
    raise HarnessError(
        f"{path} is for frames {used[0]} to {last}, but there are {count} frames. If those are a part, {choice}."
    )
