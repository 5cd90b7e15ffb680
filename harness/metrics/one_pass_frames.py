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


def frame_errors(regions: Regions, sequence: Sequence, frames: np.ndarray, rules: Rules) -> FrameErrors:
    truth, has_truth = sequence.truth[frames], sequence.has_truth[frames]
    if rules.repeat_previous_box:
        regions = _repeat_previous(regions, truth)
    regions = regions.with_first(truth)
    overlaps = overlap(regions, truth, rules.overlap, sequence.size if rules.clip else None)
    with np.errstate(all="ignore"):
        offsets = regions.centres - truth.centres
        if not rules.repeat_previous_box:
            offsets[~regions.is_valid] = np.nan
        distances = [np.sqrt((apart**2).sum(axis=1)) for apart in (offsets, offsets / truth.boxes[:, 2:])]
    # OTB keeps a frame without valid truth, as a miss for success and a hit for precision.
    distance, normalised = (np.where(has_truth, apart, 0) for apart in distances)
    return FrameErrors(np.where(has_truth, overlaps, 0), distance, normalised, np.ones(len(frames), bool))


def _repeat_previous(regions: Regions, truth: Regions) -> Regions:
    is_empty = np.isnan(regions.boxes).all(axis=1) | (regions.boxes[:, 2:] <= 0).any(axis=1) | regions.is_code
    kept = ~is_empty | np.isnan(truth.boxes).any(axis=1)
    return regions[np.maximum.accumulate(np.where(kept, np.arange(len(regions)), 0))]
