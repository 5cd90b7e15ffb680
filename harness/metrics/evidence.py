"""What a metric is given: one tracker's runs through one sequence, beside the truth."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from harness.datasets.benchmark import Rules
from harness.datasets.sequence import Sequence
from harness.geometry.overlap import overlap
from harness.geometry.regions import Regions
from harness.metrics.one_pass_frames import FrameErrors, frame_errors
from harness.results.trajectory import Trajectory


@dataclass(frozen=True, eq=False)
class Run:
    """A trajectory lined up with its sequence. Each array has an entry for each row."""

    sequence: Sequence
    trajectory: Trajectory
    frames: np.ndarray
    """The frame that each row belongs to."""
    rules: Rules

    @property
    def regions(self) -> Regions:
        return self.trajectory.regions

    @cached_property
    def truth(self) -> Regions:
        return self.sequence.truth[self.frames]

    @property
    def has_truth(self) -> np.ndarray:
        return self.sequence.has_truth[self.frames]

    @property
    def _size(self) -> tuple[int, int] | None:
        return self.sequence.size if self.rules.clip else None

    @cached_property
    def overlaps(self) -> np.ndarray:
        """Of the rows as they are stored; 0 for a code."""
        return overlap(self.regions, self.truth, self.rules.overlap, self._size)

    @cached_property
    def failure_overlaps(self) -> np.ndarray:
        """As `overlaps`, with the image limit that the benchmark uses for failures and EAO."""
        if self._size is None:
            return self.overlaps
        far_corners = np.fmax(self.regions.corners.max(axis=1), self.truth.corners.max(axis=1))
        at_edge = (far_corners > np.subtract(self._size, 2)).any(axis=1)
        overlaps = self.overlaps.copy()
        overlaps[at_edge] = overlap(self.regions[at_edge], self.truth[at_edge], self.rules.overlap, self._size, True)
        return overlaps

    @cached_property
    def errors(self) -> FrameErrors:
        """By the benchmark's one-pass rules."""
        return frame_errors(self.regions, self.sequence, self.frames, self.rules)


@dataclass(frozen=True, eq=False)
class Evidence:
    sequence: Sequence
    runs: list[Run]
    rules: Rules
    selected: np.ndarray
    """The frames to measure: all, or those with one tag."""
    longest: int
    """The length of the longest sequence that is scored with this one."""
    eao_lengths: range
    batched: bool = False
    """The times are shares of calls that served several sequences."""
