"""Scoring as another toolkit does, where papers take their figures from it, and filling in as a kit does."""

from dataclasses import replace
from typing import Any

import numpy as np

from harness import registry
from harness.datasets.benchmark import Rules
from harness.errors import HarnessError
from harness.geometry.regions import Regions
from harness.scoring.entry import Entry
from harness.workspace.trajectory import Trajectory

TOOLKITS = ("pytracking",)
_PYTRACKING = Rules(
    invalid_truth="empty", invalid_hits=("normalised_distance",), flagged_hits=("normalised_distance",),
    surplus_rows="cut", missing_rows="zeros", toolkit="pytracking",
)  # fmt: skip


def as_in_pytracking(entry: Entry) -> Entry:
    """Its scorer as Stark and OSTrack have it, to which a true box with an area is valid."""

    def runs(name: str) -> list[Trajectory]:
        for run in (found := entry.runs(name)):
            is_refused = ~run.regions.is_code & (~run.regions.is_finite | (run.regions.boxes[:, 2:] < 0).any(axis=1))
            if is_refused.any():
                place = f"{run.origin}, line {is_refused.argmax() + 1}"
                raise HarnessError(f"{place}: pytracking refuses a box with a NaN or a size below 0.")
        return [replace(run, regions=run.regions.outlines) for run in found]

    exceptions = [item.in_pytracking for item in registry.described("dataset") if item.name == entry.dataset]
    kept: dict[str, Any] = {"pixel_base": entry.rules.pixel_base, "hidden_truth": entry.rules.hidden_truth}
    return replace(entry, runs=runs, rules=replace(_PYTRACKING, **kept | dict(*exceptions[:1])))


def with_missing_files(entry: Entry, present: list[str]) -> Entry:
    """Of the sequences whose truth is `present`, those without a file get boxes of 0,0,0,0."""
    lacking = set(present).difference(entry.sequences)

    def runs(name: str) -> list[Trajectory]:
        if name not in lacking:
            return entry.runs(name)
        zeros = Trajectory("001", Regions.from_boxes(np.zeros((len(entry.annotations(name)), 4))), origin=name)
        return [zeros.remarked("There is no file, so every box is taken as 0,0,0,0, as in the benchmark's kit")]

    missing = [name for name in entry.missing or () if name not in lacking]
    return replace(entry, sequences=sorted({*entry.sequences, *lacking}), runs=runs, missing=missing)
