"""One mask, kept as the spans of its rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from harness.geometry.shapes import Box


@dataclass(frozen=True, eq=False, repr=False)
class Mask:
    """`numpy.asarray(mask)` is H x W bool."""

    spans: np.ndarray
    """3 x K, in reading order: y, the first x, and the x after the last."""
    size: tuple[int, int] | None = None
    """The frame's width and height. Without it, the array ends with the last set pixel."""

    @classmethod
    def of(cls, pixels: Any, x: int | None = None, y: int | None = None) -> "Mask":
        """From an H x W array whose nonzero entries are the target, or from a patch with its top left at x, y."""
        array = np.asarray(pixels)
        if array.ndim != 2:
            raise ValueError(f"A mask is H x W, not {' x '.join(map(str, array.shape))}.")
        array = array if array.dtype == bool else array != 0
        (height, width), rows = array.shape, np.flatnonzero(array.any(axis=1))
        padded = np.zeros((len(rows), width + 2), bool)
        padded[:, 1:-1] = array[rows]
        row, column = np.divmod(np.flatnonzero(padded[:, 1:] != padded[:, :-1]), width + 1)
        size, x, y = (width, height) if x is None and y is None else None, x or 0, y or 0
        return cls(np.array([rows[row[::2]] + y, column[::2] + x, column[1::2] + x], np.int32), size)

    def in_frame(self, size: tuple[int, int]) -> "Mask":
        """Without the pixels that lie outside."""
        y, left, right = self.spans[0], self.spans[1].clip(0, size[0]), self.spans[2].clip(0, size[0])
        return replace(self, spans=np.array([y, left, right])[:, (y >= 0) & (y < size[1]) & (left < right)], size=size)

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        width, height = self.size or (self.spans[2].max(initial=0), self.spans[0].max(initial=-1) + 1)
        y, left, right = self.in_frame((width, height)).spans.astype(np.int64)
        edges = np.column_stack([y * width + left, y * width + right]).ravel()
        runs = np.diff(edges, prepend=0, append=width * height)
        return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width).astype(dtype or bool, copy=False)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mask) and np.array_equal(self.spans, other.spans)

    def __repr__(self) -> str:
        return f"Mask({self.area} pixels in {self.enclosing_box()})"

    @property
    def area(self) -> int:
        return int((self.spans[2] - self.spans[1]).sum())

    @property
    def is_valid(self) -> bool:
        return self.spans.size > 0

    @property
    def centre(self) -> tuple[float, float]:
        return self.enclosing_box().centre

    @property
    def points(self) -> tuple[tuple[float, float], ...]:
        return self.enclosing_box().points

    @property
    def numbers(self) -> tuple[float, ...]:
        return self.enclosing_box().numbers

    def enclosing_box(self) -> Box:
        if not self.is_valid:
            return Box(0.0, 0.0, 0.0, 0.0)
        top, bottom, left, right = map(float, (*self.spans[0, [0, -1]], self.spans[1].min(), self.spans[2].max()))
        return Box(left, top, right - left, bottom - top + 1)

    area_preserving_box = enclosing_box
