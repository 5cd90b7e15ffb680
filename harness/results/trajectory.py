"""What one run through one sequence leaves behind."""

from dataclasses import dataclass, field

import numpy as np

from harness.geometry.regions import Regions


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
