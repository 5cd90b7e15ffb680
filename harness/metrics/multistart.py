"""Accuracy, robustness and EAO of runs from anchors, as VOT has defined them since 2020."""

import numpy as np

from harness.metrics.eao import eao_metrics
from harness.metrics.evidence import Evidence, Run
from harness.metrics.metric import Metric

LOW_OVERLAP = 0.1
LOW_FRAMES = 10


def tracked_rows(run: Run) -> int:
    """How many rows come before the first ten in a row with a low overlap."""
    rows = np.flatnonzero(run.is_annotated)
    low_so_far = np.concatenate([[0], np.cumsum(((run.overlaps <= LOW_OVERLAP) & ~run.truth_is_empty)[rows])])
    failures = np.flatnonzero(low_so_far[LOW_FRAMES:] - low_so_far[:-LOW_FRAMES] == LOW_FRAMES)
    return int(rows[failures[0]]) if len(failures) else len(run.frames)


def _counted(run: Run, evidence: Evidence) -> np.ndarray:
    return evidence.selected[run.frames] & run.is_annotated


def _accuracy(evidence: Evidence) -> tuple[float, int]:
    counted = [(run, _counted(run, evidence)[: tracked_rows(run)]) for run in evidence.runs]
    overlaps = np.concatenate([run.overlaps[: len(chosen)][chosen] for run, chosen in counted])
    return overlaps.sum(), len(overlaps)


def _robustness(evidence: Evidence) -> tuple[float, int]:
    rows = sum(_counted(run, evidence).sum() for run in evidence.runs)
    weight = int(evidence.selected.sum()) if rows else 0
    return weight * _accuracy(evidence)[1] / max(rows, 1), weight


def _expected_overlap_sums(evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
    sums, weights = np.zeros((2, evidence.longest))
    steps = np.arange(evidence.longest)
    for run in evidence.runs:
        rows, tracked = len(run.frames), tracked_rows(run)
        overlaps = np.zeros(evidence.longest)
        overlaps[1:tracked] = run.overlaps[1:tracked]
        # Past the end of a failed run the toolkit divides by one frame fewer, and the published scores have that.
        is_gap = np.zeros(evidence.longest, bool)
        is_gap[1:tracked] = ~run.is_annotated[1:tracked]
        overlaps[is_gap], measured = 0, steps - np.cumsum(is_gap)
        means = np.where(measured > 0, np.cumsum(overlaps) / np.maximum(measured - (steps >= rows), 1), 1)
        usable, weight = evidence.longest if tracked < rows else rows, evidence.selected[run.frames].mean()
        sums[:usable] += weight * means[:usable]
        weights[:usable] += weight
    return sums, weights


METRICS = [
    # The toolkit's interval leaves out its lowest length.
    *eao_metrics("multistart", _expected_overlap_sums, lambda lengths: lengths[1:] or lengths),
    Metric(
        "accuracy", "Accuracy", _accuracy, ("multistart",), is_share=True,
        explanation="The mean overlap of the frames before a run fails.",
    ),
    Metric(
        "robustness", "Robustness", _robustness, ("multistart",), is_share=True,
        explanation="The share of frames before a run fails, which is at ten in a row with an overlap of 0.1 or less.",
    ),
]  # fmt: skip
