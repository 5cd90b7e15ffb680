"""Where a run loses its target, and where trackers part ways."""

import numpy as np

from harness.geometry.regions import Code
from harness.metrics.evidence import Evidence, Run

FRAMES_TO_BE_LOST = 5


def spans(flags: np.ndarray) -> list[list[int]]:
    """The first and one past the last index of each stretch of true flags."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist() if flags.any() else []


def shown_runs(evidence: Evidence) -> list[Run]:
    """For each target, the first of its longest runs."""
    return [max(own.runs, key=lambda run: len(run.frames)) for own in evidence.by_target]


def measured_overlaps(run: Run, family: str) -> np.ndarray:
    """For each row, with NaN where there is no truth or the tracker was not asked."""
    is_measured = run.has_truth & (run.regions.has_code(Code.FAILED) | ~run.regions.is_code)
    return np.where(is_measured, run.errors.overlap if family == "one-pass" else run.overlaps, np.nan)


def by_frame(values: np.ndarray, run: Run) -> np.ndarray:
    """From a value for each row. NaN on the frames that the run does not reach."""
    spread = np.full(len(run.sequence), np.nan)
    spread[run.frames] = values
    return spread


def lost_rows(run: Run, overlaps: np.ndarray, family: str) -> list[np.ndarray]:
    """The rows of each loss: a failure under reset, and otherwise a stretch with no overlap."""
    if family == "reset":
        return list(np.flatnonzero(run.regions.has_code(Code.FAILED))[:, None])
    rows = np.flatnonzero(~np.isnan(overlaps))
    return [rows[start:end] for start, end in spans(overlaps[rows] == 0) if end - start >= FRAMES_TO_BE_LOST]


def telling_frames(trackers: list[list[Run]], family: str, count: int) -> list[int]:
    """In each of `count` equal parts of a sequence, the frame on which the trackers' overlaps differ most."""
    length = min(len(runs[0].sequence) for runs in trackers)
    overlaps = [[by_frame(measured_overlaps(run, family), run)[:length] for run in runs] for runs in trackers]
    spread = np.ma.masked_invalid(overlaps).std(axis=0).max(axis=0).filled(-1)
    # The first frame is left out, since every tracker is given the answer there.
    parts = [part for part in np.array_split(np.arange(1, length), count) if len(part)]
    return [int(part[spread[part].argmax()]) for part in parts] or [0]
