"""What the page shows when a sequence is opened: overlap frame by frame, the tracker's values, and failures."""

import math
from typing import Any, NamedTuple

import numpy as np

from harness.datasets.sequence import Sequence
from harness.geometry.regions import Regions
from harness.metrics.evidence import Run
from harness.reporting.absences import reported_absent, truly_absent
from harness.reporting.failures import by_frame, lost_rows, measured_overlaps, shown_runs, spans
from harness.reporting.page.pictures import Album
from harness.scoring.board import Board
from harness.scoring.entry import Entry
from harness.workspace.trajectory import DECODING_COLUMN, UNIT_COLUMN

MOST_POINTS = 800
"""Longer timelines are thinned to about the width of a screen."""
FEWEST_POINTS, POINTS_ON_A_PAGE = 40, 5_000_000
_LOWEST, _STEPS, _GAP = ord("("), 50, ord(" ")
"""A level is one character, none of which JSON escapes."""

Timeline = dict[str, Any]


class _Shown(NamedTuple):
    rank: int
    sequence: Sequence
    """With all of its targets."""
    run: Run
    failures: list[dict[str, Any]]


def points_for(boards: list[Board]) -> int:
    """How many a timeline may have, for all of them to fit in one page."""
    runs = (run for board in boards for score in board.scores for item in score.evidence for run in shown_runs(item))
    traces = sum(1 + len(_own_values(run)) for run in runs)
    return min(max(POINTS_ON_A_PAGE // traces, FEWEST_POINTS), MOST_POINTS)


def timelines(board: Board, album: Album | None, points: int) -> list[Timeline]:
    """One for each sequence, with a run for each tracker and target."""
    found, shown = [], []
    for row, first in enumerate(board.typical.evidence):
        sequence = first.sequence
        step = math.ceil(len(sequence) / points)
        runs = []
        for rank, score in enumerate(board.scores):
            for evidence, run in zip(score.evidence[row].by_target, shown_runs(score.evidence[row]), strict=True):
                runs.append({"tracker": rank, "count": len(evidence.runs), **_run(run, score.entry, step)})
                shown.append(_Shown(rank, score.evidence[row].sequence, run, runs[-1]["failures"]))
        tags = {name: spans(flags) for name, flags in sequence.tags.items() if name != "empty" and flags.any()}
        found.append(
            {
                "name": sequence.name, "length": len(sequence), "first": sequence.first_frame, "step": step,
                "attributes": sequence.attributes, "tags": tags, "runs": runs,
            }
        )  # fmt: skip
    if album:
        _add_pictures(shown, board, album)
    return found


def _own_values(run: Run) -> dict[str, np.ndarray]:
    """The tracker's, without those that the runner stores beside them."""
    return {name: own for name, own in run.trajectory.values.items() if name not in (DECODING_COLUMN, UNIT_COLUMN)}


def _run(run: Run, entry: Entry, step: int) -> dict[str, Any]:
    family, values = entry.protocol.family, {}
    overlaps = measured_overlaps(run, family)
    for name, numbers in _own_values(run).items():
        if (finite := numbers[np.isfinite(numbers)]).size:
            low, high = float(finite.min()), float(finite.max())
            scaled = (numbers - low) / (high - low) if high > low else numbers - low + 0.5
            ends = {"low": float(f"{low:.3g}"), "high": float(f"{high:.3g}")}
            values[name] = ends | {"levels": _levels(scaled, run, step)}
    return {
        "target": run.sequence.target,
        "absent": spans(truly_absent(run, family)),
        "reportedAbsent": spans(by_frame(reported_absent(run), run) == 1),
        "levels": _levels(overlaps, run, step),
        "values": values,
        "failures": [{"frame": int(run.frames[rows[0]])} for rows in lost_rows(run, overlaps, family)],
    }


def _levels(shares: np.ndarray, run: Run, step: int) -> str:
    """A character for each `step` frames: the lowest of them, so that thinning hides no dip."""
    lowest = np.fmin.reduceat(by_frame(shares, run), np.arange(0, len(run.sequence), step))
    levels = np.where(np.isfinite(lowest), _LOWEST + np.round(np.clip(lowest, 0, 1) * _STEPS), _GAP)
    return levels.astype(np.uint8).tobytes().decode()


def _add_pictures(shown: list[_Shown], board: Board, album: Album) -> None:
    """The album may fill up, so every first failure comes before any second one, and better trackers first."""
    wanted = sorted((nth, item.rank, place) for place, item in enumerate(shown) for nth in range(len(item.failures)))
    for nth, rank, place in wanted:
        _, sequence, run, failures = shown[place]
        failure = failures[nth]
        if (picture := album.add(board.scores[rank].entry, sequence, failure["frame"])) is not None:
            at = int(np.flatnonzero(run.frames == failure["frame"])[0])
            # A failure code takes the place of the box, which leaves the one before it.
            box = _outline(run.regions, at - int(run.regions.is_code[at]))
            failure |= {"picture": picture, "box": box, "truth": _outline(run.truth, at)}


def _outline(regions: Regions, row: int) -> str:
    """As SVG's `points`."""
    one = regions[row : row + 1]
    return " ".join(f"{number:.0f}" for number in one.corners.ravel()) if one.is_valid.any() else ""
