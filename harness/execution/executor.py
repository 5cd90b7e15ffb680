"""What an executor is: somewhere that one tracker is loaded and given jobs."""

from __future__ import annotations

import logging
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from harness.errors import HarnessError
from harness.trackers.identity import differences

if TYPE_CHECKING:
    from harness.execution.job import Job
    from harness.trackers.identity import Identity
    from harness.trackers.inputs.reads import Reads, Surroundings
    from harness.trackers.spec import TrackerSpec
    from harness.workspace.evidence import Step
    from harness.workspace.trajectory import Trajectory

log = logging.getLogger(__name__)

FRAME_TIMEOUT = 600.0
LOAD_TIMEOUT = 3600.0


@dataclass(frozen=True)
class Setup:
    """Which tracker to run, and how."""

    spec: TrackerSpec
    device: str = "auto"
    workers: int | None = None
    threads: int = 1
    batch: int | None = None
    seed: int = 0
    timeout: float = FRAME_TIMEOUT
    load_timeout: float = LOAD_TIMEOUT
    cluster: str | None = None
    reloads: TrackerFacts | None = None
    """For a tracker that is loaded in a new process for each run: what it must then be."""

    @property
    def devices(self) -> list[str]:
        return self.device.split(",")


@dataclass(frozen=True)
class TrackerFacts:
    """What is known of a tracker once it is loaded."""

    identity: Identity
    reads: Reads
    """While it was built."""
    surroundings: Surroundings
    provenance: dict[str, Any]
    deterministic: bool
    batch_size: int
    gpus: int
    """How many GPUs the tracker could be told to use."""
    memory: int
    """Bytes that the process holds."""
    takes_batches: bool = False
    multi_target: bool = False
    needs: frozenset[str] = frozenset()
    may_remember: bool = False
    """Its runs are not forked. Copies leave out what compiled code, libraries and other processes remember."""

    def check_same(self, other: TrackerFacts) -> None:
        """Results of two workers belong together only if both loaded the same tracker."""
        if changed := differences(self.identity.stored(), other.identity.stored()):
            raise HarnessError(f"Two workers loaded different trackers, in {', '.join(changed)}. Run again.")


@dataclass(frozen=True)
class Outcome:
    """How one job ended: with runs, or with an error."""

    sequence: str
    runs: list[Trajectory] = field(default_factory=list)
    error: str | None = None
    """One line."""
    output: str = ""
    """What the tracker printed, and its traceback."""
    reads: Reads = field(default_factory=dict)
    opening: list[Step] = field(default_factory=list)
    frames: tuple[str, str] = ("", "")
    """The `FramesDigest` of what it was given."""
    provenance: dict[str, Any] = field(default_factory=dict)
    efo_unit: float | None = None
    """Of the machine that ran the job, if that is not this one."""
    cost: dict[str, int] = field(default_factory=dict)


class Progress(NamedTuple):
    frames: int
    """Served for these jobs so far."""
    underway: float
    """How much of the unfinished jobs is done, in frames of their sequences."""


class FailedBatch(NamedTuple):
    """There is no telling which of these jobs was at fault."""

    jobs: list[Job]
    error: str


def failure(jobs: list[Job], error: str, output: str) -> Outcome | FailedBatch:
    """Of the jobs that were under way together."""
    return Outcome(jobs[0].name, error=error, output=output) if len(jobs) == 1 else FailedBatch(jobs, error)


class LoadFailure(HarnessError):
    """The tracker raised, crashed or hung while loading."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


class Executor(ABC):
    """Building one may start to load the tracker, and must not wait for it."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    @abstractmethod
    def facts(self) -> TrackerFacts:
        """Wait until the tracker has been loaded once. Raise `HarnessError` if it cannot be."""

    def run(self, jobs: Iterator[Job], count: int) -> Iterator[Outcome | Progress]:
        """Yield one `Outcome` for each of the jobs, taking them only as they can be started.

        There are at most `count`. A failure of the tracker is an outcome and not an exception.
        """
        rounds, earlier, frames = deque([(jobs, count)]), 0, 0
        while rounds:
            for event in self.attempt(*rounds.popleft()):
                if isinstance(event, FailedBatch):
                    log.warning("A batch failed (%s). Its sequences will run again, one at a time.", event.error)
                    rounds += [(iter([job]), 1) for job in event.jobs]
                elif isinstance(event, Progress):
                    yield Progress(frames := earlier + event.frames, event.underway)
                else:
                    yield event
            earlier = frames

    @abstractmethod
    def attempt(self, jobs: Iterator[Job], count: int) -> Iterator[Outcome | Progress | FailedBatch]:
        """As `run`, but gives up the jobs of a batch that fails."""

    def renew(self) -> None:  # noqa: B027
        """If it can be done, let the next job be the first of a process that has loaded the tracker anew."""

    @abstractmethod
    def close(self) -> None:
        """Stop all work."""

    def __enter__(self) -> Executor:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
