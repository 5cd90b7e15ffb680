"""Tracking precision, recall and their F-score at the best threshold of confidence, and redetection."""

import numpy as np

from harness.formats.columns import is_blank
from harness.metrics.evidence import Evidence, Run
from harness.metrics.metric import Axis, Finish, Metric, quotients
from harness.protocols.long_term import FRAMES_BEFORE_JUMP

THRESHOLDS = 100


def _confidences(run: Run) -> np.ndarray:
    """0 where there is none. NaN passes no threshold."""
    confidences = run.trajectory.values.get("confidence")
    return np.zeros(len(run.frames)) if confidences is None else np.where(is_blank(confidences), 0, confidences)


def _thresholds(evidence: list[Evidence]) -> np.ndarray:
    """From the highest down, evenly spread over the ranks of this tracker's confidences."""
    pooled = np.concatenate([_confidences(run) for item in evidence for run in item.runs])
    ranked, inner = np.sort(pooled[~np.isnan(pooled)])[::-1], THRESHOLDS - 2
    if len(ranked) > inner:
        margin = len(ranked) // inner
        ranked = ranked[np.round(np.linspace(margin, len(ranked) - margin, inner)).astype(int)]
    return np.concatenate([[np.inf], ranked, np.full(inner + 1 - len(ranked), -np.inf)])


def _precision_and_recall(evidence: Evidence, thresholds: np.ndarray) -> tuple[np.ndarray, int]:
    """Each at every threshold, end to end, averaged over the sequence's runs."""
    return np.mean(
        [
            _of_run(run, evidence.selected[run.frames] & (run.frames >= run.sequence.entry), thresholds)
            for run in evidence.runs
        ],
        axis=0,
    ), 1


def _ranked(run: Run) -> np.ndarray:
    """The rows from the most confident down, with NaN last."""
    return np.argsort(-_confidences(run))


def _of_run(run: Run, selected: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    order = run.measured(_ranked)
    order = order[selected[order]]
    counts = (-_confidences(run)[order]).searchsorted(-thresholds, side="right")
    sums = np.concatenate([[0], np.cumsum(run.overlaps[order])])[counts]
    precision = np.where(counts > 0, quotients(sums, counts), 1)
    return np.concatenate([precision, sums / max(np.count_nonzero(run.truth.is_finite & selected), 1)])


def _precisions(means: np.ndarray) -> np.ndarray:
    return means[..., :THRESHOLDS]


def _recalls(means: np.ndarray) -> np.ndarray:
    return means[..., THRESHOLDS:]


def _f_scores(means: np.ndarray) -> np.ndarray:
    return quotients(2 * _precisions(means) * _recalls(means), _precisions(means) + _recalls(means))


def _at_best(curve: Finish) -> Finish:
    """Of equal F-scores, the highest threshold's."""
    return lambda means: np.take_along_axis(curve(means), _f_scores(means).argmax(axis=-1)[..., None], -1)[..., 0]


def _metric(name: str, summary: str, finish: Finish, axis: Axis | None = None, words: str = "") -> Metric:
    return Metric(
        name, summary, _precision_and_recall, ("longterm",), axis=axis, prepare=_thresholds, finish=finish,
        explanation=words, is_share=True,
    )  # fmt: skip


def _frames_to_redetect(evidence: Evidence) -> list[int]:
    """For each run that is back on the target after the jump."""
    found = (np.flatnonzero(run.overlaps[FRAMES_BEFORE_JUMP:] > 0) for run in evidence.runs)
    return [int(rows[0]) for rows in found if len(rows)]


METRICS = [
    _metric(
        "f_score", "F-score", _at_best(_f_scores),
        words="The harmonic mean of tracking precision and recall, at the best threshold of confidence.",
    ),
    _metric(
        "tracking_precision", "Tracking precision", _at_best(_precisions),
        words="The mean overlap of the frames whose confidence reaches the best threshold.",
    ),
    _metric(
        "tracking_recall", "Tracking recall", _at_best(_recalls),
        words="The mean overlap of the frames that show the target, with 0 below the best threshold of confidence.",
    ),
    _metric("f_score_curve", "F-score", _f_scores, Axis("Threshold of confidence, from the highest")),
    _metric("precision_recall_curve", "Tracking precision", _precisions, Axis("Tracking recall", finish=_recalls)),
    Metric(
        "redetected", "Redetected", lambda e: (len(_frames_to_redetect(e)) / len(e.runs), 1), ("redetection",),
        explanation="The share of sequences in which the target is found again after it jumps.", is_share=True,
    ),
    Metric(
        "redetection_frames", "Frames to redetect",
        lambda e: (sum(_frames_to_redetect(e)), len(_frames_to_redetect(e))), ("redetection",), higher_is_better=False,
        explanation="The mean number of frames that are missed before the target is found again.",
    ),
]  # fmt: skip
