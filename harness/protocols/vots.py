"""VOTS: one pass through all the targets, each from the first frame that shows it."""

from harness.datasets.benchmark import Rules
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError
from harness.geometry.regions import Code, Regions
from harness.geometry.shapes import Region
from harness.protocols.protocol import Init, Protocol, Start, Steps, Update


class Vots(Protocol):
    name = family = "vots"
    experiment = "baseline"
    joins_targets = True

    def starts(self, sequence: Sequence) -> list[Start]:
        if not sequence.has_truth.any():
            raise HarnessError(f"{sequence.title} has no ground truth to start from.")
        return [Start(range(len(sequence)))]

    def steps(self, sequence: Sequence, start: Start, rules: Rules) -> Steps:
        first = int(sequence.has_truth.argmax())
        yield Init(first, sequence.truth.region(first))
        rows: list[Region | Code] = [*[Code.SKIPPED] * first, Code.INITIALISED]
        for frame in start.frames[first + 1 :]:
            rows.append((yield Update(frame)).region)
        return rows

    def outdated_by(self, then: Sequence, now: Sequence, runs: list[Regions], rules: Rules) -> str | None:
        if now.changed_frames(then)[: then.has_truth.argmax() + 1].any():
            return "the region that the tracker was given, or its frame, has changed"
        return None


VOTS = Vots()
