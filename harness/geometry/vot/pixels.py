"""Overlap by counting pixels, as each generation of the VOT toolkit does. Arrays here end with the frame axis."""

import weakref
from typing import NamedTuple

import numpy as np

from harness.geometry.exact import FAR, Size, exact_overlap
from harness.geometry.mask_rows import sums_of
from harness.geometry.regions import Regions
from harness.geometry.vot import scanlines, spans

LARGEST_CANVAS = 20_000
"""Without a limit, regions that span more pixels than this are measured by exact areas."""


class _Outlines(NamedTuple):
    corners: np.ndarray
    """2 x K x N, in single precision. A code is the point (0, 0)."""
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, regions: Regions, whole_pixels: bool = True) -> "_Outlines":
        corners = np.ascontiguousarray(regions.corners.T)
        corners = np.where(regions.is_finite, np.minimum(np.maximum(corners, -FAR), FAR), 0).astype(np.float32)
        low, high = corners.min(axis=1), corners.max(axis=1)
        return cls(corners, np.floor(low), np.ceil(high)) if whole_pixels else cls(corners, low, high)

    def at(self, rows: np.ndarray) -> "_Outlines":
        return _Outlines(*(array.take(rows, axis=-1) for array in self))

    @property
    def is_near(self) -> np.ndarray:
        return (np.maximum(-self.low, self.high) < spans.REACH).all(axis=0)


def overlap_2013(first: Regions, second: Regions, limit: Size | None) -> np.ndarray:
    """Corners are not rounded, spans leave out their right end, and the frame's edge is ignored."""
    return _scanned(first, second, None, whole_pixels=False)


def overlap_2016(first: Regions, second: Regions, limit: Size | None) -> np.ndarray:
    """Corners are rounded and outlines count, so a w x h box has (w + 1) x (h + 1) pixels."""
    if limit is None or len(first) == 1:
        return _scanned(first, second, limit, whole_pixels=True)
    return _Truth(second, limit).overlap(first, np.arange(len(second)))


def overlap_2016_with_truth(first: Regions, truth: Regions, frames: np.ndarray, limit: Size) -> np.ndarray:
    """As `overlap_2016` with `truth[frames]`, whose pixels are found once for all the calls that share it."""
    known = _truths.setdefault(truth, {})
    if limit not in known:
        known[limit] = _Truth(truth[:], limit)  # a copy, or the key would never be freed
    return known[limit].overlap(first, frames)


class _Truth:
    """Regions with their spans worked out."""

    def __init__(self, regions: Regions, limit: Size) -> None:
        self.regions, self.limit, self.outlines = regions, limit, _Outlines.of(regions)
        rounded = round_half_away(self.outlines.corners)
        self.is_plain = self.outlines.is_near & spans.has_one_span_a_row(rounded)
        rounded, self.origin = rounded * self.is_plain, np.maximum(self.outlines.low[0], 0) * self.is_plain
        # A canvas starts between 0 and the truth's own left edge. Where both give one answer, all do.
        self.spans, other = (spans.sloping_spans(rounded, origin, limit) for origin in (self.origin, 0 * self.origin))
        differences = np.abs(self.spans.left - other.left) + np.abs(self.spans.right - other.right)
        self.suits_any_origin = sums_of(differences, other.bottom - other.top) == 0

    def overlap(self, regions: Regions, frames: np.ndarray) -> np.ndarray:
        outlines = _Outlines.of(regions)
        origin, _, is_counted = _canvas(outlines, self.outlines.at(frames), self.limit)
        has_spans = is_counted & outlines.is_near & self.is_plain[frames]
        has_spans &= self.suits_any_origin[frames] | (origin[0] == self.origin[frames])
        rounded = round_half_away(outlines.corners) * has_spans
        if spans.are_upright(rounded):
            ours = spans.upright_spans(rounded, self.limit)
        else:
            has_spans &= spans.has_one_span_a_row(rounded)
            ours = spans.sloping_spans(rounded * has_spans, origin[0] * has_spans, self.limit)
        overlaps = spans.span_overlap(ours, self.spans[frames])
        if (rest := is_counted & ~has_spans).any():
            overlaps[rest] = _scanned(regions[rest], self.regions[frames[rest]], self.limit, whole_pixels=True)
        return overlaps


_truths: "weakref.WeakKeyDictionary[Regions, dict[Size, _Truth]]" = weakref.WeakKeyDictionary()


def _scanned(first: Regions, second: Regions, limit: Size | None, whole_pixels: bool) -> np.ndarray:
    a, b = (_Outlines.of(regions, whole_pixels) for regions in (first, second))
    origin, canvas, is_counted = _canvas(a, b, limit)
    overlaps = np.zeros(len(first))
    if not is_counted.any():
        return overlaps
    if limit is None:
        vast = is_counted & (canvas > LARGEST_CANVAS).any(axis=0)
        overlaps[vast], is_counted = exact_overlap(first[vast], second[vast], None), is_counted & ~vast
    placed = ((outlines.corners - origin[:, None])[..., is_counted] for outlines in (a, b))
    a_edges, b_edges = (scanlines.edges_of(round_half_away(p) if whole_pixels else p) for p in placed)
    fill = scanlines.fill_2016 if whole_pixels else scanlines.fill_2013
    overlaps[is_counted] = scanlines.scanned_overlap(a_edges, b_edges, canvas[:, is_counted], fill)
    return overlaps


def _canvas(a: _Outlines, b: _Outlines, limit: Size | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Its origin and size, and whether the toolkit counts at all: boxes that merely touch do not overlap."""
    low, high = np.array([a.low, b.low]), np.array([a.high, b.high])
    if limit:
        low, high = np.maximum(low, 0), np.minimum(high, np.array(limit, np.float32)[:, None])
    origin = np.minimum(*low)
    canvas = np.trunc(np.maximum(*high) - origin) + 1
    sides = np.array([*(high - low), np.minimum(*high) - np.maximum(*low)], float)
    a_area, b_area, shared = sides[:, 0] * sides[:, 1]
    with np.errstate(all="ignore"):
        are_alike = (a_area / b_area >= 1e-10) & (b_area / a_area >= 1e-10)
        return origin, canvas, are_alike & (shared / (a_area + b_area - shared) > 0) & (np.minimum(*canvas) >= 1)


def round_half_away(values: np.ndarray | float) -> np.ndarray:
    """As C and MATLAB round."""
    return np.trunc(np.asarray(values, float) + np.copysign(0.5, values))
