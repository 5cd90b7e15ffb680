"""Accuracy and robustness of runs that are reset on failure. Stored codes are trusted."""

import numpy as np

from harness.geometry.regions import Code
from harness.metrics.evidence import Evidence
from harness.metrics.metric import Metric

BURN_IN = 10


def in_burn_in(is_start: np.ndarray) -> np.ndarray:
    """Each initialisation and the nine frames after it."""
    return np.convolve(is_start, np.ones(BURN_IN))[: len(is_start)] > 0


def _accuracy(evidence: Evidence) -> tuple[float, int]:
    sums, repetitions = np.zeros((2, len(evidence.sequence)))
    for run, count in evidence.distinct_runs.items():
        # To VOT, a line with a NaN is a skipped frame.
        is_settled = run.regions.is_finite & ~in_burn_in(run.regions.has_code(Code.INITIALISED))
        weights = count * (is_settled & run.has_truth & evidence.selected)
        sums += weights * run.overlaps
        repetitions += weights
    return (sums / np.maximum(repetitions, 1)).sum(), int(np.count_nonzero(repetitions))


def _failures(evidence: Evidence) -> float:
    counts = evidence.distinct_runs.items()
    failures = sum(n * np.count_nonzero(run.regions.has_code(Code.FAILED) & evidence.selected) for run, n in counts)
    return float(failures / len(evidence.runs))


def _frames(evidence: Evidence) -> int:
    return int(np.count_nonzero(evidence.selected))


METRICS = [
    Metric(
        "accuracy", "Accuracy", _accuracy, ("reset",), is_share=True,
        explanation="The mean overlap while the target is tracked, without the ten frames from each start.",
    ),
    Metric(
        "failures", "Failures", lambda e: (_failures(e), _frames(e)), ("reset",), False, is_total=True,
        explanation="How often the overlap fell to 0 and the tracker was started again, summed over the sequences.",
    ),
    Metric(
        "robustness", "Failures per 100 frames", lambda e: (100 * _failures(e), _frames(e)), ("reset",), False,
        explanation="The robustness, R, of the challenge's tables.",
    ),
    Metric(
        "failures_weighted", "Length-weighted failures",
        lambda e: (_failures(e) * _frames(e), _frames(e)), ("reset",), False,
        explanation="A sequence's failures, averaged with the sequences' lengths as weights.",
    ),
]  # fmt: skip
