"""A tracker's first row repeats the box that it was given, which shows how another toolkit counts pixels."""

from dataclasses import replace

import numpy as np

from harness.datasets.sequence import Sequence
from harness.geometry.regions import Regions
from harness.protocols.protocol import Protocol
from harness.workspace.trajectory import Trajectory

_ROUNDING = 0.02
_ELSEWHERE = 1.5
"""Pixels by which a first row must differ from the truth to be another box."""
_CORNER_SLACK = 2.5
"""A far corner may be inclusive, and count from another pixel too."""
_CLEARLY = 3
"""How many times nearer one reading must be than the other."""


def with_whole_corners(runs: list[Trajectory], sequence: Sequence) -> list[Trajectory]:
    """Of runs that were written as corners, where x2 is either the box's last pixel or the one after it."""
    gap = _first_gap(runs[0], sequence)
    if gap is not None and _is_about(gap[2:], 0):
        return runs
    if gap is None or not _is_about(gap[2:], -1):
        remark = (
            "Corners are read as w = x2 - x1. The first row does not show whether they are inclusive: "
            "if so, each box is scored one pixel too small, and x,y,w,h should be written instead"
        )
        return [run.remarked(remark) for run in runs]
    remark = "The first row shows that the corners are inclusive, so they are read as w = x2 - x1 + 1"
    return [replace(run, regions=_grown(run.regions)).remarked(remark) if run.was_corners else run for run in runs]


def may_start_with_corners(run: Trajectory) -> bool:
    """Going by the run alone, which spares reading the truth: as corners, its first row has the size of the next."""
    regions = run.regions
    answers = regions.boxes[1:][(regions.is_box & regions.is_valid)[1:]]
    if not (len(answers) and regions.is_box[0] and regions.is_valid[0]):
        return False
    near, far = regions.boxes[0].reshape(2, 2)
    from_size, from_corner = (np.abs(answers[0, 2:] - last).sum() for last in (far - near, far))
    return bool(_CLEARLY * from_size < from_corner)


def with_first_row_as_box(run: Trajectory, sequence: Sequence) -> Trajectory:
    """Some scripts write the box that the tracker was given as corners, and its answers as x,y,w,h."""
    gap = _first_gap(run, sequence) if may_start_with_corners(run) else None
    truth = sequence.truth.boxes[0]
    if gap is None or not np.abs(gap - [0, 0, *truth[:2]]).max() <= _CORNER_SLACK < np.abs(gap).max():
        return run
    regions = run.regions.with_first(Regions.from_boxes([*run.regions.boxes[0, :2], *truth[2:]]))
    return replace(run, regions=regions).remarked(
        "The first row is the true box as x1,y1,x2,y2, but the next has its size, so the rest are read as x,y,w,h"
    )


def ways_to_lack_a_row(run: Trajectory, first_truth: Regions) -> str:
    """For the refusal of a run that is one row short: both readings, and the way to choose."""
    first = "the first frame is left out, put a row with the first box at the top"
    last = "the last frame is, add NaN,NaN,NaN,NaN at the end"
    if run.regions.is_code[0] or np.abs(run.regions.boxes[0] - first_truth.boxes[0]).max() <= _ELSEWHERE:
        return f"It starts as the truth does, so its last row may be missing. If {first}; if {last}."
    return f"Its first row is not the first true box, so that row may be missing. If {first}; if {last}."


def in_the_truths_numbering(
    runs: list[Trajectory], sequence: Sequence, protocol: Protocol, base: int, is_own: bool
) -> list[Trajectory]:
    """On a published benchmark the runs are only remarked on, since its kit scores files as they are."""
    starts_from_truth = runs and protocol.experiment in ("unsupervised", "tre")
    gap, offset = _first_gap(runs[0], sequence) if starts_from_truth else None, 1 - 2 * base
    if gap is None or _is_about(gap, 0):
        return runs
    remarks = []
    is_whole_pixel = [_is_about(gap[2:], step) for step in (-1, 0, 1)]
    if _is_about(gap[:2], offset) and any(is_whole_pixel):
        outcome = "the boxes are moved to match" if is_own else "they are scored as they are, as every toolkit does"
        remarks.append(f"The files count pixels from {base + offset} and the ground truth from {base}: {outcome}")
        runs = [replace(run, regions=run.regions.shifted(-offset)) for run in runs] if is_own else runs
    if is_whole_pixel[0] or is_whole_pixel[2]:
        size = "smaller" if is_whole_pixel[0] else "larger"
        remarks.append(
            f"The first box is one pixel {size} than the true one, as when only one of them comes from inclusive "
            "corners. Sizes are scored as they are"
        )
    if is_own and np.abs(gap).max() > _ELSEWHERE:
        remarks.append("The first box is not the true one, so the tracker may have been started from other annotations")
    return [run.remarked(*remarks) for run in runs]


def _first_gap(run: Trajectory, sequence: Sequence) -> np.ndarray | None:
    """The first row less the truth, if both are boxes."""
    if len(run.regions) != len(sequence):  # it starts on another frame
        return None
    first, truth = run.regions, sequence.truth
    are_boxes = first.is_box[0] and truth.is_box[0] and first.is_valid[0] and truth.is_valid[0]
    return first.boxes[0] - truth.boxes[0] if are_boxes else None


def _is_about(gaps: np.ndarray, pixels: int) -> bool:
    return all(abs(gap - pixels) < _ROUNDING for gap in gaps.tolist())


def _grown(regions: Regions) -> Regions:
    """A row of no size stays empty: 0,0,0,0 says that the target is lost."""
    sides = regions.boxes[:, 2:]
    return regions.with_boxes(regions.boxes + np.outer((sides >= 0).all(axis=1) & sides.any(axis=1), [0, 0, 1, 1]))
