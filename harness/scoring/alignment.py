"""Lines trajectories up with their sequence, and refuses those that cannot be what they claim."""

from dataclasses import replace

import numpy as np

from harness.datasets.benchmark import Rules
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError
from harness.geometry.regions import Code, Regions
from harness.metrics.evidence import Run
from harness.protocols.protocol import Protocol
from harness.protocols.reset import RESTART_DELAY
from harness.results.trajectory import Trajectory


def align(sequence: Sequence, trajectories: list[Trajectory], protocol: Protocol, rules: Rules) -> list[Run]:
    if rules.clip and sequence.size is None:
        raise HarnessError(f"The overlap rule {rules.overlap!r} needs the frame size of {sequence.name}.")
    if not trajectories:
        raise HarnessError(f"The results folder of {sequence.name} has no {sequence.name}_001.txt.")
    starts = protocol.starts(sequence)
    if starts[0].key is None:
        starts = starts * len(trajectories)
    elif sorted(start.key or "" for start in starts) != sorted(run.key for run in trajectories):
        raise HarnessError(
            f"{trajectories[0].origin}: {protocol.name} needs {len(starts)} runs of {sequence.name} "
            f"({starts[0].key} to {starts[-1].key}), but there are {len(trajectories)} or they are named otherwise."
        )
    else:
        by_key = {run.key: run for run in trajectories}
        trajectories = [by_key[start.key or ""] for start in starts]
    runs = []
    for start, trajectory in zip(starts, trajectories, strict=True):
        frames = np.array(start.frames)
        run = Run(sequence, _with_every_row(trajectory, sequence, frames), frames, rules)
        (_check_reset if protocol.family == "reset" else _check_one_pass)(run)
        runs.append(run)
    return runs


def _with_every_row(trajectory: Trajectory, sequence: Sequence, frames: np.ndarray) -> Trajectory:
    found = len(trajectory.regions)
    if found == len(frames):
        return trajectory
    # Some published results leave out a last row whose truth is 0,0,0,0.
    if found == len(frames) - 1 and found and not sequence.truth.boxes[frames[-1], 2:].any():
        return replace(
            trajectory,
            regions=Regions.of([*trajectory.regions.rows(), Code.SKIPPED]),
            seconds=None if trajectory.seconds is None else np.append(trajectory.seconds, np.nan),
            values={name: np.append(numbers, np.nan) for name, numbers in trajectory.values.items()},
        )
    raise HarnessError(f"{trajectory.origin} has {found} rows, but {sequence.name} has {len(frames)} frames.")


def _check_one_pass(run: Run) -> None:
    if run.regions.has_code(Code.FAILED).any():
        raise HarnessError(f"{run.trajectory.origin} holds failure codes: score it with --protocol reset.")


def _check_reset(run: Run) -> None:
    refusal = f"{run.trajectory.origin} is a one-pass result, not a reset one"
    if not run.regions.has_code(Code.INITIALISED)[run.has_truth.argmax()]:
        raise HarnessError(f"{refusal}: it does not start with the code 1. Score it with --protocol ope.")
    if run.regions.has_code(Code.FAILED).any():
        return
    # VOT's one-pass files start with 1 too. Toolkits differ on grazing contact, so only a gap counts.
    boxes, truth = run.regions.boxes, run.truth.boxes
    with np.errstate(invalid="ignore"):
        gaps = np.abs(boxes[:, :2] + boxes[:, 2:] / 2 - truth[:, :2] - truth[:, 2:] / 2)
        is_lost = (gaps - (boxes[:, 2:] + truth[:, 2:]) / 2 > 2).any(axis=1) & run.has_truth
    if is_lost.sum() >= RESTART_DELAY:
        raise HarnessError(
            f"{refusal}: it is off the target from line {is_lost.argmax() + 1} with no failure code. "
            "Score it with --protocol ope."
        )
