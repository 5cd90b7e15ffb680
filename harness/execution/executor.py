"""What an executor is: somewhere that one tracker is loaded and given jobs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from harness.errors import HarnessError
from harness.results.identity import differences

if TYPE_CHECKING:
    from harness.execution.evidence.reads import Reads, Surroundings
    from harness.execution.job import Job
    from harness.execution.spec import TrackerSpec
    from harness.results.evidence import Step
    from harness.results.identity import Identity
    from harness.results.trajectory import Trajectory

FRAME_TIMEOUT = 600.0
LOAD_TIMEOUT = 3600.0


@dataclass(frozen=True)
class Order:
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
    reloads: Profile | None = None
    """For a tracker that is loaded in a new process for each run: what it must then be."""

    @property
    def devices(self) -> list[str]:
        return self.device.split(",")


@dataclass(frozen=True)
class Profile:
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
    is_copied: bool = False
    """Its runs start from copies, which leave out whatever compiled code and libraries remember."""

    def check_same(self, other: Profile) -> None:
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


class Progress(NamedTuple):
    frames: int
    """Served for these jobs so far."""
    underway: float
    """How much of the unfinished jobs is done, in frames of their sequences."""


class LoadFailure(HarnessError):
    """The tracker raised, crashed or hung while loading."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


class Executor(ABC):
    """Building one may start to load the tracker, and must not wait for it."""

    def __init__(self, order: Order) -> None:
        self.order = order

    @abstractmethod
    def profile(self) -> Profile:
        """Wait until the tracker has been loaded once. Raise `HarnessError` if it cannot be."""

    @abstractmethod
    def run(self, jobs: Iterator[Job], count: int) -> Iterator[Outcome | Progress]:
        """Yield one `Outcome` for each of the jobs, taking them only as they can be started.

        There are at most `count`. A failure of the tracker is an outcome and not an exception.
        """

    def renew(self) -> None:  # noqa: B027
        """If it can be done, let the next job be the first of a process that has loaded the tracker anew."""

    @abstractmethod
    def close(self) -> None:
        """Stop all work."""

    def __enter__(self) -> Executor:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def one_line(error: BaseException) -> str:
    text = str(error).strip().partition("\n")[0][:300]
    return text if isinstance(error, HarnessError) else f"{type(error).__name__}: {text}".removesuffix(": ")
