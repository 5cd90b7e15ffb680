"""Overlap by counting pixels, as the VOT toolkit did from 2016 to 2019.

Pixels are counted as spans of each row, so no canvas is ever allocated.
"""

import itertools

import numpy as np

from harness.geometry.exact import ratio_of_union
from harness.geometry.regions import Regions


def pixel_overlap(first: Regions, second: Regions, limit: tuple[int, int] | None) -> np.ndarray:
    """Shared pixels over pixels in either, among those up to the inclusive `limit`."""
    if limit is None:
        raise ValueError("Counting pixels needs the frame size.")
    polygons = [regions.corners.astype(np.float32) for regions in (first, second)]
    lows = np.stack([np.maximum(np.floor(p.min(axis=1)), 0) for p in polygons])
    highs = np.stack([np.minimum(np.ceil(p.max(axis=1)), np.array(limit, np.float32)) for p in polygons])
    origin = lows.min(axis=0)
    canvas = highs.max(axis=0) - origin + 1
    counted = np.flatnonzero(_bounds_meet(lows, highs) & (canvas >= 1).all(axis=1))

    width, height = canvas[counted].astype(int).T
    frame = np.repeat(np.arange(len(counted)), height)
    row = np.arange(len(frame)) - np.repeat(np.cumsum(height) - height, height)
    (a_left, a_right), (b_left, b_right) = (
        _row_spans(_round_half_away(p[counted] - origin[counted, None])[frame], row, width[frame]) for p in polygons
    )
    shared = np.minimum(a_right[:, None], b_right) - np.maximum(a_left[:, None], b_left)
    pixels = [
        np.maximum(shared, 0).sum(axis=(0, 1)),
        (a_right - a_left).sum(axis=0),
        (b_right - b_left).sum(axis=0),
    ]
    overlaps = np.zeros(len(first))
    overlaps[counted] = ratio_of_union(*(np.bincount(frame, count, len(counted)) for count in pixels))
    return overlaps


def _bounds_meet(lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    """The toolkit's early exit, under which boxes that merely touch do not overlap."""
    a, b = (highs - lows).astype(float).prod(axis=2)
    shared = (highs.min(axis=0) - lows.max(axis=0)).astype(float).prod(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return ~((a / b < 1e-10) | (b / a < 1e-10)) & (shared / (a + b - shared) > 0)


def _round_half_away(values: np.ndarray) -> np.ndarray:
    return np.trunc(values.astype(float) + np.copysign(0.5, values))


def _row_spans(polygons: np.ndarray, row: np.ndarray, width: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Disjoint spans [left, right) that each polygon fills on its row, as two arrays of spans x rows."""
    x, y = polygons.T
    previous_x, previous_y = np.roll(x, 1, axis=0), np.roll(y, 1, axis=0)
    crosses = (y != previous_y) & (np.minimum(y, previous_y) <= row) & (row <= np.maximum(y, previous_y))
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = np.trunc(x + (row - y) / (previous_y - y) * (previous_x - x))
    crossings = np.sort(np.where(crosses, crossings, np.inf), axis=0)

    lefts, rights = [], []
    was_used, filled_to = np.zeros(len(row), bool), np.zeros(len(row))
    for start, end in itertools.pairwise(crossings):
        fills = ~was_used & (start != end) & np.isfinite(end)
        # Spans of a concave polygon can share an end pixel, which counts once.
        left = np.clip(np.where(fills, start, 0), filled_to, width)
        filled_to = np.clip(np.where(fills, end + 1, 0), left, width)
        lefts.append(left)
        rights.append(filled_to)
        was_used = fills
    return np.array(lefts), np.array(rights)
