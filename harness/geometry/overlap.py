"""The overlap rules, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from harness.errors import HarnessError
from harness.geometry.exact import Size, exact_overlap
from harness.geometry.mask_rows import LONGEST_SIDE
from harness.geometry.regions import Regions
from harness.geometry.vot import pixels, since_2020


@dataclass(frozen=True)
class OverlapRule:
    summary: str
    measure: Callable[[Regions, Regions, Size | None], np.ndarray]
    failure_inset: int = 0
    """Failures and EAO clip regions at (W, H) less this, where all else clips them at (W, H)."""
    measure_with_truth: Callable[[Regions, Regions, np.ndarray, Size], np.ndarray] | None = None
    """A faster `measure` for a truth that is used again and again."""
    measure_masks: Callable[[Regions, Regions, np.ndarray, Size, Regions | None], np.ndarray] | None = None
    """The same where there are masks, or pixels to ignore."""
    is_empty: Callable[[Regions], np.ndarray] = lambda regions: ~regions.is_valid
    keeps_masks: bool = False
    """A tracker's masks are compared even with boxes. Otherwise their enclosing boxes are."""


def _exact_with_masks(
    first: Regions, truth: Regions, frames: np.ndarray, size: Size, ignored: Regions | None
) -> np.ndarray:
    second = truth[frames]
    has_mask = first.is_mask | second.is_mask | (ignored is not None)
    of_outlines = exact_overlap(first.outlines, second.outlines, None)
    return np.where(
        has_mask, since_2020.of_pixels(first, truth, frames, size, ignored, np.zeros(len(first))), of_outlines
    )


def _since_2020(summary: str, is_empty: Callable[[Regions], np.ndarray], slivers_agree: bool) -> OverlapRule:
    return OverlapRule(
        summary, partial(since_2020.of_outlines, slivers_agree=slivers_agree), is_empty=is_empty, keeps_masks=True,
        measure_masks=partial(since_2020.with_masks, slivers_agree=slivers_agree),
    )  # fmt: skip


def _is_empty_in_2020(regions: Regions) -> np.ndarray:
    """A code is not, nor a patch without a set pixel."""
    return np.where(regions.is_mask, ~regions.masks.patches[:, 2:].all(axis=1), regions.is_finite & ~regions.is_valid)


OVERLAP_RULES = {
    "exact": OverlapRule("exact areas", exact_overlap, measure_masks=_exact_with_masks),
    "vot": OverlapRule("VOT's pixel count", pixels.overlap_2016, 1, pixels.overlap_2016_with_truth),
    "vot2013": OverlapRule("VOT's pixel count of 2013", pixels.overlap_2013),
    "vot2020": _since_2020("VOT's pixel count of 2020 to 2022", _is_empty_in_2020, slivers_agree=False),
    "vot2023": _since_2020(
        "VOT's pixel count since 2023", lambda regions: ~regions.is_valid | regions.masks.is_thin, slivers_agree=True
    ),
}


def overlap(
    first: Regions,
    second: Regions,
    rule: str = "exact",
    size: Size | None = None,
    for_failure: bool = False,
    frames: np.ndarray | None = None,
    ignored: Regions | None = None,
) -> np.ndarray:
    """Each row's overlap, inside a frame of `size` if one is given. A code or a non-finite region is empty.

    With `frames`, `second` is a sequence's whole truth, and row i is compared with its row `frames[i]`.
    `ignored` has the pixels to leave out, for each row of `second`.
    """
    chosen = OVERLAP_RULES[rule]
    if first.has_masks or second.has_masks or ignored is not None:
        if chosen.measure_masks is None:
            raise HarnessError(f"The overlap rule {rule!r} is from before masks. Choose exact, vot2020 or vot2023.")
        frames = np.arange(len(first)) if frames is None else frames
        return chosen.measure_masks(first, second, frames, size or (LONGEST_SIDE, LONGEST_SIDE), ignored)
    inset = chosen.failure_inset if for_failure else 0
    limit = (size[0] - inset, size[1] - inset) if size else None
    if frames is not None and limit and chosen.measure_with_truth:
        return chosen.measure_with_truth(first, second, frames, limit)
    return chosen.measure(first, second if frames is None else second[frames], limit)
