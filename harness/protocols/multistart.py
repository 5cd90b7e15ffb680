"""VOT's experiments since 2020: one run from each anchor frame, forwards or backwards, with no resets."""

import numpy as np

from harness.datasets.benchmark import Rules
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError
from harness.geometry.regions import Code
from harness.geometry.shapes import Region
from harness.protocols.one_pass import OnePass
from harness.protocols.protocol import Init, Start, Steps, Update
from harness.protocols.realtime import GRACE

ANCHOR_SPACING = 50
ANCHOR_DIGITS = 8


def anchors(sequence: Sequence) -> np.ndarray:
    """For each frame: above 0 to run forwards from it, below 0 to run backwards."""
    if "anchor" in sequence.values:
        return np.nan_to_num(sequence.values["anchor"])
    directions, usable = np.zeros(len(sequence)), np.flatnonzero(sequence.has_truth)
    if len(usable):
        wanted = np.searchsorted(usable, [*range(0, len(sequence), ANCHOR_SPACING), len(sequence) - 1])
        frames = usable[np.minimum(wanted, len(usable) - 1)]
        directions[frames] = np.where(2 * frames < len(sequence), 1, -1)
    return directions


class MultiStart(OnePass):
    name = family = "multistart"
    experiment = "baseline"
    always_starts_with_code = True

    def note(self, sequences: list[Sequence]) -> str | None:
        if count := sum("anchor" not in sequence.values for sequence in sequences):
            return f"Anchors placed every {ANCHOR_SPACING} frames, as {count} of the sequences came with none."
        return None

    def starts(self, sequence: Sequence) -> list[Start]:
        directions = anchors(sequence)
        frames = np.flatnonzero(directions).tolist()
        if not frames:
            raise HarnessError(f"{sequence.name} has no anchor frame to start from.")
        if blind := [frame for frame in frames if not sequence.has_truth[frame]]:
            raise HarnessError(f"{sequence.name} has an anchor on line {blind[0] + 1}, but no ground truth there.")
        return [
            Start(
                range(frame, len(sequence)) if directions[frame] > 0 else range(frame, -1, -1),
                key=f"{frame:0{ANCHOR_DIGITS}d}",
            )
            for frame in frames
        ]


class RealTimeMultiStart(MultiStart):
    """A slow reply still answers its own frame, and then stands for the frames that went by."""

    name = "multistart-realtime"
    experiment = "realtime"
    is_timed, joins_targets = True, False

    def settings(self) -> dict[str, object]:
        return {"grace": GRACE}

    def steps(self, sequence: Sequence, start: Start, rules: Rules) -> Steps:
        period, first = 1 / sequence.fps, start.frames[0]
        rows: list[Region | Code] = []
        slow_replies, debt = 0, 0.0
        region = sequence.truth.region(first)
        for frame in start.frames:
            if debt > period:
                debt -= period
            else:
                region, seconds = yield Init(frame, region) if frame == first else Update(frame)
                slow_replies += seconds > period
                debt = seconds - period if slow_replies > GRACE else 0.0
            rows.append(Code.INITIALISED if frame == first else region)
        return rows


class RgbtMultiStart(RealTimeMultiStart):
    name = "multistart-rgbt"
    experiment = "baseline"


MULTISTART = MultiStart()
REALTIME = RealTimeMultiStart()
RGBT = RgbtMultiStart()
