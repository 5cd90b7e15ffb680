"""VOT's supervised experiment: after a failure, skip ahead and initialise again."""

from collections.abc import Generator

import numpy as np

from harness.datasets.benchmark import Rules
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError
from harness.geometry.overlap import overlap
from harness.geometry.regions import Code, Regions
from harness.geometry.shapes import Region
from harness.geometry.vot.contact import clearly_overlap
from harness.protocols.protocol import Answer, Init, Protocol, Start, Steps, Update

RESTART_DELAY = 5

Tracking = Generator[Update, Answer, int]


def is_failure(region: Region, sequence: Sequence, frame: int, rules: Rules) -> bool:
    if not sequence.has_truth[frame]:
        return False
    size = sequence.size if rules.clip else None
    if clearly_overlap(region, sequence.truth.region(frame), size):
        return False
    truth = sequence.truth[frame : frame + 1]
    return not (region.is_valid and overlap(Regions.of([region]), truth, rules.overlap, size, True)[0] > 0)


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
        frame = 0
        while frame < len(sequence):
            if sequence.has_truth[frame]:
                yield Init(frame, sequence.truth.region(frame))
                rows[frame] = Code.INITIALISED
                frame = (yield from self._track(sequence, frame, rules, rows)) + RESTART_DELAY
            else:
                frame += 1
        return rows

    def outdated_by(self, then: Sequence, now: Sequence, runs: list[Regions], rules: Rules) -> str | None:
        for frame in np.flatnonzero(now.changed_frames(then)).tolist():
            # A start waits for ground truth. In real time, skipped frames may have been tested too.
            skipping_holds = then.has_truth[frame] and not self.is_timed
            for run in runs:
                if not run.is_code[frame]:
                    holds = not is_failure(run.region(frame), now, frame, rules)
                else:  # a failure's box is not kept, so it cannot be tested again
                    holds = skipping_holds and run.has_code(Code.SKIPPED)[frame]
                if not holds:
                    return f"the change on line {frame + 1} bears on where the tracker starts or fails"
        return None

    def _track(self, sequence: Sequence, first: int, rules: Rules, rows: list[Region | Code]) -> Tracking:
        """Fill the rows after `first` up to a failure, and return the frame that tracking stopped on."""
        for frame in range(first + 1, len(sequence)):
            region = (yield Update(frame)).region
            if is_failure(region, sequence, frame, rules):
                rows[frame] = Code.FAILED
                return frame
            rows[frame] = region
        return len(sequence)


RESET = Reset()
