"""The overlap rules, by name."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from harness.geometry.exact import exact_overlap
from harness.geometry.pixels import pixel_overlap
from harness.geometry.regions import Regions

Size = tuple[int, int]


@dataclass(frozen=True)
class OverlapRule:
    summary: str
    measure: Callable[[Regions, Regions, Size | None], np.ndarray]
    accuracy_inset: int = 0
    """Accuracy and one-pass scores clip regions at (W, H) less this."""
    failure_inset: int = 0
    """Failures and EAO clip regions at (W, H) less this."""


OVERLAP_RULES = {
    "exact": OverlapRule("exact areas", exact_overlap),
    "vot": OverlapRule("VOT's pixel count", pixel_overlap, failure_inset=1),
}


def overlap(
    first: Regions, second: Regions, rule: str = "exact", size: Size | None = None, for_failure: bool = False
) -> np.ndarray:
    """Each row's overlap, inside a frame of `size` if one is given. A code or an invalid region gives 0."""
    chosen = OVERLAP_RULES[rule]
    inset = chosen.failure_inset if for_failure else chosen.accuracy_inset
    limit = (size[0] - inset, size[1] - inset) if size else None
    valid = first.is_valid & second.is_valid
    overlaps = np.zeros(len(first))
    if valid.any():
        overlaps[valid] = chosen.measure(first[valid], second[valid], limit)
    return overlaps
