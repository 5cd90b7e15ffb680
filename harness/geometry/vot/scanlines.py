"""Counts the pixels of any polygon as spans of each row, so that no canvas is ever allocated.

The three fills are those of the three generations of the VOT toolkit.
"""

import itertools
from collections.abc import Callable

import numpy as np

from harness.geometry.exact import ratio_of_union

Fill = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From edges (4 x K x R), a row for each polygon and its canvas's width, to disjoint spans [left, right), S x R."""

_CROSSINGS_AT_ONCE = 1 << 18


def edges_of(corners: np.ndarray) -> np.ndarray:
    """From corners (2 x K x N) to the x and y of each and of the one before it. An edge with a NaN is left out."""
    return np.concatenate([corners, corners[:, np.arange(corners.shape[1]) - 1]])


def scanned_overlap(first: np.ndarray, second: np.ndarray, canvas: np.ndarray, fill: Fill) -> np.ndarray:
    """Of polygons, given by their edges, on canvases (2 x N) whose first pixel is (0, 0)."""
    width, height = canvas[0], canvas[1].astype(int)
    ends, pixels = np.cumsum(height), np.zeros((3, len(height)))
    step = _CROSSINGS_AT_ONCE // max(first.shape[1], second.shape[1]) + 1
    for begin in range(0, height.sum(), step):
        position = np.arange(begin, min(begin + step, ends[-1]))
        frame = np.searchsorted(ends, position, side="right")
        row = position - (ends - height)[frame]
        (a_left, a_right), (b_left, b_right) = (fill(p.take(frame, axis=2), row, width[frame]) for p in (first, second))
        shared = np.maximum(np.minimum(a_right[:, None], b_right) - np.maximum(a_left[:, None], b_left), 0)
        for total, spans in zip(pixels, (shared.sum(axis=0), a_right - a_left, b_right - b_left), strict=True):
            total += np.bincount(frame, spans.sum(axis=0), len(height))
    return ratio_of_union(*pixels)


def fill_2013(edges: np.ndarray, row: np.ndarray, width: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    top, bottom = _edge_rows(edges)
    crossings = _crossings(edges, row.astype(np.float32), (top < row) & (row <= bottom))
    ends = crossings[1::2]
    starts = crossings[::2][: len(ends)]
    left = np.clip(starts, 0, width)
    return left, np.maximum(np.where(ends > width, width - 1, ends), left)


def fill_2016(edges: np.ndarray, row: np.ndarray, width: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    top, bottom = _edge_rows(edges)
    crossings = _crossings(edges, row, (top <= row) & (row <= bottom) & (top < bottom))
    return _inclusive_spans(crossings, width, fills_last_point=False)


def fill_2020(edges: np.ndarray, row: np.ndarray, width: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    top, bottom = _edge_rows(edges)
    return _inclusive_spans(_crossings(edges, row, (top <= row) & (row <= bottom)), width, fills_last_point=True)


def _edge_rows(edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.minimum(edges[1], edges[3]), np.maximum(edges[1], edges[3])


def _crossings(edges: np.ndarray, row: np.ndarray, crosses: np.ndarray) -> np.ndarray:
    """Sorted, and padded with infinity. The order of the arithmetic decides the last pixel."""
    (x, y), (dx, dy) = edges[:2], edges[2:] - edges[:2]
    with np.errstate(all="ignore"):
        crossings = np.trunc(x + np.where(dy == 0, 0, (row - y) / dy) * dx)
    return np.sort(np.where(crosses, crossings, np.inf), axis=0)[: max(crosses.sum(axis=0).max(), 2)]


def _inclusive_spans(crossings: np.ndarray, width: np.ndarray, fills_last_point: bool) -> tuple[np.ndarray, np.ndarray]:
    lefts, rights, counts = [], [], np.isfinite(crossings).sum(axis=0)
    was_used, filled_to = np.zeros(len(width), bool), np.zeros(len(width))
    for seen, (start, end) in enumerate(itertools.pairwise(crossings), 2):
        fills = ~was_used & (seen <= counts) & ((start != end) | (fills_last_point & (seen == counts)))
        # Spans of a concave polygon can share an end pixel, which counts once.
        left = np.clip(np.where(fills, start, 0), filled_to, width)
        filled_to = np.clip(np.where(fills, end + 1, 0), left, width)
        lefts.append(left)
        rights.append(filled_to)
        was_used = fills
    return np.array(lefts), np.array(rights)
