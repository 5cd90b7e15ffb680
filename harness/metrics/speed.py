"""Speed of the tracker's updates. Decoding, initialisation and warm-up are not part of it."""

from collections.abc import Callable

import numpy as np

from harness.execution.columns import DECODING_COLUMN, UNIT_COLUMN
from harness.geometry.regions import Code
from harness.metrics.evidence import Evidence, Run
from harness.metrics.metric import Metric


def _is_initialisation(run: Run) -> np.ndarray:
    return run.regions.has_code(Code.INITIALISED) | (np.arange(len(run.regions)) == 0)


def _timed(evidence: Evidence, run: Run, seconds: np.ndarray | None, rows: np.ndarray | bool = True) -> np.ndarray:
    return np.empty(0) if seconds is None else seconds[(seconds > 0) & evidence.selected[run.frames] & rows]


def _updates(evidence: Evidence, run: Run) -> np.ndarray:
    return _timed(evidence, run, run.trajectory.seconds, ~_is_initialisation(run))


def _initialisations(evidence: Evidence, run: Run) -> np.ndarray:
    return _timed(evidence, run, run.trajectory.seconds, _is_initialisation(run))


def _decoding(evidence: Evidence, run: Run) -> np.ndarray:
    return _timed(evidence, run, run.trajectory.values.get(DECODING_COLUMN))


def _pooled(evidence: Evidence, times: Callable[[Evidence, Run], np.ndarray]) -> tuple[int, float]:
    """How many times there are, and their sum."""
    seconds = np.concatenate([np.empty(0), *(times(evidence, run) for run in evidence.runs)])
    return len(seconds), seconds.sum()


def _rate(name: str, summary: str, batched: bool) -> Metric:
    return Metric(
        name, summary, lambda evidence: _pooled(evidence, _updates) if evidence.batched == batched else (0, 0), ()
    )


def _milliseconds(name: str, summary: str, times: Callable[[Evidence, Run], np.ndarray]) -> Metric:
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
    _rate("fps", "fps", batched=False),
    _rate("batched_fps", "Batched fps", batched=True),
    Metric("efo", "EFO", efo, ()),
    _milliseconds("init_ms", "Initialisation, ms", _initialisations),
    _milliseconds("decode_ms", "Decoding a frame, ms", _decoding),
]
