"""Lines trajectories up with their sequence, and refuses those that cannot be what they claim."""

from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np

from harness.datasets.benchmark import Rules
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError, SequenceFault
from harness.formats.region_files import count_mismatch, read_column
from harness.geometry.mask_rows import BadMask
from harness.geometry.overlap import OVERLAP_RULES
from harness.geometry.regions import Code
from harness.metrics.evidence import Run
from harness.protocols.multistart import ANCHOR_DIGITS
from harness.protocols.protocol import Protocol, Start
from harness.protocols.reset import RESTART_DELAY
from harness.protocols.robustness import DISTURBANCES
from harness.scoring.row_counts import with_every_row
from harness.scoring.shared_pixels import with_exclusive_targets
from harness.wording import listed
from harness.workspace.trajectory import Trajectory


def align(sequence: Sequence, trajectories: list[Trajectory], protocol: Protocol, rules: Rules) -> list[Run]:
    if rules.clip and sequence.size is None:
        raise HarnessError(f"The overlap rule {rules.overlap!r} needs the frame size of {sequence.name}.")
    if not trajectories:
        raise HarnessError(f"The results folder of {sequence.name} has no {sequence.name}_001.txt.")
    targets = {item.target: item for item in sequence.each_target}
    if stranger := next((run for run in trajectories if run.target not in targets), None):
        known = f"has the targets {listed(list(targets))}" if sequence.targets else "has one target, with no id"
        which = f"is for the unknown target {stranger.target}" if stranger.target else "names no target"
        raise SequenceFault(f"{stranger.origin} {which}: {sequence.name} {known}.")
    runs = []
    for name, target in targets.items():
        if not (own := [run for run in trajectories if run.target == name]):
            raise SequenceFault(f"{PurePath(trajectories[0].origin).parent} has no run of target {name}.")
        runs += _of_one_target(target, [_fitted(run, target, rules) for run in own], protocol, rules)
    if protocol.has_exclusive_targets and sequence.targets and sequence.size:
        return with_exclusive_targets(runs, sequence.size)
    return runs


def _fitted(trajectory: Trajectory, sequence: Sequence, rules: Rules) -> Trajectory:
    """On a benchmark of boxes, a mask stands for its enclosing box."""
    regions = trajectory.regions
    if not regions.has_masks:
        return trajectory
    if sequence.size:
        place = f"{trajectory.origin}, {'frame' if trajectory.origin.endswith('.bin') else 'line'}"
        try:
            regions.masks.check_fit(sequence.size)
        except BadMask as error:
            raise SequenceFault(f"{place} {error.row + 1}: {error}.") from None
        # Only a remark, since a patch may have any size and the toolkit scores it.
        for row in np.flatnonzero(regions.masks.are_shrunken_frames(sequence.size))[:1]:
            sizes = "{} x {} and not {} x {}".format(*regions.masks.patches[row, 2:], *sequence.size)
            trajectory = trajectory.remarked(f"{place} {row + 1}: the mask seems to be for a frame of {sizes}")
    keeps_masks = sequence.has_masks or OVERLAP_RULES[rules.overlap].keeps_masks
    return trajectory if keeps_masks else replace(trajectory, regions=regions.outlines)


def _of_one_target(sequence: Sequence, trajectories: list[Trajectory], protocol: Protocol, rules: Rules) -> list[Run]:
    runs: list[Run] = []
    for start, trajectory in _with_starts(sequence, trajectories, protocol):
        frames = np.arange(start.frames.start, start.frames.stop, start.frames.step)
        run = Run(sequence, with_every_row(trajectory, sequence, frames, rules), frames, rules)
        if not (runs and run.regions is runs[-1].regions):
            _check_codes(run, protocol)
        runs.append(run)
    if protocol.name in ("ope", "unsupervised", "sre"):
        _check_first_boxes(runs, protocol)
        if protocol.name != "sre" and runs[0].truth.is_box[0]:
            _check_columns(runs[0])
    elif protocol.family in ("reset", "multistart"):
        _check_pace(runs[0], protocol)
    elif protocol.family == "longterm":
        for run in runs:
            _check_confidences(run.trajectory)
    return runs


def _with_starts(sequence: Sequence, runs: list[Trajectory], protocol: Protocol) -> list[tuple[Start, Trajectory]]:
    starts, origin = protocol.starts(sequence), runs[0].origin
    if starts[0].key is None:
        if any(len(run.key) == ANCHOR_DIGITS for run in runs):
            raise HarnessError(
                f"{origin} is named as a run from an anchor, not a {protocol.name} one. "
                "Score it with --protocol multistart or multistart-realtime."
            )
        return [(starts[0], run) for run in runs]
    if sorted(start.key or "" for start in starts) != sorted(run.key for run in runs):
        raise HarnessError(
            f"{origin}: {protocol.name} needs {len(starts)} runs of {sequence.name} ({starts[0].key} to "
            f"{starts[-1].key}), but there are {len(runs)} ({runs[0].key} to {runs[-1].key}). "
            "Are some missing or named otherwise, or are these another protocol's results?"
        )
    by_key = {run.key: run for run in runs}
    return [(start, by_key[start.key or ""]) for start in starts]


def _check_codes(run: Run, protocol: Protocol) -> None:
    has_failures = bool(run.regions.has_code(Code.FAILED).any())
    if protocol.family == "reset":
        _check_reset(run, has_failures)
    elif has_failures and protocol.family in ("one-pass", "multistart", "longterm"):
        raise HarnessError(f"{run.trajectory.origin} holds failure codes: score it with --protocol reset.")


def _check_reset(run: Run, has_failures: bool) -> None:
    refusal = f"{run.trajectory.origin} is a one-pass result, not a reset one"
    # The MATLAB toolkit also tests the reply to an initialisation, so a run can start with a failure.
    is_start = run.regions.has_code(Code.INITIALISED) | run.regions.has_code(Code.FAILED)
    if not is_start[: run.has_truth.argmax() + 1].any():
        raise HarnessError(f"{refusal}: it does not start with the code 1. Score it with --protocol ope.")
    if has_failures:
        return
    # VOT's one-pass files start with 1 too. Toolkits differ on grazing contact, so only a gap counts.
    boxes, truth = run.regions.boxes, run.truth.boxes
    with np.errstate(all="ignore"):
        gaps = np.abs(boxes[:, :2] + boxes[:, 2:] / 2 - truth[:, :2] - truth[:, 2:] / 2)
        is_lost = (gaps - (np.abs(boxes[:, 2:]) + truth[:, 2:]) / 2 > 2).any(axis=1)
    is_empty = ~run.regions.is_finite | (boxes[:, 2:] == 0).any(axis=1)
    is_lost = (is_lost | is_empty) & run.has_truth & ~is_start
    if is_lost.sum() >= RESTART_DELAY:
        raise HarnessError(
            f"{refusal}: it is off the target from line {is_lost.argmax() + 1} with no failure code. "
            "Score it with --protocol ope."
        )


def _check_first_boxes(runs: list[Run], protocol: Protocol) -> None:
    """SRE's runs are numbered as repetitions are, but each starts from a box of its own."""
    if len(runs) != len(DISTURBANCES):
        return
    origin, first_rows = runs[0].trajectory.origin, {run.regions[[run.sequence.entry]].to_bytes() for run in runs}
    if protocol.name == "sre" and len(first_rows) == 1:
        raise HarnessError(f"{origin}: all {len(runs)} runs start alike, so they are not sre's. Try --protocol ope.")
    if protocol.name != "sre" and len(first_rows) > len(runs) // 2:
        raise HarnessError(f"{origin}: the {len(runs)} runs start from different boxes. Try --protocol sre.")


def _check_columns(run: Run) -> None:
    """A tracker's first row repeats the box that it was given, which shows what its columns mean."""

    def is_near(numbers: list[float], box: list[float], pixels: float = 1.5) -> bool:
        return all(abs(number - other) <= pixels for number, other in zip(numbers, box, strict=True))

    x, y, w, h = truth = run.truth.boxes[0].tolist()
    if run.regions.is_code[0] or run.regions.is_mask[0] or is_near(run.regions.boxes[0].tolist(), truth, pixels=5):
        return
    (row,) = run.regions[:1].rows()
    forms = {"x1,y1,x2,y2": [x, y, x + w, y + h], "cx,cy,w,h": [x + w / 2, y + h / 2, w, h], "y,x,h,w": [y, x, h, w]}
    if len(row) > 4 and any(is_near(row[start : start + 4], truth) for start in range(len(row) - 3)):
        cause = "holds other columns beside the box. Name them all in a header line"
    elif form := next((name for name, box in forms.items() if len(row) == 4 and is_near(row, box)), None):
        cause = f"is the true box as {form}, not x,y,w,h. Put {form} in a header line"
    elif run.regions.is_valid[0] and np.nanmax(run.regions.as_rows().numbers) <= 1 < min(w, h):
        cause = "seems to be in fractions of the frame. Give the boxes in pixels"
    else:
        return
    raise SequenceFault(f"{run.trajectory.origin}: the first row {cause}.")


def _check_confidences(trajectory: Trajectory) -> None:
    """Readers leave out a damaged file of values. Here that would make every confidence 0, and give another score."""
    path = Path(f"{trajectory.origin[:-4]}_confidence.value")
    if "confidence" not in trajectory.values and path.is_file() and (found := len(read_column(path))):
        raise count_mismatch(path, found, len(trajectory.regions), "its run")


def _check_pace(run: Run, protocol: Protocol) -> None:
    """Real-time results look like any others, but the toolkit names their folder."""
    folders = PurePath(run.trajectory.origin).parts[-3:-2]
    if folders in (("baseline",), ("realtime",)) and protocol.experiment in {"baseline", "realtime"} - {*folders}:
        raise HarnessError(
            f"{run.trajectory.origin} lies in a folder named {folders[0]}, so it is not a {protocol.name} result. "
            "--results takes a folder with one subfolder for each tracker."
        )
