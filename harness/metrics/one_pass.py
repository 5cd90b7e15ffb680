"""Success, precision and mean overlap. A sequence's runs are pooled, and sequences weigh equally."""

import numpy as np

from harness.metrics.evidence import Evidence
from harness.metrics.metric import Axis, Metric

# Spelled as MATLAB's 0:0.05:1 computes them, since an overlap can equal a threshold to the last bit.
OVERLAP_THRESHOLDS = np.array([k * 0.05 if k <= 10 else 1 - (20 - k) * 0.05 for k in range(21)])
DISTANCE_THRESHOLDS = np.arange(51.0)
NORMALISED_THRESHOLDS = np.arange(51) / 100


def share_above(values: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    return 1 - share_within(values, thresholds) if len(values) else np.zeros(len(thresholds))


def share_within(values: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """NaN is within no threshold."""
    return np.searchsorted(np.sort(values), thresholds, side="right") / max(len(values), 1)


def _pooled(evidence: Evidence, error: str) -> np.ndarray:
    return np.concatenate(
        [getattr(run.errors, error)[run.errors.counted & evidence.selected[run.frames]] for run in evidence.runs]
    )


def _success(evidence: Evidence) -> tuple[np.ndarray, bool]:
    overlaps = _pooled(evidence, "overlap")
    return share_above(overlaps, OVERLAP_THRESHOLDS), len(overlaps) > 0


def _within(name: str, summary: str, error: str, thresholds: np.ndarray, axis_label: str = "") -> Metric:
    def measure(evidence: Evidence) -> tuple[np.ndarray, bool]:
        distances = _pooled(evidence, error)
        return share_within(distances, thresholds), len(distances) > 0

    axis = Axis(axis_label, lambda _: thresholds) if axis_label else None
    return Metric(name, summary, measure, ("one-pass",), axis=axis)


def _mean_overlap(evidence: Evidence) -> tuple[float, int]:
    overlaps = _pooled(evidence, "overlap")
    total = overlaps.sum()
    if evidence.rules.first_row_is_code:
        total -= sum(run.errors.overlap[0] for run in evidence.runs if evidence.selected[run.frames[0]])
    return total, len(overlaps)


METRICS = [
    Metric("success", "Success", _success, ("one-pass",)),
    _within("precision", "Precision", "distance", np.array([20.0])),
    _within("normalised_precision", "Normalised precision", "normalised_distance", np.array([0.2])),
    Metric("mean_overlap", "Mean overlap", _mean_overlap, ("one-pass",)),
    Metric(
        "success_curve", "Success rate", _success, ("one-pass",),
        axis=Axis("Overlap threshold", lambda _: OVERLAP_THRESHOLDS),
    ),
    _within("precision_curve", "Precision", "distance", DISTANCE_THRESHOLDS, "Location error threshold (px)"),
    _within(
        "normalised_precision_curve", "Normalised precision", "normalised_distance",
        NORMALISED_THRESHOLDS, "Normalised location error threshold",
    ),
]  # fmt: skip
