"""The pixels of `fill_2016` by a much shorter way, for polygons that have one span on each row.

Those are the convex ones, so nearly all. Corners are whole numbers, as 2 x K x N, and within `REACH`.
"""

from dataclasses import dataclass

import numpy as np

from harness.geometry.exact import ratio_of_union
from harness.geometry.mask_rows import counting_from, sums_of
from harness.geometry.vot.scanlines import edges_of

REACH = 1e6


@dataclass(frozen=True)
class Spans:
    """Polygon i fills [left, right) on rows [top, bottom), and row y's entry is at offset[i] + y."""

    top: np.ndarray
    bottom: np.ndarray
    area: np.ndarray
    left: np.ndarray
    right: np.ndarray
    offset: np.ndarray | None = None
    """None where all are upright, and have one entry each."""

    def __getitem__(self, chosen: np.ndarray) -> "Spans":
        assert self.offset is not None
        return Spans(
            self.top[chosen], self.bottom[chosen], self.area[chosen], self.left, self.right, self.offset[chosen]
        )

    def on_rows(self, top: np.ndarray, height: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The spans of `height` rows from `top`, polygon after polygon."""
        if self.offset is None:
            return self.left.repeat(height), self.right.repeat(height)
        entries = counting_from(self.offset + top, height)
        return self.left.take(entries), self.right.take(entries)


def span_overlap(first: Spans, second: Spans) -> np.ndarray:
    top = np.maximum(first.top, second.top)
    height = np.maximum(np.minimum(first.bottom, second.bottom) - top, 0)
    (left, right), (other_left, other_right) = first.on_rows(top, height), second.on_rows(top, height)
    np.maximum(left, other_left, out=left)
    np.minimum(right, other_right, out=right)
    np.maximum(left, right, out=right)
    right -= left
    return ratio_of_union(sums_of(right, height), first.area, second.area)


def are_upright(corners: np.ndarray) -> bool:
    if corners.shape[1] != 4:
        return False
    # Sides 0-1 and 2-3 keep one coordinate, and the other two sides keep the other.
    first_pair = (corners[:, 0] == corners[:, 1]) & (corners[:, 2] == corners[:, 3])
    second_pair = (corners[:, 1] == corners[:, 2]) & (corners[:, 3] == corners[:, 0])
    return bool((first_pair & second_pair[::-1]).any(axis=0).all())


def has_one_span_a_row(corners: np.ndarray) -> np.ndarray:
    """The outline goes down once and up once, and is level only at its top and bottom."""
    x, y, previous_x, previous_y = edges_of(corners)
    top, bottom = y.min(axis=0), y.max(axis=0)
    has_step = ((y == previous_y) & (x != previous_x) & (top < y) & (y < bottom)).any(axis=0)
    return (np.abs(y - previous_y).sum(axis=0) == 2 * (bottom - top)) & ~has_step


def upright_spans(corners: np.ndarray, limit: tuple[int, int]) -> Spans:
    low, high = corners.min(axis=1), corners.max(axis=1)
    (left, top), (right, bottom) = _clipped(low, high + (high > low), np.array(limit)[:, None])
    return Spans(top, bottom, (right - left) * (bottom - top).astype(float), left, right)


def sloping_spans(corners: np.ndarray, origin: np.ndarray, limit: tuple[int, int]) -> Spans:
    """Crossings are computed from the x of the canvas's `origin`, because that can decide the last pixel."""
    edges = edges_of(corners).transpose(0, 2, 1)
    order = np.argsort(np.minimum(edges[1], edges[3]), axis=1)
    x, y, previous_x, previous_y = edges[:, np.arange(len(order))[:, None], order]
    lowest, highest = corners[1].min(axis=0), corners[1].max(axis=0)
    top, bottom = _clipped(lowest, highest + (highest > lowest), limit[1])

    # The edges that go down hold each row once, and so do those that go up.
    dx, dy, edge_end = previous_x - x, previous_y - y, np.maximum(y, previous_y)
    edge_top, edge_bottom = _clipped(np.minimum(y, previous_y), edge_end + (edge_end == highest[:, None]), limit[1])
    sides = []
    for on_side in (dy > 0, dy < 0):
        height = (edge_bottom - edge_top)[on_side]
        crossings = counting_from((edge_top - y)[on_side], height)
        crossings /= dy[on_side].repeat(height)
        crossings *= dx[on_side].repeat(height)
        crossings += (x - origin[:, None])[on_side].repeat(height)
        sides.append(crossings.astype(np.int32))

    height = bottom - top
    left, right, shift = np.minimum(*sides), np.maximum(*sides), origin.astype(np.int32).repeat(height)
    right += right > left  # a lone point is not filled
    left, right = _clipped(left + shift, right + shift, limit[0])
    return Spans(top, bottom, sums_of(right - left, height), left, right, np.cumsum(height) - height - top)


def _clipped(start: np.ndarray, end: np.ndarray, last: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
    start, end = (np.minimum(np.maximum(side, 0), last + 1).astype(np.int32, copy=False) for side in (start, end))
    return start, end
