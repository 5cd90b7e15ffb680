"""One-pass evaluation: initialise once, and never help again."""

from harness.datasets.benchmark import Rules
from harness.datasets.sequence import Sequence
from harness.geometry.regions import Code
from harness.geometry.shapes import Region
from harness.protocols.protocol import Init, Protocol, Start, Steps, Update


class OnePass(Protocol):
    name = "ope"
    experiment = "unsupervised"
    always_starts_with_code = False

    def steps(self, sequence: Sequence, start: Start, rules: Rules) -> Steps:
        first = start.frames[0]
        given = yield Init(first, start.region or sequence.truth.region(first))
        # A first region other than the truth is kept, since nothing else records it.
        is_code = self.always_starts_with_code or (rules.first_row_is_code and start.region is None)
        rows: list[Region | Code] = [Code.INITIALISED if is_code else given.region]
        for frame in start.frames[1:]:
            rows.append((yield Update(frame)).region)
        return rows


class Unsupervised(OnePass):
    name = "unsupervised"


OPE = OnePass()
UNSUPERVISED = Unsupervised()
