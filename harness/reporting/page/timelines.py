"""What the page shows when a sequence is opened: overlap frame by frame, the tracker's values, and failures."""

import base64
import math
from typing import Any, NamedTuple

import numpy as np

from harness.datasets.sequence import Sequence
from harness.geometry.regions import Code, Regions
from harness.metrics.evidence import Run
from harness.reporting.absences import reported_absent, truly_absent
from harness.reporting.page.pictures import Album
from harness.scoring.board import Board
from harness.scoring.entry import Entry
from harness.workspace.trajectory import DECODING_COLUMN, UNIT_COLUMN

MOST_POINTS = 800
"""Longer timelines are thinned to about the width of a screen."""
FRAMES_TO_BE_LOST = 5
_GAP = 255

Timeline = dict[str, Any]


class _Shown(NamedTuple):
    rank: int
    sequence: Sequence
    """With all of its targets."""
    run: Run
    failures: list[dict[str, Any]]


def timelines(board: Board, album: Album | None) -> list[Timeline]:
    """One for each sequence, with a run for each tracker and target."""
    found, shown = [], []
    for row, first in enumerate(board.typical.evidence):
        sequence = first.sequence
        step = math.ceil(len(sequence) / MOST_POINTS)
        runs = []
        for rank, score in enumerate(board.scores):
            for evidence in score.evidence[row].by_target:
                run = max(evidence.runs, key=lambda run: len(run.frames))
                runs.append({"tracker": rank, "count": len(evidence.runs), **_run(run, score.entry, step)})
                shown.append(_Shown(rank, score.evidence[row].sequence, run, runs[-1]["failures"]))
        tags = {name: _spans(flags) for name, flags in sequence.tags.items() if name != "empty" and flags.any()}
        found.append(
            {
                "name": sequence.name, "length": len(sequence), "first": sequence.first_frame, "step": step,
                "attributes": sequence.attributes, "tags": tags, "runs": runs,
            }
        )  # fmt: skip
    if album:
        _add_pictures(shown, board, album)
    return found


def _spans(flags: np.ndarray) -> list[list[int]]:
    """The first and one past the last index of each stretch of true flags."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()


def _run(run: Run, entry: Entry, step: int) -> dict[str, Any]:
    is_reset = entry.protocol.family == "reset"
    is_measured = run.has_truth & (run.regions.has_code(Code.FAILED) | ~run.regions.is_code)
    overlaps = np.where(
        is_measured, run.errors.overlap if entry.protocol.family == "one-pass" else run.overlaps, np.nan
    )
    if is_reset:
        failed = np.flatnonzero(run.regions.has_code(Code.FAILED)).tolist()
    else:
        rows = np.flatnonzero(is_measured)
        failed = [int(rows[start]) for start, end in _spans(overlaps[rows] == 0) if end - start >= FRAMES_TO_BE_LOST]
    values = {}
    for name, numbers in run.trajectory.values.items():
        if name not in (DECODING_COLUMN, UNIT_COLUMN) and (finite := numbers[np.isfinite(numbers)]).size:
            low, high = float(finite.min()), float(finite.max())
            scaled = (numbers - low) / (high - low) if high > low else numbers - low + 0.5
            values[name] = {"low": low, "high": high, "levels": _levels(scaled, run, step)}
    is_reported = np.zeros(len(run.sequence), bool)
    is_reported[run.frames] = reported_absent(run)
    return {
        "target": run.sequence.target,
        "absent": _spans(truly_absent(run, entry.protocol.family)),
        "reportedAbsent": _spans(is_reported),
        "levels": _levels(overlaps, run, step),
        "values": values,
        "failures": [{"frame": int(run.frames[row]), "row": row} for row in failed],
    }


def _levels(shares: np.ndarray, run: Run, step: int) -> str:
    """A byte for each `step` frames: the lowest of them, so that thinning hides no dip."""
    by_frame = np.full(len(run.sequence), np.nan)
    by_frame[run.frames] = shares
    lowest = np.fmin.reduceat(by_frame, np.arange(0, len(by_frame), step))
    levels = np.where(np.isfinite(lowest), np.round(np.clip(lowest, 0, 1) * (_GAP - 1)), _GAP)
    return base64.b64encode(levels.astype(np.uint8).tobytes()).decode()


def _add_pictures(shown: list[_Shown], board: Board, album: Album) -> None:
    """The album may fill up, so every first failure comes before any second one, and better trackers first."""
    wanted = sorted((nth, item.rank, place) for place, item in enumerate(shown) for nth in range(len(item.failures)))
    for nth, rank, place in wanted:
        _, sequence, run, failures = shown[place]
        failure = failures[nth]
        if (picture := album.add(board.scores[rank].entry, sequence, failure["frame"])) is not None:
            at = failure["row"]
            # A failure code takes the place of the box, which leaves the one before it.
            box = _outline(run.regions, at - int(run.regions.is_code[at]))
            failure |= {"picture": picture, "box": box, "truth": _outline(run.truth, at)}


def _outline(regions: Regions, row: int) -> str:
    """As SVG's `points`."""
    one = regions[row : row + 1]
    return " ".join(f"{number:.0f}" for number in one.corners.ravel()) if one.is_valid.any() else ""
