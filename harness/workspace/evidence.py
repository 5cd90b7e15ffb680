"""What is stored beside a sequence's boxes, so that a later run can tell whether they are still its own."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar


class Step(NamedTuple):
    """One call of the tracker."""

    frame: int
    is_init: bool
    region: list[float]
    """What `init` was given, or what `update` answered."""
    values: dict[str, float]

    @property
    def call(self) -> tuple[int, list[float] | None]:
        return self.frame, self.region if self.is_init else None


@dataclass(frozen=True)
class RunEvidence:
    sequence: str
    opening: list[Step]
    """The first calls of the first run."""
    reads: dict[str, str | None]
    """What the tracker read while it ran."""
    annotations: str = ""
    frames: tuple[str, str] = ("", "")
    machine: str = ""
    """What decides the last digits of its sums."""
    stored_at: float = 0.0

    def to_json(self) -> str:
        return json.dumps(vars(self))

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "RunEvidence":
        evidence = cls(**stored)
        return replace(evidence, opening=[Step(*step) for step in evidence.opening], frames=tuple(stored["frames"]))


@dataclass(frozen=True)
class Probe:
    """What a tracker showed when one start was run several times, before its set held anything."""

    evidence: RunEvidence
    spread: float = 0.0
    """Pixels by which its boxes differed."""
    unsteady: list[str] = field(default_factory=list)
    """The values that differed, such as a time."""

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Probe":
        return replace(cls(**stored), evidence=RunEvidence.of(stored["evidence"]))


Stored = TypeVar("Stored", RunEvidence, Probe)


def read_stored(path: Path, kind: type[Stored]) -> Stored | None:
    """None if the file is missing or damaged, and so shows nothing."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return kind.of(json.loads(path.read_text(encoding="utf-8")))
    return None
