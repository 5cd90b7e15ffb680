"""A protocol never calls a tracker: it yields requests and is sent the answers."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from dataclasses import dataclass
from typing import NamedTuple

from harness.datasets.benchmark import Rules
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError
from harness.geometry.regions import Code, Regions
from harness.geometry.shapes import Region
from harness.media.frames import Frames


class Init(NamedTuple):
    frame: int
    region: Region


class Update(NamedTuple):
    frame: int


class Answer(NamedTuple):
    region: Region
    """The tracker's output; after `Init`, the region that it was given."""
    seconds: float


Steps = Generator[Init | Update, Answer, list[Region | Code]]


@dataclass(frozen=True)
class Start:
    """One run through a sequence."""

    frames: range
    """The frames that the run has a row for, in order."""
    region: Region | None = None
    """The first region, where it is not the ground truth."""
    key: str | None = None
    """The file name's suffix. None leaves that to the number of the repetition."""


class Protocol(ABC):
    name: str
    summary: str = ""
    family: str = "one-pass"
    """Which metrics apply: `one-pass`, `reset`, or a family that comes with its own."""
    max_repetitions: int = 1
    """How often a tracker that is not deterministic is run, unless its first three runs agree."""
    is_timed: bool = False
    """The tracker's speed decides its boxes, so it must run unbatched and have the machine to itself."""
    joins_targets: bool = False
    """Its requests depend on no answer, so a tracker may follow in one run all the targets that start together."""
    has_exclusive_targets: bool = False
    """A pixel counts for at most one target."""

    @property
    def experiment(self) -> str:
        """The folder that results are stored in."""
        return self.name

    def settings(self) -> dict[str, object]:
        """Whatever else decides the results. Stored ones are continued only while it stays the same."""
        return {}

    def note(self, sequences: list[Sequence]) -> str | None:
        """What a reader must know about scores on these sequences."""
        return None

    def staged(self, sequence: Sequence) -> Sequence:
        """The annotations of the video that the tracker is shown, where that is not the dataset's own."""
        return sequence

    def staged_frames(self, sequence: Sequence, frames: Frames) -> Frames:
        """That video, from the dataset's own annotations and frames."""
        return frames

    def starts(self, sequence: Sequence) -> list[Start]:
        """The runs to make. Raise `HarnessError` if the sequence does not suit this protocol."""
        if not sequence.has_truth[0]:
            hint = " With --protocol vots or davis, a target may enter later." * bool(sequence.target)
            raise HarnessError(f"{sequence.title} has no ground truth in its first frame to start from.{hint}")
        return [Start(range(len(sequence)))]

    def outdated_by(self, then: Sequence, now: Sequence, runs: list[Regions], rules: Rules) -> str | None:
        """Why runs that were made with the annotations `then` might have gone otherwise with those of `now`.

        None if they hold. `steps` may show the tracker any frame's truth, so by default no change is harmless.
        """
        return "its annotations have changed"

    @abstractmethod
    def steps(self, sequence: Sequence, start: Start, rules: Rules) -> Steps:
        """Yield `Init` and `Update`, and return a region or a code for each of `start.frames`."""
