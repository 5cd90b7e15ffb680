"""A job: all the runs of one tracker through one sequence."""

import re
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from harness.datasets.benchmark import Rules
from harness.datasets.sequence import Sequence
from harness.geometry.overlap import overlap
from harness.geometry.regions import Regions
from harness.geometry.shapes import region_from_numbers
from harness.media.frames import Frames
from harness.protocols.protocol import Answer, Init, Protocol, Start, Steps, Update
from harness.trackers.seeding import seed_everything
from harness.workspace.evidence import Step
from harness.workspace.trajectory import DECODING_COLUMN, UNIT_COLUMN, Trajectory

AGREEING_RUNS = 3
OPENING_CALLS = 10


class Reply(NamedTuple):
    answer: Answer
    values: Mapping[str, float]
    decoding_seconds: float
    is_warm_up: bool = False


class Tracked(NamedTuple):
    opening: list[Step]
    trajectory: Trajectory | None = None
    """None for a replay."""


Conversation = Generator[Init | Update, Reply, Tracked]


@dataclass(frozen=True)
class Job:
    sequence: Sequence
    frames: Frames
    protocol: Protocol
    rules: Rules
    repetitions: int | None
    seed: int
    data: str | None = None
    """The dataset's folder."""
    most_runs: int | None = None
    replay: tuple[Step, ...] | None = None
    """Make only the calls of this opening, or if it is empty the protocol's first ones."""

    @property
    def name(self) -> str:
        return self.sequence.name

    def starts(self, deterministic: bool) -> list[Start]:
        starts = self.protocol.starts(self.sequence)
        if starts[0].key is None:
            starts = starts * (self.repetitions or (1 if deterministic else self.protocol.max_repetitions))
        return starts[: self.most_runs if self.replay is None else 1]

    def runs(self, starts: list[Start], done: list[Trajectory]) -> Iterator["PlannedRun"]:
        """The taker adds each run's trajectory to `done` before it takes the next."""
        for number, start in enumerate(starts, 1):
            yield PlannedRun(self, start, start.key or f"{number:03d}")
            if number == AGREEING_RUNS and not (start.key or self.repetitions) and _agree(done):
                return


class PlannedRun(NamedTuple):
    job: Job
    start: Start
    key: str

    def converse(self) -> Conversation:
        """Yield every request, and return what the tracker answered."""
        job, start = self.job, self.start
        seed_everything(job.seed, job.name, self.key)
        seconds, decoding = np.full((2, len(start.frames)), np.nan)
        values: dict[str, np.ndarray] = {}
        opening: list[Step] = []
        steps = _replayed(job.replay) if job.replay else job.protocol.steps(job.sequence, start, job.rules)
        try:
            request = next(steps)
            while job.replay is None or len(opening) < OPENING_CALLS:
                reply = yield request
                row = start.frames.index(int(request.frame))
                seconds[row] = np.nan if reply.is_warm_up else reply.answer.seconds
                decoding[row] = reply.decoding_seconds
                for name, value in reply.values.items():
                    if name not in values:
                        values[_checked_name(name)] = np.full(len(seconds), np.nan)
                    values[name][row] = float(value)
                if len(opening) < OPENING_CALLS:
                    opening.append(_step(request, reply))
                request = steps.send(reply.answer)
        except StopIteration as stop:
            if job.replay is None:
                values[DECODING_COLUMN] = decoding
                return Tracked(opening, Trajectory(self.key, Regions.of(stop.value), seconds, values))
        return Tracked(opening)


def _step(request: Init | Update, reply: Reply) -> Step:
    region = request.region if isinstance(request, Init) else reply.answer.region
    values = {name: float(value) for name, value in reply.values.items()}
    return Step(int(request.frame), isinstance(request, Init), list(map(float, region.numbers)), values)


def _replayed(opening: tuple[Step, ...]) -> Steps:
    """The same calls whatever the answers, and however long they take."""
    for step in opening:
        yield Init(step.frame, region_from_numbers(step.region)) if step.is_init else Update(step.frame)
    return []


def _checked_name(name: str) -> str:
    """A value's name becomes part of a file's name."""
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z][\w-]{0,63}", name)):
        raise ValueError(f"A value's name must be a letter and then letters, digits, _ or -, not {name!r}.")
    if name.lower() in ("time", DECODING_COLUMN, UNIT_COLUMN):
        raise ValueError(f"The harness records {name!r} itself. Give the value another name.")
    return name


def _agree(runs: list[Trajectory]) -> bool:
    """VOT's test for a deterministic tracker: the same codes, and overlap above 0.999 elsewhere."""
    first = runs[0].regions
    return all(
        (
            (overlap(first, run.regions) > 0.999)
            | (first.is_code & run.regions.is_code & (first.numbers[:, 0] == run.regions.numbers[:, 0]))
            | ~(first.is_valid | first.is_code | run.regions.is_valid | run.regions.is_code)
        ).all()
        for run in runs[1:]
    )
