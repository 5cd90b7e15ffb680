"""DAVIS's boundary measure, from spans alone, so that its cost follows the outlines and not the frame.

A few frames at a time are laid end to end on one line, with a margin round each. There, a set of pixels is a sorted
array of edges (a start, an end, a start...), and moving it in any direction is adding a number.
"""

import math
from itertools import pairwise

import numpy as np

from harness.geometry.exact import Size
from harness.geometry.mask_rows import sums_of
from harness.geometry.pixel_sets import FrameSpans, PixelCount

TOLERANCE = 0.008
"""Of the frame's diagonal."""
_SPANS_AT_ONCE = 8000
"""Which keeps the arrays in the processor's cache."""


def boundary_f(result: FrameSpans, truth: FrameSpans, count: int, size: Size) -> np.ndarray:
    """For each of `count` frames, the F-measure of the boundary pixels that lie near the other's boundary."""
    line, scores = _Line(size), np.zeros(count)
    firsts = [spans.row.searchsorted(np.arange(count + 1)) for spans in (result, truth)]
    batches = np.add(*firsts)[:-1] // _SPANS_AT_ONCE + np.arange(count) // line.most_frames
    for start, stop in pairwise([*np.flatnonzero(np.diff(batches, prepend=-1)), count]):
        one, other = (
            line.boundary(FrameSpans(*(column[first[start] : first[stop]] for column in spans)), start)
            for spans, first in zip((result, truth), firsts, strict=True)
        )
        precision, recall = line.matched(one, other, stop - start), line.matched(other, one, stop - start)
        scores[start:stop] = 2 * precision * recall / np.where(precision + recall, precision + recall, 1)
    return scores


class _Line:
    def __init__(self, size: Size) -> None:
        self._size = width, height = size
        radius = math.ceil(TOLERANCE * math.sqrt(width**2 + height**2))
        self._margin = radius + 2
        self._pitch, self._rows = width + 2 * self._margin, height + 2 * self._margin
        self._frame = self._pitch * self._rows
        self._type = np.int32 if self._frame < 2**31 else np.int64  # which sorts twice as fast
        self.most_frames = max((2**31 - 1) // self._frame, 1)
        rows = np.arange(-radius, radius + 1)
        reach = np.sqrt(radius**2 - rows**2).astype(int)
        self._disc = [(rows * self._pitch + side * reach).astype(self._type) for side in (-1, 1)]

    def boundary(self, spans: FrameSpans, first_frame: int) -> np.ndarray:
        """The pixels whose square of four, to the right and down, is partly set."""
        (width, height), pitch, margin = self._size, self._pitch, self._margin
        origins = (((spans.row - first_frame) * self._rows + spans.y + margin) * pitch + margin).astype(self._type)
        # The last column and row are repeated, so that the frame's edge is no boundary.
        sides = origins + spans.left, origins + spans.right + (spans.right == width)
        sides_below = (np.append(side, side[spans.y == height - 1] + pitch).astype(self._type) for side in sides)
        square = np.array([0, -1, -pitch, -pitch - 1], self._type)
        starts, ends = (_moved(side, square) for side in sides_below)
        is_inner = starts[3:] < ends[:-3]
        edges = np.sort(np.concatenate([_union(starts, ends), starts[3:][is_inner], ends[:-3][is_inner]]))
        rows = edges[::2] // pitch
        left, y = (rows * pitch + margin).repeat(2), rows % self._rows - margin
        is_inside = (y >= 0) & (y < height)
        edges = np.minimum(np.maximum(edges, left), left + width)
        return edges[(is_inside & (edges[::2] < edges[1::2])).repeat(2)]

    def matched(self, edges: np.ndarray, other: np.ndarray, count: int) -> np.ndarray:
        """For each frame, the share of the pixels that lie near the other's; 1 where there are none."""
        near = _union(_moved(other[::2], self._disc[0]), _moved(other[1::2], self._disc[1]))
        counts = np.bincount(edges[::2] // self._frame, minlength=count)
        hits, totals = sums_of(PixelCount(near).between(edges), counts), sums_of(edges[1::2] - edges[::2], counts)
        return np.divide(hits, totals, out=np.ones(count), where=totals > 0)


def _moved(places: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """By each of the steps, in order. What intervals cover does not depend on which end belongs to which start."""
    moved = (steps[:, None] + places).ravel()
    moved.sort()
    return moved


def _union(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    gaps = np.flatnonzero(starts[1:] > ends[:-1])
    return np.concatenate([starts[:1], np.column_stack([ends[gaps], starts[gaps + 1]]).ravel(), ends[-1:]])
