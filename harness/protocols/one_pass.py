"""One-pass evaluation: initialise once, and never help again."""

from harness.datasets.benchmark import Rules
from harness.datasets.sequence import Sequence
from harness.geometry.regions import Code
from harness.geometry.shapes import Region
from harness.protocols.protocol import Init, Protocol, Start, Steps, Update


class OnePass(Protocol):
    name = "ope"
    experiment = "unsupervised"

    def steps(self, sequence: Sequence, start: Start, rules: Rules) -> Steps:
        first = start.frames[0]
        given = yield Init(first, start.region or sequence.truth.region(first))
        rows: list[Region | Code] = [Code.INITIALISED if rules.first_row_is_code else given.region]
        for frame in start.frames[1:]:
            rows.append((yield Update(frame)).region)
        return rows


OPE = OnePass()
