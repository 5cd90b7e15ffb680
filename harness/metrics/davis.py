"""DAVIS's region (J) and boundary (F) scores. Each is a plain mean over all the objects of all the sequences."""

from collections.abc import Callable
from typing import Any

import numpy as np

from harness.errors import HarnessError
from harness.geometry.boundary import boundary_f
from harness.geometry.regions import Code
from harness.geometry.vot.since_2020 import spans_of
from harness.metrics.evidence import Evidence, Run
from harness.metrics.metric import Metric

J, F, BOTH = [0], [1], [0, 1]


def _j_and_f(run: Run) -> np.ndarray:
    """2 x frames."""
    if (size := run.sequence.size) is None:
        raise HarnessError(f"DAVIS's scores need the frame size of {run.sequence.name}.")
    result, truth, count = spans_of(run.regions, size), spans_of(run.truth, size), len(run.frames)
    are_blank = np.ones(count, bool)
    are_blank[result.row] = are_blank[truth.row] = False
    scores = np.array([np.where(are_blank, 1, run.overlaps), boundary_f(result, truth, count, size)])
    # An object that enters late is given to the tracker there.
    return np.where(run.regions.has_code(Code.INITIALISED), 1, scores)


def _decay(scores: np.ndarray) -> float:
    """From the first quarter of the frames to the last."""
    cuts = (np.arange(5) * (scores.shape[1] - 1) + 2) // 4
    return scores[:, : cuts[1] + 1].mean() - scores[:, cuts[3] :].mean()


def _recall(scores: np.ndarray) -> float:
    return (scores > 0.5).mean()


def _metric(name: str, summary: str, kinds: list[int], of_object: Callable[[np.ndarray], Any], words: str) -> Metric:
    def of_run(run: Run, selected: np.ndarray) -> list[float]:
        counted = selected[run.frames] & ~run.truth.has_code(Code.SKIPPED)
        counted[[0, -1]] = False
        return [of_object(run.measured(_j_and_f)[kinds][:, counted])] if counted.any() else []

    def measure(evidence: Evidence) -> tuple[float, int]:
        objects = ([score for run in own.runs for score in of_run(run, own.selected)] for own in evidence.by_target)
        means = [np.mean(repetitions) for repetitions in objects if repetitions]
        return float(sum(means)), len(means)

    return Metric(
        name,
        summary,
        measure,
        ("davis",),
        of_object is not _decay,
        per_frame=_j_and_f,
        explanation=words,
        is_share=True,
    )


METRICS = [
    _metric("jf", "J&F", BOTH, np.mean, "The mean of J and F."),
    _metric("j_mean", "J mean", J, np.mean, "The masks' overlap, averaged over frames and then objects."),
    _metric("j_recall", "J recall", J, _recall, "The share of frames with an overlap above 0.5."),
    _metric("j_decay", "J decay", J, _decay, "The fall in J from the first quarter of the frames to the last."),
    _metric("f_mean", "F mean", F, np.mean, "How well the outlines match, averaged over frames and then objects."),
    _metric("f_recall", "F recall", F, _recall, "The share of frames with an F above 0.5."),
    _metric("f_decay", "F decay", F, _decay, "The fall in F from the first quarter of the frames to the last."),
]
