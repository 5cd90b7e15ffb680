"""Files with more or fewer rows than frames: a benchmark's own kit decides, and the report says what was done."""

from dataclasses import replace

import numpy as np

from harness.datasets.benchmark import Rules
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError, SequenceFault
from harness.foreign.first_rows import ways_to_lack_a_row
from harness.geometry.regions import Code, Regions
from harness.workspace.trajectory import Trajectory

_MISSING = {"left out": "left out", "missed": "counted as misses", "zeros": "taken as 0,0,0,0"}


def with_every_row(trajectory: Trajectory, sequence: Sequence, frames: np.ndarray, rules: Rules) -> Trajectory:
    found, wanted = len(trajectory.regions), len(frames)
    if found == wanted:
        return trajectory
    is_whole, kit = wanted == len(sequence), rules.toolkit or "the benchmark's kit"
    # Some published results leave out a last row whose truth is 0,0,0,0.
    if found == wanted - 1 and found and not sequence.truth.boxes[frames[-1], 2:].any():
        return _resized(trajectory, wanted).remarked("The last row, where the target is absent, is missing")
    if is_whole and found and not trajectory.is_stored:
        if found > wanted and rules.surplus_rows == "cut":
            return _resized(trajectory, wanted).remarked(f"Rows after the last frame are cut, as in {kit}")
        if found < wanted and rules.missing_rows in _MISSING:
            remark = f"The file ends early, and the frames after it are {_MISSING[rules.missing_rows]}, as in {kit}"
            return _resized(trajectory, wanted).remarked(remark)
    expected = sequence.name if is_whole else f"the run of {sequence.name} from frame {frames[0] + 1}"
    refusal = f"{trajectory.origin} has {found} rows, but {expected} has {wanted} frames."
    if trajectory.is_stored:
        raise HarnessError(refusal)
    if 0 < found == wanted - 1:
        refusal += f" {ways_to_lack_a_row(trajectory, sequence.truth[frames[:1]])}"
    raise SequenceFault(refusal)


def _resized(trajectory: Trajectory, rows: int) -> Trajectory:
    lacking = max(rows - len(trajectory.regions), 0)

    def column(numbers: np.ndarray) -> np.ndarray:
        return np.append(numbers[:rows], np.full(lacking, np.nan))

    return replace(
        trajectory,
        regions=Regions.joined([trajectory.regions[:rows], Regions.of([Code.SKIPPED] * lacking)]),
        seconds=None if trajectory.seconds is None else column(trajectory.seconds),
        values={name: column(numbers) for name, numbers in trajectory.values.items()},
    )
