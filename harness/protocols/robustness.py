"""OTB's tests of robustness to the first frame (TRE) and to the first box (SRE)."""

import math

import numpy as np

from harness.datasets.sequence import Sequence
from harness.errors import HarnessError
from harness.geometry.shapes import Box
from harness.geometry.vot.pixels import round_half_away
from harness.protocols.one_pass import OnePass
from harness.protocols.protocol import Start

TEMPORAL_RUNS = 20
SHORTEST_RUN = 20
SHIFTS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
CORNERS = {"topLeft": (-1, -1), "topRight": (1, -1), "bottomLeft": (-1, 1), "bottomRight": (1, 1)}
SCALES = {"scale_8": 0.8, "scale_9": 0.9, "scale_11": 1.1, "scale_12": 1.2}
DISTURBANCES = (*SHIFTS, *CORNERS, *SCALES)
"""As OTB's result files name and order them."""


class Temporal(OnePass):
    name = experiment = "tre"

    def starts(self, sequence: Sequence) -> list[Start]:
        usable = np.flatnonzero(sequence.has_truth & (sequence.values.get("barred_start", 0) == 0))
        usable = usable[usable <= len(sequence) - SHORTEST_RUN]
        if not len(usable):
            raise HarnessError(
                f"tre needs a start with ground truth and {SHORTEST_RUN} frames to run; "
                f"{sequence.name} has none in its {len(sequence)} frames."
            )
        firsts = [*usable[np.arange(TEMPORAL_RUNS - 1) * len(usable) // (TEMPORAL_RUNS - 1)], usable[-1]]
        return [Start(range(first, len(sequence)), key=f"{run:03d}") for run, first in enumerate(firsts, 1)]


class Spatial(OnePass):
    name = experiment = "sre"

    def starts(self, sequence: Sequence) -> list[Start]:
        (whole,) = super().starts(sequence)
        box = sequence.truth.region(sequence.entry).area_preserving_box()
        return [
            Start(whole.frames, disturbed(box, disturbance, sequence.size), f"{run:03d}")
            for run, disturbance in enumerate(DISTURBANCES, 1)
        ]


def disturbed(box: Box, disturbance: str, size: tuple[int, int] | None) -> Box:
    width, height = size or (math.inf, math.inf)
    (x, w), (y, h) = _along(0, box.x, box.w, disturbance, width), _along(1, box.y, box.h, disturbance, height)
    return Box(x, y, w, h)


def _along(axis: int, start: float, side: float, disturbance: str, frame_side: float) -> tuple[float, float]:
    """The new start and side on one axis. OTB rounds 1-based pixels, so this does too."""
    first, last = start + 1, start + side
    if disturbance in SHIFTS:
        first += SHIFTS[disturbance][axis] * math.ceil(0.1 * side)
    elif disturbance in SCALES:
        scaled = SCALES[disturbance] * side
        first, side = _round(first + side / 2 - scaled / 2), _round(scaled)
    elif CORNERS[disturbance][axis] < 0:
        first = _round(first - 0.1 * side)
        side = last - first + 1
    else:
        side = _round(last + 0.1 * side) - first + 1
    first = max(first, 1.0)
    return first - 1, max(min(side, frame_side - first + 1), 1.0)


def _round(value: float) -> float:
    return float(round_half_away(value))


TRE = Temporal()
SRE = Spatial()
