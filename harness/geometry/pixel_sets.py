"""Counts the pixels that regions share, from their spans alone.

All the frames are laid end to end on one line, where a region is a sorted set of intervals.
"""

from typing import NamedTuple

import numpy as np

from harness.geometry.exact import Size, ratio_of_union
from harness.geometry.mask_rows import sums_of


class FrameSpans(NamedTuple):
    """Of many regions, in reading order."""

    row: np.ndarray
    """Which region each belongs to."""
    y: np.ndarray
    left: np.ndarray
    right: np.ndarray

    @classmethod
    def merged(cls, parts: list["FrameSpans"]) -> "FrameSpans":
        """No region is in two of the parts."""
        if len(filled := [part for part in parts if len(part.row)]) <= 1:
            return (filled or parts)[0]
        spans = cls(*map(np.concatenate, zip(*filled, strict=True)))
        return spans.only(np.argsort(spans.row, kind="stable"))

    def only(self, chosen: np.ndarray) -> "FrameSpans":
        return FrameSpans(*(column[chosen] for column in self))

    def inside(self, size: Size) -> "FrameSpans":
        _, y, left, right = self
        is_near = not len(y) or (min(y.min(), left.min()) >= 0 and y.max() < size[1] and right.max() <= size[0])
        if is_near and (left < right).all():
            return self
        left, right = np.maximum(left, 0), np.minimum(right, size[0], dtype=np.int64)
        return self._replace(left=left, right=right).only((y >= 0) & (y < size[1]) & (left < right))

    def edges(self, size: Size, frames: np.ndarray | None = None) -> np.ndarray:
        """On the line: each span's start, and then its end."""
        start = ((self.row if frames is None else frames[self.row]) * float(size[1]) + self.y) * size[0]
        edges = np.empty((len(start), 2))
        np.add(start, self.left, out=edges[:, 0])
        np.add(start, self.right, out=edges[:, 1])
        return edges.ravel()


class PixelCount:
    """How many pixels of a set lie before each place on the line."""

    def __init__(self, edges: np.ndarray) -> None:
        self._edges = edges if len(edges) else np.zeros(2)
        self._before = np.zeros(len(self._edges))
        self._before[1::2] = np.cumsum(self._edges[1::2] - self._edges[::2])
        self._before[2::2] = self._before[1:-1:2]

    def between(self, edges: np.ndarray) -> np.ndarray:
        before = np.interp(edges, self._edges, self._before)
        return before[1::2] - before[::2]


class Target:
    """The truth of some frames in a row."""

    def __init__(self, spans: FrameSpans, size: Size, ignored: FrameSpans | None) -> None:
        self._size, edges, self._ignored = size, spans.edges(size), None
        if ignored is not None:
            gaps = ignored.edges(size)
            self._ignored, edges = PixelCount(gaps), _without(edges, gaps)
        self._pixels = PixelCount(edges)

    def overlap(self, spans: FrameSpans, frames: np.ndarray) -> np.ndarray:
        """Of the regions that lie in these frames."""
        edges, counts = spans.edges(self._size, frames), np.diff(spans.row.searchsorted(np.arange(len(frames) + 1)))
        own = edges[1::2] - edges[::2] - (self._ignored.between(edges) if self._ignored else 0)
        whole_frames = np.column_stack([frames, frames + 1]).ravel() * float(self._size[0] * self._size[1])
        shared = sums_of(self._pixels.between(edges), counts)
        return ratio_of_union(shared, sums_of(own, counts), self._pixels.between(whole_frames))


def _without(edges: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    places = np.concatenate([edges, gaps])
    order = np.argsort(places, kind="stable")
    steps = np.concatenate([np.tile([1, -1], len(edges) // 2), np.tile([-1, 1], len(gaps) // 2)]).astype(np.int8)
    starts, places = np.flatnonzero(np.cumsum(steps[order], dtype=np.int8) == 1), places[order]
    return np.column_stack([places[starts], places[starts + 1]]).ravel()
