"""One region or code for each frame, held as arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from harness.geometry.shapes import Region, region_from_numbers


class Code(IntEnum):
    """What VOT writes in place of a region."""

    SKIPPED = 0
    INITIALISED = 1
    FAILED = 2


@dataclass(frozen=True, eq=False)
class Regions:
    numbers: np.ndarray
    """N x 4 or wider, each row padded with NaN."""
    counts: np.ndarray
    """How many numbers each row holds: 1 is a code, 4 a box, 6 or more a polygon."""

    @classmethod
    def from_flat(cls, numbers: np.ndarray, counts: np.ndarray) -> "Regions":
        shape = len(counts), counts.max(initial=4)
        if numbers.size == shape[0] * shape[1]:
            return cls(numbers.reshape(shape), counts)
        padded = np.full(shape, np.nan)
        padded[np.arange(shape[1]) < counts[:, None]] = numbers
        return cls(padded, counts)

    @classmethod
    def of(cls, rows: Iterable[Any]) -> "Regions":
        """From codes, boxes, polygons or plain rows of numbers."""
        flat = [(row,) if isinstance(row, int) else getattr(row, "numbers", row) for row in rows]
        counts = np.array([len(row) for row in flat], dtype=int)
        return cls.from_flat(np.fromiter(chain.from_iterable(flat), float), counts)

    @classmethod
    def from_boxes(cls, boxes: Any) -> "Regions":
        numbers = np.asarray(boxes, dtype=float).reshape(-1, 4)
        return cls(numbers, np.full(len(numbers), 4))

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, rows: Any) -> "Regions":
        """The rows that a slice, a mask or an array of indices picks."""
        return Regions(self.numbers[rows], self.counts[rows])

    def region(self, row: int) -> Region:
        return region_from_numbers(self.numbers[row, : self.counts[row]].tolist())

    def rows(self) -> list[list[float]]:
        rows = self.numbers.tolist()
        for short in np.flatnonzero(self.counts < self.numbers.shape[1]).tolist():
            del rows[short][self.counts[short] :]
        return rows

    def has_code(self, code: Code) -> np.ndarray:
        return self.is_code & (self.numbers[:, 0] == int(code))  # numpy is slow with an enum

    @property
    def is_code(self) -> np.ndarray:
        return self.counts == 1

    @property
    def is_box(self) -> np.ndarray:
        return self.counts == 4

    @property
    def has_polygons(self) -> bool:
        return self.numbers.shape[1] > 4 and bool((self.counts > 4).any())

    @cached_property
    def corners(self) -> np.ndarray:
        """N x K x 2. Shorter polygons repeat their last corner; a code's corners are NaN."""
        if self.numbers.shape[1] == 8 and ((self.counts == 8) | self.is_code).all():
            return np.where(self.is_code[:, None], np.nan, self.numbers).reshape(-1, 4, 2)
        x, y, w, h = self.numbers[:, :4].T
        with np.errstate(invalid="ignore", over="ignore"):
            of_boxes = np.stack([x, y, x + w, y, x + w, y + h, x, y + h], axis=1).reshape(-1, 4, 2)
        if not self.has_polygons:
            return of_boxes
        points = self.numbers.reshape(len(self), -1, 2)
        order = np.arange(max(points.shape[1], 4))
        last = np.maximum(self.counts // 2 - 1, 0)
        of_polygons = np.take_along_axis(points, np.minimum(order, last[:, None])[..., None], axis=1)
        return np.where((self.counts > 4)[:, None, None], of_polygons, of_boxes[:, np.minimum(order, 3)])

    @cached_property
    def boxes(self) -> np.ndarray:
        """N x 4: each box as it is, and each polygon's enclosing box."""
        if not self.has_polygons:
            return np.asfortranarray(self.numbers[:, :4])  # numpy is slow along a short last axis
        low, high = self.corners.min(axis=1), self.corners.max(axis=1)
        with np.errstate(invalid="ignore", over="ignore"):
            return np.where(self.is_box[:, None], self.numbers[:, :4], np.hstack([low, high - low]))

    @cached_property
    def centres(self) -> np.ndarray:
        """N x 2: a box's middle, a polygon's mean vertex."""
        with np.errstate(invalid="ignore", over="ignore"):
            middles = self.boxes[:, :2] + self.boxes[:, 2:] / 2
            if not self.has_polygons:
                return middles
            real = np.arange(self.corners.shape[1]) < self.counts[:, None] // 2
            means = (self.corners * real[..., None]).sum(axis=1) / (self.counts[:, None] / 2)
        return np.where(self.is_box[:, None], middles, means)

    @cached_property
    def is_finite(self) -> np.ndarray:
        """A box or a polygon, whatever its size, with no NaN or infinity."""
        return (np.isfinite(self.numbers) @ np.ones(self.numbers.shape[1]) == self.counts) & (self.counts >= 4)

    @cached_property
    def is_valid(self) -> np.ndarray:
        """Finite, and with a width and a height."""
        columns = np.ascontiguousarray(self.boxes.T)
        return np.isfinite(columns).all(axis=0) & (columns[2] > 0) & (columns[3] > 0)

    def same_as(self, other: "Regions") -> bool:
        return self is other or (self.numbers.tobytes(), self.counts.tobytes()) == (
            other.numbers.tobytes(),
            other.counts.tobytes(),
        )

    def matches(self, other: "Regions") -> np.ndarray:
        """For each row, whether it is the same as the other's, but for the rounding of a text file."""
        if self.same_as(other):
            return np.ones(len(self), bool)
        width = min(self.numbers.shape[1], other.numbers.shape[1])
        are_close = np.isclose(self.numbers[:, :width], other.numbers[:, :width], rtol=1e-9, equal_nan=True)
        return (self.counts == other.counts) & are_close.all(axis=1)

    def shifted(self, offset: float) -> "Regions":
        """Moved by `offset` along both axes, which converts between pixel bases."""
        if not offset:
            return self
        if self.numbers.shape[1] == 4 and self.is_box.all():
            return Regions(np.add(self.numbers, [offset, offset, 0, 0], order="F"), self.counts)
        coordinates = np.where(self.is_code, 0, np.where(self.is_box, 2, self.counts))
        moved = np.arange(self.numbers.shape[1]) < coordinates[:, None]
        return Regions(self.numbers + offset * moved, self.counts)

    def with_first(self, first: "Regions") -> "Regions":
        """A copy whose first row is the first row of `first`."""
        width = first.counts[0]
        numbers = np.full((len(self), max(width, self.numbers.shape[1])), np.nan, order="F")
        numbers[1:, : self.numbers.shape[1]] = self.numbers[1:]
        numbers[0, :width] = first.numbers[0, :width]
        return Regions(numbers, np.concatenate([[width], self.counts[1:]]))
