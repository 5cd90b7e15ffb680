"""Overlap as VOT counts it since 2020: every number is rounded, and a w x h box has w x h pixels.

Toolkits after 0.5.3 add that two regions agree if together they are one pixel thick, as two empty ones are.
"""

import functools

import numpy as np

from harness.geometry.exact import FAR, Size, exact_overlap, ratio_of_union
from harness.geometry.mask import Mask
from harness.geometry.mask_rows import MASKS_AT_ONCE, counting_from
from harness.geometry.number_rows import NumberRows
from harness.geometry.pixel_sets import FrameSpans, Target
from harness.geometry.regions import Code, Regions
from harness.geometry.vot import scanlines
from harness.geometry.vot.pixels import LARGEST_CANVAS

Extent = tuple[np.ndarray, np.ndarray]
"""The first and the last pixel, each 2 x N."""


def of_outlines(first: Regions, second: Regions, limit: Size | None, slivers_agree: bool) -> np.ndarray:
    """Of boxes and polygons."""
    (a, a_low, a_high), (b, b_low, b_high) = _rounded_to_even(first), _rounded_to_even(second)
    origin, end, is_sliver = _join((a_low, a_high), (b_low, b_high), limit)
    have_pixels = first.is_finite & second.is_finite & (a_low <= a_high).all(axis=0) & (b_low <= b_high).all(axis=0)
    is_counted = have_pixels & (origin < end).all(axis=0)

    def pixels(low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return np.maximum(np.minimum(high, end) - np.maximum(low, origin) + 1, 0).prod(axis=0)

    shared = pixels(np.maximum(a_low, b_low), np.minimum(a_high, b_high))
    overlaps = is_counted * ratio_of_union(shared, pixels(a_low, a_high), pixels(b_low, b_high))
    scanned = is_counted & ~(first.is_box & second.is_box)
    if limit is None:
        vast = scanned & (end - origin > LARGEST_CANVAS).any(axis=0)
        overlaps[vast], scanned = exact_overlap(first[vast], second[vast], None), scanned & ~vast
    if scanned.any():
        edges = [
            _edges(own[scanned], (corners - origin[:, None])[..., scanned])
            for own, corners in [(first, a), (second, b)]
        ]
        canvas = (end - origin + 1)[:, scanned]
        overlaps[scanned] = scanlines.scanned_overlap(edges[0], edges[1], canvas, scanlines.fill_2020)
    return np.where(is_sliver & slivers_agree, 1.0, overlaps)


def _rounded_to_even(regions: Regions) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The corners, and the first and last pixel. A code is the point (0, 0)."""
    rows = regions.as_rows()
    with np.errstate(over="ignore"):
        numbers = np.rint(np.where(np.abs(rows.numbers) < FAR, rows.numbers.astype(np.float32), rows.numbers))
    numbers[regions.is_box, 2:4] -= 1
    corners = np.where(regions.is_finite, np.clip(Regions(NumberRows(numbers, rows.counts)).corners.T, -FAR, FAR), 0)
    low = np.where(regions.is_box, corners[:, 0], corners.min(axis=1))
    return corners, low, np.where(regions.is_box, corners[:, 2], corners.max(axis=1))


def _join(a: Extent, b: Extent, limit: Size | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The extent of both, inside the frame, and whether it was one pixel thick before."""
    origin, end = np.minimum(a[0], b[0]), np.maximum(a[1], b[1])
    is_sliver = np.logical_or(*(origin >= end))
    if limit:
        origin, end = np.maximum(origin, 0), np.minimum(end, np.array(limit)[:, None] - 1)
    return origin, end, is_sliver


def _edges(regions: Regions, corners: np.ndarray) -> np.ndarray:
    """A repeated corner is one more crossing here, so those that only pad a row must go."""
    edges, real = scanlines.edges_of(corners), np.where(regions.is_box, 4, regions.as_rows().counts // 2)
    edges[:, np.arange(edges.shape[1])[:, None] >= real] = np.nan
    return edges


def of_pixels(
    first: Regions, truth: Regions, frames: np.ndarray, size: Size, ignored: Regions | None, origins: np.ndarray
) -> np.ndarray:
    """Plain intersection over union of any regions' pixels, with no rule for thin or empty ones.

    `origins` is as in `spans_of`.
    """

    def target_of(own: slice | np.ndarray, origins: np.ndarray | None = None) -> Target:
        return Target(
            spans_of(truth[own], size, origins), size, spans_of(ignored[own], size, origins) if ignored else None
        )

    blocks, overlaps = frames // MASKS_AT_ONCE, np.zeros(len(first))
    depends_on_origin = truth.has_polygons or (ignored and ignored.has_polygons)
    for block in np.flatnonzero(np.bincount(blocks)).tolist():
        rows, start = np.flatnonzero(blocks == block), block * MASKS_AT_ONCE
        if depends_on_origin:
            target, places = target_of(frames[rows], origins[rows]), np.arange(len(rows))
        else:
            # A run through a part of its sequence is one of many, which all meet the same truth.
            known = _targets_of(truth, size, ignored) if len(first) < len(truth) else {}
            target = known[block] = known.get(block) or target_of(slice(start, start + MASKS_AT_ONCE))
            places = frames[rows] - start
        overlaps[rows] = target.overlap(spans_of(first[rows], size, origins[rows]), places)
    return overlaps


@functools.lru_cache(1)  # all the runs of a sequence come one after another
def _targets_of(truth: Regions, size: Size, ignored: Regions | None) -> dict[int, Target]:
    """For each block of frames that has been met."""
    return {}


def with_masks(
    first: Regions, truth: Regions, frames: np.ndarray, size: Size, ignored: Regions | None, slivers_agree: bool
) -> np.ndarray:
    second = truth[frames]
    origin, end, is_sliver = _join(_extent(first, slivers_agree), _extent(second, slivers_agree), size)
    if slivers_agree and ignored and (is_erased := ignored.masks.is_erased).any():
        ignored = Regions.joined([ignored, Regions.of([Code.SKIPPED])])[
            np.where(is_erased, -1, np.arange(len(ignored)))
        ]
    overlaps = of_pixels(first, truth, frames, size, ignored, origin[0]) * (origin < end).all(axis=0)
    if not slivers_agree:
        return overlaps
    return np.where(is_sliver, 1.0, overlaps * ~(first.masks.is_erased | second.masks.is_erased))


def _extent(regions: Regions, crops: bool) -> Extent:
    _, low, high = _rounded_to_even(regions.outlines)
    is_kept = ~(regions.masks.is_erased & crops)
    return low * is_kept, np.where(regions.is_mask, np.maximum(low, high), high) * is_kept


def spans_of(regions: Regions, size: Size, origins: np.ndarray | None = None) -> FrameSpans:
    """A polygon is drawn on a canvas that starts at its x in `origins`, which can decide a row's last pixel."""
    parts = [FrameSpans(np.arange(len(regions)).repeat(regions.masks.counts), *regions.masks.spans)]
    if len(drawn := np.flatnonzero(regions.is_finite & ~regions.is_mask)):
        outlines = regions.outlines[drawn]
        corners, low, high = _rounded_to_even(outlines)
        limit = np.array(size)[:, None]
        low, high = np.clip(low, 0, limit).astype(np.int64), np.clip(high + 1, 0, limit).astype(np.int64)
        heights = np.maximum(high[1] - low[1], 0)
        row, y = np.arange(len(drawn)).repeat(heights), counting_from(low[1], heights)
        is_box = outlines.is_box[row]
        parts.append(FrameSpans(drawn[row], y, low[0, row], high[0, row]).only(is_box))
        if not is_box.all():
            row, y = row[~is_box], y[~is_box]
            low[0] = low[0] if origins is None else origins[drawn].clip(0, size[0])
            edges = _edges(outlines, corners - low[:, None]).take(row, axis=2)
            sides = scanlines.fill_2020(edges, y - low[1, row], (high - low)[0, row])
            left, right = ((side + low[0, row]).T.astype(np.int64) for side in sides)
            parts.append(
                FrameSpans(drawn[row].repeat(left.shape[1]), y.repeat(left.shape[1]), left.ravel(), right.ravel())
            )
    return FrameSpans.merged([part.inside(size) for part in parts])


def as_mask(region: object, size: Size) -> Mask:
    """A box's numbers are cut to whole ones, as the toolkit does for a tracker that takes masks."""
    if isinstance(region, Mask):
        return region.in_frame(size)
    regions = Regions.of([region])
    spans = spans_of(Regions.from_boxes(np.trunc(regions.boxes)) if regions.is_box[0] else regions, size)
    return Mask(np.array(spans[1:], np.int32), size)
