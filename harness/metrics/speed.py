"""Speed of the tracker's updates. Decoding and initialisation are not part of it."""

import numpy as np

from harness.geometry.regions import Code
from harness.metrics.evidence import Evidence
from harness.metrics.metric import Metric


def update_seconds(evidence: Evidence) -> np.ndarray:
    timed = [np.empty(0)]
    for run in evidence.runs:
        if (seconds := run.trajectory.seconds) is not None:
            is_update = (seconds > 0) & ~run.regions.has_code(Code.INITIALISED) & evidence.selected[run.frames]
            timed.append(seconds[1:][is_update[1:]])
    return np.concatenate(timed)


def _rate(batched: bool) -> Metric:
    def measure(evidence: Evidence) -> tuple[int, float]:
        seconds = update_seconds(evidence) if evidence.batched == batched else np.empty(0)
        return len(seconds), seconds.sum()

    return Metric(*(("batched_fps", "Batched fps") if batched else ("fps", "fps")), measure, ())


METRICS = [_rate(batched=False), _rate(batched=True)]
