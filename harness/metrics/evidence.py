"""What a metric is given: one tracker's runs through one sequence, beside the truth."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from harness.datasets.benchmark import Rules
from harness.datasets.sequence import Sequence
from harness.geometry.overlap import OVERLAP_RULES, overlap
from harness.geometry.regions import Code, Regions
from harness.metrics.one_pass_frames import FrameErrors, frame_errors
from harness.workspace.trajectory import Trajectory


@dataclass(frozen=True, eq=False)
class Run:
    """A trajectory lined up with its sequence. Each array has an entry for each row."""

    sequence: Sequence
    """With this run's target alone."""
    trajectory: Trajectory
    frames: np.ndarray
    """The frame that each row belongs to."""
    rules: Rules
    _measured: dict[Any, Any] = field(default_factory=dict)

    def measured(self, per_frame: Callable[["Run"], Any]) -> Any:
        if per_frame not in self._measured:
            self._measured[per_frame] = per_frame(self)
        return self._measured[per_frame]

    def without_pixels(self, sequence: Sequence) -> "Run":
        """With what has been measured, and with that light sequence."""
        light = replace(
            self, sequence=sequence, trajectory=replace(self.trajectory, regions=self.regions.without_pixels())
        )
        vars(light).update({name: vars(self)[name] for name in ("overlaps", "errors") if name in vars(self)})
        return light

    @property
    def regions(self) -> Regions:
        return self.trajectory.regions

    @cached_property
    def truth(self) -> Regions:
        """Where it can be, the sequence's own object, so that all trackers share what is derived from it."""
        is_whole = len(self.frames) == len(self.sequence) and self.frames[0] == 0
        return self.sequence.truth if is_whole else self.sequence.truth[self.frames]

    @property
    def has_truth(self) -> np.ndarray:
        return self.sequence.has_truth[self.frames]

    @cached_property
    def is_annotated(self) -> np.ndarray:
        """On one's own data, a frame that nobody annotated says nothing. A benchmark's kit scores every row."""
        return ~(self.truth.has_code(Code.SKIPPED) & self.rules.skip_absent_frames)

    @cached_property
    def truth_is_empty(self) -> np.ndarray:
        """As the overlap rule has it."""
        is_marked = self.truth.is_valid & ~self.has_truth
        return is_marked | OVERLAP_RULES[self.rules.overlap].is_empty(self.truth)

    @property
    def _size(self) -> tuple[int, int] | None:
        return self.sequence.size if self.rules.clip else None

    @cached_property
    def overlaps(self) -> np.ndarray:
        """Of the rows as they are stored; 0 for a code."""
        truth, ignored = self.sequence.truth, self.sequence.ignored
        return overlap(self.regions, truth, self.rules.overlap, self._size, False, self.frames, ignored)

    @cached_property
    def failure_overlaps(self) -> np.ndarray:
        """As `overlaps`, with the image limit that the benchmark uses for failures and EAO."""
        if self._size is None or not OVERLAP_RULES[self.rules.overlap].failure_inset:
            return self.overlaps
        edge, overlaps = np.subtract(self._size, 2), self.overlaps.copy()
        at_edge = _passes(self.regions, edge) | _passes(self.sequence.truth, edge)[self.frames]
        if at_edge.any():
            overlaps[at_edge] = overlap(
                self.regions[at_edge], self.sequence.truth, self.rules.overlap, self._size, True, self.frames[at_edge]
            )
        return overlaps

    @cached_property
    def errors(self) -> FrameErrors:
        """By the benchmark's one-pass rules."""
        return frame_errors(self.regions, self.truth, self.sequence, self.frames, self.rules)


def _passes(regions: Regions, corner: np.ndarray) -> np.ndarray:
    return np.logical_or.reduce(np.ascontiguousarray(regions.corners.T) > corner[:, None, None], axis=(0, 1))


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

    @cached_property
    def by_target(self) -> list["Evidence"]:
        """For each target, its own runs."""
        if not self.sequence.targets:
            return [self]
        return [
            replace(self, sequence=own, runs=[run for run in self.runs if run.sequence.target == own.target])
            for own in self.sequence.each_target
        ]

    @cached_property
    def sorted_errors(self) -> dict[str, np.ndarray]:
        """Each kind of one-pass error on the frames that count, pooled over the runs, with NaN last."""
        counted = [(run.errors, run.errors.counted & self.selected[run.frames]) for run in self.runs]
        return {
            kind: np.sort(np.concatenate([getattr(errors, kind)[rows] for errors, rows in counted]))
            for kind in ("overlap", "distance", "normalised_distance")
        }

    @cached_property
    def distinct_runs(self) -> dict[Run, int]:
        """Each run with the number of times that it occurs, as most trackers repeat themselves exactly."""
        counts: dict[Run, int] = {}
        for run in self.runs:
            twins = (
                old
                for old in counts
                if old.sequence is run.sequence and old.regions.same_as(run.regions) and old.frames[0] == run.frames[0]
            )
            first = next(twins, run)
            counts[first] = counts.get(first, 0) + 1
        return counts
