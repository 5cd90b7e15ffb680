"""A job: all the runs of one tracker through one sequence."""

import re
from collections.abc import Generator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from harness.datasets.benchmark import Rules
from harness.datasets.frames import Frames
from harness.datasets.sequence import Sequence
from harness.execution.columns import DECODING_COLUMN, UNIT_COLUMN
from harness.execution.seeding import seed_everything
from harness.geometry.overlap import overlap
from harness.geometry.regions import Regions
from harness.protocols.protocol import Answer, Init, Protocol, Start, Update
from harness.results.trajectory import Trajectory

AGREEING_RUNS = 3


class Reply(NamedTuple):
    answer: Answer
    values: dict[str, float]
    decoding_seconds: float
    is_warm_up: bool = False


Conversation = Generator[Init | Update, Reply, list[Trajectory]]


@dataclass(frozen=True)
class Job:
    sequence: Sequence
    frames: Frames
    protocol: Protocol
    rules: Rules
    repetitions: int | None
    seed: int

    @property
    def name(self) -> str:
        return self.sequence.name

    def starts(self, deterministic: bool) -> list[Start]:
        starts = self.protocol.starts(self.sequence)
        if starts[0].key is None:
            return starts * (self.repetitions or (1 if deterministic else self.protocol.max_repetitions))
        return starts

    def converse(self, starts: list[Start]) -> Conversation:
        """Yield every request of every run, and return the trajectories."""
        runs: list[Trajectory] = []
        for number, start in enumerate(starts, 1):
            key = start.key or f"{number:03d}"
            seed_everything(self.seed, self.name, key)
            runs.append((yield from self._record(start, key)))
            if number == AGREEING_RUNS and not (start.key or self.repetitions) and _agree(runs):
                break
        return runs

    def _record(self, start: Start, key: str) -> Generator[Init | Update, Reply, Trajectory]:
        seconds, decoding = np.full((2, len(start.frames)), np.nan)
        values: dict[str, np.ndarray] = {}
        steps = self.protocol.steps(self.sequence, start, self.rules)
        try:
            request = next(steps)
            while True:
                reply = yield request
                row = start.frames.index(int(request.frame))
                seconds[row] = np.nan if reply.is_warm_up else reply.answer.seconds
                decoding[row] = reply.decoding_seconds
                for name, value in reply.values.items():
                    if name not in values:
                        values[_checked_name(name)] = np.full(len(seconds), np.nan)
                    values[name][row] = float(value)
                request = steps.send(reply.answer)
        except StopIteration as stop:
            return Trajectory(key, Regions.of(stop.value), seconds, values | {DECODING_COLUMN: decoding})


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
