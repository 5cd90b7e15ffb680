"""VOTS's scores. Each is averaged over a sequence's targets, and then over the sequences that have a value."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from harness.geometry.overlap import OVERLAP_RULES
from harness.geometry.regions import Code
from harness.metrics.evidence import Evidence, Run
from harness.metrics.metric import Axis, Metric

QUALITY_THRESHOLDS = np.linspace(0, 1, 100)
FEWEST_ABSENT_FRAMES = 11


class _Frames(NamedTuple):
    """Flags for each row of one target's run."""

    annotated: np.ndarray
    absent: np.ndarray
    reported_absent: np.ndarray
    tracked: np.ndarray
    in_means: np.ndarray
    initialised: np.ndarray


def _classified(run: Run) -> _Frames:
    truth, unmeasured = run.truth, run.sequence.values.get("unmeasured")
    annotated = truth.is_finite | truth.has_code(Code.INITIALISED) | truth.has_code(Code.FAILED)
    if unmeasured is not None:
        annotated = annotated & (unmeasured[run.frames] == 0)
    absent = run.truth_is_empty | ~truth.is_valid
    reported_absent = OVERLAP_RULES[run.rules.overlap].is_empty(run.regions) | ~run.regions.is_valid
    in_means, initialised = ~run.regions.has_code(Code.FAILED), run.regions.has_code(Code.INITIALISED)
    return _Frames(annotated, absent, reported_absent, ~absent & (run.overlaps > 0), in_means, initialised)


OfTarget = Callable[[np.ndarray, _Frames], Any]
"""From the overlaps and the flags of the frames that count. None leaves the target out."""


def _averaged(of_target: OfTarget) -> Callable[[Evidence], tuple[Any, int]]:
    def measure(evidence: Evidence) -> tuple[Any, int]:
        values = []
        for run in evidence.runs:
            frames: _Frames = run.measured(_classified)
            counted = frames.annotated & evidence.selected[run.frames]
            # VOT's own rules say what an absence that is rightly reported earns. Exact areas do not.
            is_right = frames.absent & frames.reported_absent & (run.rules.overlap == "exact")
            overlaps = np.where(is_right, 1, run.overlaps)
            values.append(of_target(overlaps[counted], _Frames(*(flags[counted] for flags in frames))))
        values = [value for value in values if value is not None]
        return (sum(values) / len(values), 1) if values else (0, 0)

    return measure


def _mean(values: np.ndarray) -> Any:
    return values.sum(axis=0) / max(len(values), 1)


def _accuracy(overlaps: np.ndarray, frames: _Frames) -> float:
    return _mean(overlaps[frames.in_means & (frames.tracked | (frames.initialised & ~frames.absent))])


def _share_of_present(flags: Callable[[_Frames], np.ndarray]) -> OfTarget:
    return lambda _, frames: None if frames.absent.all() else flags(frames)[~frames.absent].mean()


def _adq(_: np.ndarray, frames: _Frames) -> float | None:
    return frames.reported_absent[frames.absent].mean() if frames.absent.sum() >= FEWEST_ABSENT_FRAMES else None


def _quality_curve(overlaps: np.ndarray, frames: _Frames) -> np.ndarray:
    ranked = np.sort(overlaps[frames.in_means])
    reached = np.append(ranked.searchsorted(QUALITY_THRESHOLDS[:-1], side="right"), ranked.searchsorted(1))
    return (len(ranked) - reached) / max(len(ranked), 1)


def _metric(name: str, summary: str, of_target: OfTarget, words: str = "", **more: Any) -> Metric:
    return Metric(name, summary, _averaged(of_target), ("vots",), explanation=words, is_share=True, **more)


METRICS = [
    _metric(
        "quality", "Quality", lambda overlaps, frames: _mean(overlaps[frames.in_means]),
        "The mean overlap of all frames, with 1 for an absence that is rightly reported.",
    ),
    _metric("accuracy", "Accuracy", _accuracy, "The mean overlap of the frames on which the target is tracked."),
    _metric(
        "robustness", "Robustness", _share_of_present(lambda frames: frames.tracked),
        "Of the frames that show the target, the share with any overlap.",
    ),
    _metric(
        "nre", "NRE", _share_of_present(lambda f: ~f.tracked & f.reported_absent),
        "Of the frames that show the target, the share on which it is reported absent.", higher_is_better=False,
    ),
    _metric(
        "dre", "DRE", _share_of_present(lambda f: ~f.tracked & ~f.reported_absent),
        "Of the frames that show the target, the share with the tracker elsewhere.", higher_is_better=False,
    ),
    _metric("adq", "ADQ", _adq, "Of the frames without the target, the share on which it is reported absent."),
    _metric(
        "quality_curve", "Share of frames", _quality_curve, axis=Axis("Overlap threshold", lambda _: QUALITY_THRESHOLDS)
    ),
]  # fmt: skip
