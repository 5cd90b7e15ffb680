"""DAVIS's semi-supervised task: one pass through all the objects, of which each pixel shows at most one."""

from harness.datasets.sequence import Sequence
from harness.protocols.protocol import Start
from harness.protocols.vots import Vots


class Davis(Vots):
    name = family = "davis"
    experiment = "semi-supervised"
    has_exclusive_targets = True

    def starts(self, sequence: Sequence) -> list[Start]:
        """DAVIS also scores an index that no mask uses."""
        return [Start(range(len(sequence)))] if sequence.target else super().starts(sequence)


DAVIS = Davis()
