"""Speed of the tracker's updates. Decoding, initialisation and warm-up are not part of it."""

from collections.abc import Callable

import numpy as np

from harness.geometry.regions import Code
from harness.metrics.evidence import Evidence, Run
from harness.metrics.metric import Metric
from harness.workspace.trajectory import DECODING_COLUMN, UNIT_COLUMN

Times = Callable[[Run], np.ndarray | None]
"""The seconds on each row, where a run has them. Those that are not above 0 do not count."""


def _is_initialisation(run: Run) -> np.ndarray:
    return run.regions.has_code(Code.INITIALISED) | (np.arange(len(run.regions)) == 0)


def _updates(run: Run) -> np.ndarray | None:
    return None if run.trajectory.seconds is None else np.where(_is_initialisation(run), 0, run.trajectory.seconds)


def _initialisations(run: Run) -> np.ndarray | None:
    return None if run.trajectory.seconds is None else np.where(_is_initialisation(run), run.trajectory.seconds, 0)


def _decoding(run: Run) -> np.ndarray | None:
    return run.trajectory.values.get(DECODING_COLUMN)


def _pooled(evidence: Evidence, times: Times) -> tuple[int, float]:
    """How many times there are, and their sum."""
    timed = [
        seconds[(seconds > 0) & evidence.selected[run.frames]]
        for run in evidence.runs
        if (seconds := times(run)) is not None
    ]
    return sum(map(len, timed)), sum(map(np.sum, timed))


def _rate(name: str, summary: str, words: str, batched: bool) -> Metric:
    def measure(evidence: Evidence) -> tuple[int, float]:
        return _pooled(evidence, _updates) if evidence.batched == batched else (0, 0)

    return Metric(name, summary, measure, (), explanation=words)


def _milliseconds(name: str, summary: str, times: Times) -> Metric:
    def measure(evidence: Evidence) -> tuple[float, int]:
        count, seconds = _pooled(evidence, times)
        return 1000 * seconds, count

    return Metric(name, summary, measure, (), higher_is_better=False)


def efo(evidence: Evidence) -> tuple[float, int]:
    """VOT's: the machine's unit over the mean time of a frame, averaged over sequences."""
    units = [run.trajectory.values[UNIT_COLUMN][0] for run in evidence.runs if UNIT_COLUMN in run.trajectory.values]
    if evidence.batched or not units:
        return 0, 0
    count, seconds = _pooled(evidence, _updates)
    return (units[0] * count / seconds, 1) if count else (0, 0)


METRICS = [
    _rate(
        "fps", "fps", "Frames a second of the tracker's own time, without decoding and initialisation.", batched=False
    ),
    _rate("batched_fps", "Batched fps", "Frames a second over several sequences at once.", batched=True),
    Metric(
        "efo",
        "EFO",
        efo,
        (),
        explanation="VOT's speed: frames in the time of a standard filtering on the same machine.",
    ),
    _milliseconds("init_ms", "Initialisation, ms", _initialisations),
    _milliseconds("decode_ms", "Decoding a frame, ms", _decoding),
]
