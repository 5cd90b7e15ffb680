"""The overlap rules, by name."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from harness.geometry.exact import Size, exact_overlap
from harness.geometry.regions import Regions
from harness.geometry.vot import pixels


@dataclass(frozen=True)
class OverlapRule:
    summary: str
    measure: Callable[[Regions, Regions, Size | None], np.ndarray]
    failure_inset: int = 0
    """Failures and EAO clip regions at (W, H) less this, where all else clips them at (W, H)."""
    measure_with_truth: Callable[[Regions, Regions, np.ndarray, Size], np.ndarray] | None = None
    """A faster `measure` for a truth that is used again and again."""


OVERLAP_RULES = {
    "exact": OverlapRule("exact areas", exact_overlap),
    "vot": OverlapRule("VOT's pixel count", pixels.overlap_2016, 1, pixels.overlap_2016_with_truth),
    "vot2013": OverlapRule("VOT's pixel count of 2013", pixels.overlap_2013),
    "vot2020": OverlapRule("VOT's pixel count since 2020", pixels.overlap_2020),
}


def overlap(
    first: Regions,
    second: Regions,
    rule: str = "exact",
    size: Size | None = None,
    for_failure: bool = False,
    frames: np.ndarray | None = None,
) -> np.ndarray:
    """Each row's overlap, inside a frame of `size` if one is given. A code or a non-finite region is empty.

    With `frames`, `second` is a sequence's whole truth, and row i is compared with its row `frames[i]`.
    """
    chosen = OVERLAP_RULES[rule]
    inset = chosen.failure_inset if for_failure else 0
    limit = (size[0] - inset, size[1] - inset) if size else None
    if frames is not None and limit and chosen.measure_with_truth:
        return chosen.measure_with_truth(first, second, frames, limit)
    return chosen.measure(first, second if frames is None else second[frames], limit)
