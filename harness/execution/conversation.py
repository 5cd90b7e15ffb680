"""One run: turns a protocol's requests into calls, and the tracker's answers into trajectories."""

import math
import re
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from harness.datasets.sequence import Sequence
from harness.execution.job import PlannedRun
from harness.formats.columns import GIVEN_NAN
from harness.geometry.mask import Mask
from harness.geometry.regions import Regions
from harness.geometry.shapes import Region, region_from_numbers
from harness.protocols.protocol import Answer, Init, Start, Steps, Update
from harness.trackers.calls import ONLY_TARGET
from harness.trackers.interface import Prediction
from harness.trackers.seeding import seed_everything
from harness.workspace.evidence import Step
from harness.workspace.trajectory import DECODING_COLUMN, UNIT_COLUMN, Trajectory

OPENING_CALLS = 10


class Call(NamedTuple):
    frame: int
    regions: dict[str, Region] | None
    """To start from, by target. None for an update."""


class Reply(NamedTuple):
    predictions: list[Prediction]
    """For each target. After a start, the region that the tracker was given."""
    seconds: float
    decoding_seconds: float
    is_warm_up: bool = False


class Tracked(NamedTuple):
    opening: list[Step]
    trajectories: list[Trajectory]
    """For each target, unless the run is a replay."""


Conversation = Generator[Call, Reply, Tracked]


class _Target:
    """One target's side of the run. Those of a joint run ask for the same frames."""

    def __init__(self, run: PlannedRun, sequence: Sequence) -> None:
        job = run.job
        start = run.start if sequence is run.targets[0] else _own_start(run, sequence)
        self._steps = (
            _replayed(job.replay, sequence, start) if job.replay else job.protocol.steps(sequence, start, job.rules)
        )
        self._keeps_masks = job.keeps_masks(sequence)
        self._length = len(start.frames)
        self.name, self.request = sequence.target, next(self._steps)
        self.values: dict[str, np.ndarray] = {}
        self.regions: Regions | None = None
        """Once the protocol has ended."""

    def hear(self, prediction: Prediction, row: int, seconds: float) -> None:
        for name, value in prediction.values.items():
            if name not in self.values:
                self.values[_checked_name(name)] = np.full(self._length, np.nan)
            self.values[name][row] = GIVEN_NAN if math.isnan(value) else value
        region = prediction.region
        if isinstance(region, Mask) and not self._keeps_masks:
            region = self.request.region if isinstance(self.request, Init) else region.enclosing_box()
        try:
            self.request = self._steps.send(Answer(region, seconds))
        except StopIteration as stop:
            self.regions = Regions.of(stop.value)


def converse(run: PlannedRun) -> Conversation:
    """Yield every call, and return what the tracker answered."""
    job, frames = run.job, run.start.frames
    seed_everything(job.seed, job.name + run.targets[0].target, run.key)
    seconds, decoding = np.full((2, len(frames)), np.nan)
    targets, opening = [_Target(run, sequence) for sequence in run.targets], list[Step]()
    while targets[0].regions is None and (job.replay is None or len(opening) < OPENING_CALLS):
        call = Call(int(targets[0].request.frame), _first_regions(targets))
        reply = yield call
        row = frames.index(call.frame)
        seconds[row], decoding[row] = np.nan if reply.is_warm_up else reply.seconds, reply.decoding_seconds
        if len(opening) < OPENING_CALLS:
            opening.append(_step(call, reply))
        for target, prediction in zip(targets, reply.predictions, strict=True):
            target.hear(prediction, row, reply.seconds)
    trajectories = [
        Trajectory(run.key, target.regions, seconds, target.values | {DECODING_COLUMN: decoding}, target=target.name)
        for target in targets
        if job.replay is None and target.regions is not None
    ]
    return Tracked(opening, trajectories)


def _own_start(run: PlannedRun, sequence: Sequence) -> Start:
    return next(start for start in run.job.protocol.starts(sequence) if start.key == run.start.key)


def _first_regions(targets: list[_Target]) -> dict[str, Region] | None:
    if not isinstance(targets[0].request, Init):
        return None
    return {item.name or ONLY_TARGET: item.request.region for item in targets if isinstance(item.request, Init)}


def _step(call: Call, reply: Reply) -> Step:
    if call.regions:
        return Step(call.frame, True, list(map(float, next(iter(call.regions.values())).numbers)), {})
    numbers = [number for prediction in reply.predictions for number in _summary(prediction.region)]
    return Step(call.frame, False, numbers, dict(reply.predictions[0].values))


def _summary(region: Region) -> list[float]:
    """For a mask: its box, its centre of mass, and the side of a square of its area, all in pixels."""
    if not isinstance(region, Mask):
        return list(map(float, region.numbers))
    (y, left, right), area = region.spans.astype(float), region.area
    centre = [float(place @ (right - left)) / max(area, 1) for place in ((left + right) / 2, y)]
    return [*region.numbers, *centre, math.sqrt(area)]


def _replayed(opening: tuple[Step, ...], sequence: Sequence, start: Start) -> Steps:
    """The same calls whatever the answers, and however long they take. An opening has no room for masks."""
    for step in opening:
        if not step.is_init:
            yield Update(step.frame)
        elif sequence.target or sequence.truth.is_mask[step.frame]:
            chosen = start.region if step.frame == start.frames[0] else None
            yield Init(step.frame, chosen or sequence.truth.region(step.frame))
        else:
            yield Init(step.frame, region_from_numbers(step.region))
    return []


def _checked_name(name: str) -> str:
    """A value's name becomes part of a file's name."""
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z][\w-]{0,63}", name)):
        raise ValueError(f"A value's name must be a letter and then letters, digits, _ or -, not {name!r}.")
    if name.lower() in ("time", DECODING_COLUMN, UNIT_COLUMN):
        raise ValueError(f"The harness records {name!r} itself. Give the value another name.")
    return name
