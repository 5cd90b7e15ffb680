"""Success, precision and overlap. A sequence's runs are pooled; `Rules.one_pass_scores` decides the rest."""

from collections.abc import Callable
from typing import Any

import numpy as np

from harness.metrics.evidence import Evidence
from harness.metrics.metric import Axis, Metric

# Spelled as MATLAB's 0:0.05:1 computes them, since an overlap can equal a threshold to the last bit.
OVERLAP_THRESHOLDS = np.array([k * 0.05 if k <= 10 else 1 - (20 - k) * 0.05 for k in range(21)])
DISTANCE_THRESHOLDS = np.arange(51.0)
NORMALISED_THRESHOLDS = np.arange(51) / 100

Measure = Callable[[Evidence], tuple[Any, Any]]


def _share(error: str, thresholds: Any) -> Measure:
    """The share of frames with an overlap above, or a distance within, each threshold."""

    def measure(evidence: Evidence) -> tuple[np.ndarray, int]:
        values, scores = evidence.sorted_errors[error], evidence.rules.one_pass_scores
        if error == "overlap":  # only TrackingNet counts an overlap that equals the threshold
            hits = len(values) - values.searchsorted(thresholds, side="left" if scores == "areas" else "right")
        else:  # NaN sorts last, and so is within no threshold
            hits = values.searchsorted(thresholds, side="right")
        return (hits, len(values)) if scores == "pooled" else (hits / max(len(values), 1), int(len(values) > 0))

    return measure


def _area(error: str, last_threshold: float) -> Measure:
    """TrackingNet's trapezoid area under 21 points, on an axis of length 1."""
    share = _share(error, np.linspace(0, last_threshold, 21))

    def measure(evidence: Evidence) -> tuple[float, int]:
        curve, weight = share(evidence)
        return (curve[1:] + curve[:-1]).mean() / 2, weight

    return measure


def _mean_overlap(evidence: Evidence) -> tuple[float, int]:
    overlaps = evidence.sorted_errors["overlap"]
    total = overlaps.sum()
    if evidence.rules.first_row_is_code and not evidence.rules.skip_first_frame:
        total -= sum(run.errors.overlap[0] for run in evidence.runs if evidence.selected[run.frames[0]])
    return total, len(overlaps)


def _metric(name: str, summary: str, measure: Measure, words: str, *scores: str, axis: Axis | None = None) -> Metric:
    """For the benchmarks with one of these `one_pass_scores`, or for all that can be scored."""

    def applies(rules: Any) -> bool:
        return not rules.hidden_truth and (not scores or rules.one_pass_scores in scores)

    return Metric(name, summary, measure, ("one-pass",), axis=axis, applies=applies, explanation=words, is_share=True)


def _curve(name: str, summary: str, error: str, thresholds: np.ndarray, label: str) -> Metric:
    return _metric(name, summary, _share(error, thresholds), "", axis=Axis(label, lambda _: thresholds))


_MEAN_OVERLAP = "The mean overlap (intersection over union) of the frames of all sequences."
_SUCCESS = "The area under the success plot (AUC): the share of frames above an overlap, averaged from 0 to 1."
METRICS = [
    _metric("ao", "AO", _mean_overlap, _MEAN_OVERLAP, "pooled"),
    _metric("sr50", "SR 0.5", _share("overlap", [0.5]), "The share of frames with an overlap above 0.5.", "pooled"),
    _metric("sr75", "SR 0.75", _share("overlap", [0.75]), "The share of frames with an overlap above 0.75.", "pooled"),
    _metric("success", "Success", _share("overlap", OVERLAP_THRESHOLDS), _SUCCESS, "points", "pooled"),
    _metric(
        "precision", "Precision", _share("distance", [20.0]),
        "The share of frames whose centre is within 20 pixels of the true one.", "points", "pooled",
    ),
    _metric(
        "normalised_precision", "Normalised precision", _share("normalised_distance", [0.2]),
        "The share of frames whose centre is within 0.2 of the true one, in units of the true width and height.",
        "points", "pooled",
    ),
    _metric("success", "Success", _area("overlap", 1), _SUCCESS, "areas"),
    _metric(
        "precision", "Precision", _area("distance", 50),
        "The share of frames whose centre is within a distance of the true one, averaged from 0 to 50 pixels.", "areas",
    ),
    _metric(
        "normalised_precision", "Normalised precision", _area("normalised_distance", 0.5),
        "As precision, from 0 to 0.5 of the true width and height.", "areas",
    ),
    _metric("mean_overlap", "Mean overlap", _mean_overlap, _MEAN_OVERLAP, "points", "areas"),
    _curve("success_curve", "Success rate", "overlap", OVERLAP_THRESHOLDS, "Overlap threshold"),
    _curve("precision_curve", "Precision", "distance", DISTANCE_THRESHOLDS, "Location error threshold (px)"),
    _curve(
        "normalised_precision_curve", "Normalised precision", "normalised_distance", NORMALISED_THRESHOLDS,
        "Normalised location error threshold",
    ),
]  # fmt: skip
