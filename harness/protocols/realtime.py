"""VOT's real-time experiment of 2017-2019: the video plays on while the tracker works."""

import math

from harness.datasets.benchmark import Rules
from harness.datasets.sequence import Sequence
from harness.geometry.regions import Code
from harness.geometry.shapes import Region
from harness.protocols.protocol import Update
from harness.protocols.reset import Reset, Tracking, is_failure

FPS = 20
GRACE = 3
"""How many replies after a start count as on time, however slow they are."""


class RealTime(Reset):
    name = experiment = "realtime"
    max_repetitions = 1
    is_timed = True

    def settings(self) -> dict[str, object]:
        return super().settings() | {"fps": FPS, "grace": GRACE}

    def _track(self, sequence: Sequence, first: int, rules: Rules, rows: list[Region | Code]) -> Tracking:
        period = 1000 / FPS
        milliseconds, replies, live, held = period, 1, first, sequence.truth.region(first)
        while (sent := live + 1) < len(sequence):
            region, seconds = yield Update(sent)
            milliseconds += period if replies < GRACE else max(period, seconds * 1000)
            replies += 1
            live = first - 1 + (math.floor(milliseconds * FPS) + 500) // 1000
            failed = None
            for frame in range(sent, min(live, len(sequence))):
                if is_failure(held, sequence, frame, rules):
                    failed = frame
                    break
                rows[frame] = held
            if live < len(sequence):
                if is_failure(region, sequence, live, rules):
                    failed = live
                else:
                    rows[live] = held = region
            if failed is not None:
                rows[failed] = Code.FAILED
                break
        return live


REALTIME = RealTime()
