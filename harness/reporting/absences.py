"""The frames without a target, as timelines and videos mark them."""

import numpy as np

from harness.geometry.regions import Code
from harness.metrics.evidence import Run


def truly_absent(run: Run, family: str) -> np.ndarray:
    """For each frame of the sequence. Only in long-term tracking does a row that is not annotated say so."""
    sequence, truth = run.sequence, run.sequence.truth
    is_said = truth.is_finite | truth.has_code(Code.INITIALISED) | (family == "longterm")
    is_known = (sequence.values.get("unmeasured", 0) == 0) & (not run.rules.hidden_truth)
    return ~sequence.has_truth & is_said & is_known


def reported_absent(run: Run) -> np.ndarray:
    """For each row of the run."""
    return ~run.regions.is_valid & ~run.regions.is_code
