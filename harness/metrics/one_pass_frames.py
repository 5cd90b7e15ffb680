"""How far off each frame of a one-pass run is."""

from typing import NamedTuple

import numpy as np

from harness.datasets.benchmark import Rules
from harness.datasets.sequence import Sequence
from harness.geometry.overlap import overlap
from harness.geometry.regions import Regions


class FrameErrors(NamedTuple):
    overlap: np.ndarray
    distance: np.ndarray
    """Between the centres, in pixels."""
    normalised_distance: np.ndarray
    """The same, in units of the true width and height."""
    counted: np.ndarray
    """Whether the frame is in the denominator."""


def frame_errors(regions: Regions, truth: Regions, sequence: Sequence, frames: np.ndarray, rules: Rules) -> FrameErrors:
    def marked(name: str) -> np.ndarray:
        return sequence.values[name][frames] != 0 if name in sequence.values else np.zeros(len(frames), bool)

    truth = _adjusted(truth, sequence, rules)
    if rules.repeat_previous_box:
        regions = _repeat_previous(regions, truth)
    regions = _adjusted(regions, sequence, rules).with_first(truth)
    if sequence.entry and frames[0] == 0:
        regions = Regions.joined([truth[: sequence.entry + 1], regions[sequence.entry + 1 :]])
    size = sequence.size if rules.clip else None
    ignored = sequence.ignored and sequence.ignored[frames]
    overlaps = overlap(regions, truth, rules.overlap, size, False, np.arange(len(truth)) if size else None, ignored)
    with np.errstate(all="ignore"):
        offsets = regions.centres - truth.centres
        if not rules.repeat_previous_box:
            offsets[~regions.is_valid] = np.nan
        distance, normalised = _lengths(offsets), _lengths(offsets / truth.boxes[:, 2:])

    missed = marked("missed")
    if (unknown := ~sequence.has_truth[frames] | marked("unmeasured") | missed).any():
        # OTB keeps a frame without valid truth, as a miss for success and a hit for precision.
        overlaps[unknown] = 0
        distance[unknown] = normalised[unknown] = np.where(missed[unknown] | rules.skip_absent_frames, np.inf, 0)
    counted = ~marked("absent") if rules.skip_absent_frames else np.ones(len(frames), bool)
    if rules.skip_absent_frames and sequence.target:  # marks are shared by all the targets
        counted &= sequence.has_truth[frames]
    counted[0] &= not rules.skip_first_frame
    return FrameErrors(overlaps, distance, normalised, counted)


def _lengths(offsets: np.ndarray) -> np.ndarray:
    squares = offsets**2
    return np.sqrt(squares[:, 0] + squares[:, 1])


def _adjusted(regions: Regions, sequence: Sequence, rules: Rules) -> Regions:
    """The boxes as the benchmark's scorer takes them. Codes and polygons stay as they are."""
    if not (rules.round_boxes or rules.clamp_boxes):
        return regions
    boxes = np.rint(regions.boxes) if rules.round_boxes else regions.boxes
    if rules.clamp_boxes and sequence.size:
        corners = np.clip(boxes[:, :2], 0, sequence.size)
        boxes = np.hstack([corners, np.clip(boxes[:, 2:], 0, sequence.size - corners)])
    return regions.with_boxes(boxes)


def _repeat_previous(regions: Regions, truth: Regions) -> Regions:
    if regions.is_valid.all():
        return regions
    is_empty = np.isnan(regions.boxes).all(axis=1) | (regions.boxes[:, 2:] <= 0).any(axis=1) | regions.is_code
    kept = ~is_empty | np.isnan(truth.boxes).any(axis=1)
    return regions[np.maximum.accumulate(np.where(kept, np.arange(len(regions)), 0))]
