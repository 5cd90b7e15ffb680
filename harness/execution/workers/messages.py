"""What a worker process and its supervisor tell each other, besides `Outcome`. Nothing is sent per frame."""

from __future__ import annotations

import os
import pickle
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from harness.errors import HarnessError
from harness.execution.executor import Progress, TrackerFacts

if TYPE_CHECKING:
    from harness.execution.job import Job

PULSE_SECONDS = 0.2
OUTPUT_BYTES = 1 << 20


class Assignment(NamedTuple):
    jobs: list[Job]
    decoding_threads: int


class Ready(NamedTuple):
    facts: TrackerFacts
    output: str


class Refused(NamedTuple):
    """Loading raised an error that is meant for the user."""

    error: HarnessError


class Notice(NamedTuple):
    """A warning from one of the harness's loggers."""

    text: str


class Pulse(NamedTuple):
    progress: Progress
    frames_in_call: int
    stalled_seconds: float
    """For how long the worker has been in one call, or between two."""


class Ended(NamedTuple):
    """The last word of a worker: what it raised, if it could still say."""

    error: str | None = None


def receive(pipe: IO[bytes]) -> Iterator[Any]:
    """Each message until the other side is gone, which may happen in the middle of one."""
    with suppress(EOFError, pickle.UnpicklingError, OSError):
        while True:
            yield pickle.load(pipe)


def take_output(descriptor: int) -> str:
    """Empty a worker's output file, and return the end of what it held."""
    size = os.fstat(descriptor).st_size
    os.lseek(descriptor, max(size - OUTPUT_BYTES, 0), os.SEEK_SET)
    text = os.read(descriptor, OUTPUT_BYTES).decode(errors="replace")
    os.ftruncate(descriptor, 0)
    os.lseek(descriptor, 0, os.SEEK_SET)
    return text


def awake_seconds(elapsed: float) -> float:
    """A long gap between two ticks of a clock means that the job was suspended, which is no hang."""
    return min(elapsed, 5 * PULSE_SECONDS)
