"""One-pass evaluation: initialise once, and never help again."""

from harness.datasets.benchmark import Rules
from harness.datasets.sequence import Sequence
from harness.geometry.regions import Code, Regions
from harness.geometry.shapes import Region
from harness.protocols.protocol import Init, Protocol, Start, Steps, Update


class OnePass(Protocol):
    name = "ope"
    experiment = "unsupervised"
    always_starts_with_code = False
    joins_targets = True

    def starts(self, sequence: Sequence) -> list[Start]:
        if 0 < sequence.entry < len(sequence):
            return [Start(range(len(sequence)))]
        return super().starts(sequence)

    def steps(self, sequence: Sequence, start: Start, rules: Rules) -> Steps:
        waiting = 0 if start.frames[0] else sequence.entry
        first = start.frames[waiting]
        given = yield Init(first, start.region or sequence.truth.region(first))
        # A first region other than the truth is kept, since nothing else records it.
        is_code = self.always_starts_with_code or (rules.first_row_is_code and start.region is None)
        rows: list[Region | Code] = [*[Code.SKIPPED] * waiting, Code.INITIALISED if is_code else given.region]
        for frame in start.frames[waiting + 1 :]:
            rows.append((yield Update(frame)).region)
        return rows

    def outdated_by(self, then: Sequence, now: Sequence, runs: list[Regions], rules: Rules) -> str | None:
        starts = self.starts(now)
        if starts != self.starts(then) or now.entry != then.entry:
            return "its runs would start from other frames or boxes"
        changed = now.changed_frames(then)
        for first in (start.frames[0] or now.entry for start in starts if start.region is None):
            # Another toolkit's run may have had the right box all along.
            if changed[first] and (first or not all(run[:1].matches(now.truth[:1])[0] for run in runs)):
                return f"the box on line {first + 1}, which the tracker was given, has changed"
        return None


class Unsupervised(OnePass):
    name = "unsupervised"


OPE = OnePass()
UNSUPERVISED = Unsupervised()
