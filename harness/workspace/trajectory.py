"""What one run through one sequence leaves behind."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from harness.geometry.regions import Regions
from harness.wording import listed

log = logging.getLogger(__name__)

DECODING_COLUMN, UNIT_COLUMN = "time_decoding", "time_unit"
"""What the runner stores beside a tracker's own values. The unit's first row is one EFO's seconds on that machine."""


@dataclass(frozen=True, eq=False)
class Trajectory:
    key: str
    """The run's suffix in file names: a repetition such as `001`, or the key of its start."""
    regions: Regions
    """0-based, one row for each frame of the run."""
    seconds: np.ndarray | None = None
    """The tracker's time for each row, NaN where it was not called."""
    values: dict[str, np.ndarray] = field(default_factory=dict)
    origin: str = ""
    """The file that it was read from, for messages."""
    remarks: tuple[str, ...] = ()
    """What a reader of its score must know about how it was read. Each is a sentence without its full stop."""
    was_corners: bool = False
    """The file gave x1,y1,x2,y2."""
    target: str = ""
    """Its id, where the sequence has several."""
    is_stored: bool = False
    """The harness wrote its file, so no kit's leniency applies."""

    def remarked(self, *remarks: str) -> "Trajectory":
        return replace(self, remarks=(*self.remarks, *remarks)) if remarks else self


def frames_served(runs: list[Trajectory]) -> int:
    """Targets that were followed together share their times."""
    times = {id(run.values[DECODING_COLUMN]): run.values[DECODING_COLUMN] for run in runs}
    return sum(int(np.isfinite(column).sum()) for column in times.values())


def remarks_in_words(runs: Mapping[str, list[Trajectory]]) -> list[str]:
    """Each remark on the runs of any sequence once, with the sequences that it is true of."""
    sequences = defaultdict(list)
    for name, own in runs.items():
        for remark in dict.fromkeys(remark for run in own for remark in run.remarks):
            sequences[remark].append(name)
    return [f"{remark} ({listed(names)})." for remark, names in sequences.items()]


def with_values(run: Trajectory, columns: dict[str, np.ndarray]) -> Trajectory:
    """The run with those of the columns that can be lined up with its frames."""
    rows = len(run.regions)
    values = {}
    for name, numbers in columns.items():
        if len(numbers) == rows or (len(numbers) > rows and np.isnan(numbers[rows:]).all()):
            values[name] = numbers[:rows]
        elif len(numbers) or name == "time":
            run = run.remarked(f"A {name} file does not have a number for each frame, and is left out")
            if len(numbers):
                log.warning("Left out: %s has %d rows, but its %s file has %d.", run.origin, rows, name, len(numbers))
    return replace(run, seconds=values.pop("time", None), values=values)
