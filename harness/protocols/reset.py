"""VOT's supervised experiment: after a failure, skip ahead and initialise again."""

from harness.datasets.benchmark import Rules
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError
from harness.geometry.overlap import overlap
from harness.geometry.regions import Code, Regions
from harness.geometry.shapes import Region
from harness.protocols.protocol import Init, Protocol, Start, Steps, Update

RESTART_DELAY = 5


def is_failure(region: Region, sequence: Sequence, frame: int, rules: Rules) -> bool:
    if not sequence.has_truth[frame]:
        return False
    size = sequence.size if rules.clip else None
    return overlap(Regions.of([region]), sequence.truth[frame : frame + 1], rules.overlap, size, True)[0] <= 0


class Reset(Protocol):
    name = "reset"
    experiment = "baseline"
    family = "reset"
    max_repetitions = 15

    def settings(self) -> dict[str, object]:
        return {"restart_delay": RESTART_DELAY}

    def starts(self, sequence: Sequence) -> list[Start]:
        if not sequence.has_truth.any():
            raise HarnessError(f"{sequence.name} has no ground truth to start from.")
        return [Start(range(len(sequence)))]

    def steps(self, sequence: Sequence, start: Start, rules: Rules) -> Steps:
        rows: list[Region | Code] = [Code.SKIPPED] * len(sequence)
        frame, is_tracking = 0, False
        while frame < len(sequence):
            if is_tracking:
                region = (yield Update(frame)).region
                is_tracking = not is_failure(region, sequence, frame, rules)
                rows[frame] = region if is_tracking else Code.FAILED
                frame += 1 if is_tracking else RESTART_DELAY
                continue
            if sequence.has_truth[frame]:
                yield Init(frame, sequence.truth.region(frame))
                rows[frame], is_tracking = Code.INITIALISED, True
            frame += 1
        return rows


RESET = Reset()
