"""How far off each frame of a one-pass run is."""

from typing import NamedTuple

import numpy as np

from harness.datasets.benchmark import Rules
from harness.datasets.sequence import Sequence
from harness.geometry.overlap import overlap
from harness.geometry.regions import Code, Regions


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

    lacks_row = missing_rows(regions)
    truth = _adjusted(truth, sequence, rules)
    if rules.repeat_previous_box:
        regions = _repeat_previous(regions, truth, rules)
    if rules.missing_rows == "zeros" and lacks_row.any():
        regions = Regions.joined([regions[~lacks_row], Regions.from_boxes(np.zeros((lacks_row.sum(), 4)))])
    regions = _adjusted(regions, sequence, rules).with_first(truth)
    if sequence.entry and frames[0] == 0:
        regions = Regions.joined([truth[: sequence.entry + 1], regions[sequence.entry + 1 :]])
    size = sequence.size if rules.clip else None
    ignored = sequence.ignored and sequence.ignored[frames]
    overlaps = overlap(regions, truth, rules.overlap, size, False, np.arange(len(truth)) if size else None, ignored)
    with np.errstate(all="ignore"):
        # As the kits do it, since a centre can lie on a threshold to the last bit.
        ours, theirs = (item.centres + (rules.pixel_base - 0.5) for item in (regions, truth))
        if not rules.repeat_previous_box and rules.missing_files != "zeros":
            ours[~regions.is_valid] = np.nan
        sides = truth.boxes[:, 2:]
        distance, normalised = _lengths(ours - theirs), _lengths(ours / sides - theirs / sides)

    flagged, is_marked = marked("missed"), ~sequence.has_truth[frames] | marked("unmeasured")
    invalid = {"marked": is_marked, "empty": ~truth.is_valid, "none": False}[rules.invalid_truth]
    # OTB keeps a frame without valid truth, as a miss for success and a hit for precision.
    for rows, hits in (
        (invalid, () if rules.skip_absent_frames else rules.invalid_hits),
        (flagged, rules.flagged_hits),
    ):
        if np.any(rows):
            overlaps[rows] = 0
            distance[rows], normalised[rows] = (
                0 if kind in hits else np.inf for kind in ("distance", "normalised_distance")
            )
    if rules.missing_rows == "missed":  # even at the threshold 0
        overlaps[lacks_row], distance[lacks_row], normalised[lacks_row] = -np.finfo(float).tiny, np.inf, np.inf
    counted = ~marked("absent") if rules.skip_absent_frames else np.ones(len(frames), bool)
    if rules.skip_absent_frames and sequence.target:  # marks are shared by all the targets
        counted &= sequence.has_truth[frames]
    if rules.toolkit:  # its scorer never meets a frame that nobody annotated
        counted &= ~truth.has_code(Code.SKIPPED)
    if rules.missing_rows == "left out":
        counted &= ~lacks_row
    counted[0] &= not rules.skip_first_frame
    return FrameErrors(overlaps, distance, normalised, counted)


def missing_rows(regions: Regions) -> np.ndarray:
    """A file that ends early is filled up with the code for a skipped frame."""
    return np.logical_and.accumulate(regions.has_code(Code.SKIPPED)[::-1])[::-1]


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


def _repeat_previous(regions: Regions, truth: Regions, rules: Rules) -> Regions:
    if regions.is_valid.all():
        return regions
    is_nan = np.isnan(regions.boxes).sum(axis=1) >= (1 if rules.repeats_for_any_nan else 4)
    is_empty = is_nan | (regions.boxes[:, 2:] <= 0).any(axis=1) | regions.is_code
    kept = ~is_empty | np.isnan(truth.boxes).any(axis=1)
    return regions[np.maximum.accumulate(np.where(kept, np.arange(len(regions)), 0))]
