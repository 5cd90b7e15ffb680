"""One region or code for each frame, held as arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from harness.geometry.mask import Mask
from harness.geometry.mask_rows import MaskRows
from harness.geometry.number_rows import NumberRows, narrowest
from harness.geometry.shapes import ABSENT, Region, region_from_numbers


class Code(IntEnum):
    """What VOT writes in place of a region."""

    SKIPPED = 0
    INITIALISED = 1
    FAILED = 2


@dataclass(frozen=True, eq=False)
class Regions:
    """A box, a polygon, a mask or a code for each frame. An absent target is a region that is not valid."""

    _rows: NumberRows
    """One number is a code, four a box, and six or more a polygon. A mask has its enclosing box here."""
    _masks: MaskRows | None = None

    @classmethod
    def of(cls, rows: Iterable[Any]) -> "Regions":
        """From codes, boxes, polygons, masks or plain rows of numbers."""
        rows = list(rows)
        if not (masks := [row for row in rows if type(row) is Mask]):
            return cls(NumberRows.of((row,) if isinstance(row, int) else getattr(row, "numbers", row) for row in rows))
        is_mask = np.array([type(row) is Mask for row in rows])
        return cls.of(ABSENT if type(row) is Mask else row for row in rows).with_masks(MaskRows.of(masks), is_mask)

    @classmethod
    def from_boxes(cls, boxes: Any) -> "Regions":
        numbers = np.asarray(boxes, dtype=float).reshape(-1, 4)
        return cls(NumberRows(numbers, np.full(len(numbers), 4)))

    @classmethod
    def joined(cls, parts: list["Regions"]) -> "Regions":
        masks = MaskRows.joined([part.masks for part in parts]) if any(part.has_masks for part in parts) else None
        return cls(NumberRows.joined([part._rows for part in parts]), masks)

    def with_masks(self, masks: MaskRows, rows: np.ndarray) -> "Regions":
        """The masks take the place of the boxes in the `rows` that are true."""
        numbers = self._numbers.copy()
        numbers[rows, :4] = masks.boxes
        return Regions(NumberRows(numbers, self._counts), masks.spread(rows))

    def with_boxes(self, boxes: np.ndarray) -> "Regions":
        """Each box is replaced by that row of `boxes`. Other rows stay as they are."""
        numbers = self._numbers.copy()
        numbers[self.is_box, :4] = boxes[self.is_box]
        return Regions(NumberRows(numbers, self._counts), self._masks)

    def with_first(self, first: "Regions") -> "Regions":
        """A copy whose first row is the first row of `first`."""
        if self._masks or first._masks or first._numbers.shape[1] != self._numbers.shape[1]:
            return Regions.joined([first[:1], self[1:]])
        numbers, counts = self._numbers.copy(order="F"), self._counts.copy()
        numbers[0], counts[0] = first._numbers[0], first._counts[0]
        return Regions(NumberRows(numbers, counts))

    def without_pixels(self) -> "Regions":
        """Of each mask, only what takes no room: its box, and whether it is empty."""
        if not self._masks:
            return self
        return Regions(NumberRows(narrowest(self._numbers), narrowest(self._counts)), self._masks.without_spans())

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, rows: Any) -> "Regions":
        """The rows that a slice, an array of flags or an array of indices picks."""
        return Regions(self._rows[rows], self._masks and self._masks[rows])

    def region(self, row: int) -> Region:
        if self._masks and self._masks.is_mask[row]:
            return self._masks.mask(row)
        return region_from_numbers(self._numbers[row, : self._counts[row]].tolist())

    def as_rows(self) -> NumberRows:
        """The numbers that a text file has for each row. For a mask, those of its enclosing box."""
        return self._rows

    def rows(self) -> list[list[float]]:
        return self._rows.tolist()

    @property
    def _numbers(self) -> np.ndarray:
        return self._rows.numbers

    @property
    def _counts(self) -> np.ndarray:
        return self._rows.counts

    @property
    def masks(self) -> MaskRows:
        return self._masks or MaskRows.none(len(self))

    @property
    def outlines(self) -> "Regions":
        """Each mask is replaced by its enclosing box."""
        return Regions(self._rows) if self._masks else self

    def has_code(self, code: Code) -> np.ndarray:
        return self.is_code & (self._numbers[:, 0] == int(code))  # numpy is slow with an enum

    @property
    def is_code(self) -> np.ndarray:
        return self._counts == 1

    @property
    def is_box(self) -> np.ndarray:
        return (self._counts == 4) & ~self._masks.is_mask if self._masks else self._counts == 4

    @property
    def is_mask(self) -> np.ndarray:
        return self._masks.is_mask if self._masks else np.zeros(len(self), bool)

    @property
    def has_masks(self) -> bool:
        return bool(self._masks and self._masks.is_mask.any())

    @property
    def has_polygons(self) -> bool:
        return self._numbers.shape[1] > 4 and bool((self._counts > 4).any())

    @cached_property
    def corners(self) -> np.ndarray:
        """N x K x 2. Shorter polygons repeat their last corner; a code's corners are NaN."""
        if self._numbers.shape[1] == 8 and ((self._counts == 8) | self.is_code).all():
            return np.where(self.is_code[:, None], np.nan, self._numbers).reshape(-1, 4, 2)
        x, y, w, h = self._numbers[:, :4].T
        with np.errstate(invalid="ignore", over="ignore"):
            of_boxes = np.stack([x, y, x + w, y, x + w, y + h, x, y + h], axis=1).reshape(-1, 4, 2)
        if not self.has_polygons:
            return of_boxes
        points = self._numbers.reshape(len(self), -1, 2)
        order = np.arange(max(points.shape[1], 4))
        last = np.maximum(self._counts // 2 - 1, 0)
        of_polygons = np.take_along_axis(points, np.minimum(order, last[:, None])[..., None], axis=1)
        return np.where((self._counts > 4)[:, None, None], of_polygons, of_boxes[:, np.minimum(order, 3)])

    @cached_property
    def boxes(self) -> np.ndarray:
        """N x 4: each box as it is, and the enclosing box of each polygon or mask."""
        if not self.has_polygons:
            return np.asfortranarray(self._numbers[:, :4])  # numpy is slow along a short last axis
        low, high = self.corners.min(axis=1), self.corners.max(axis=1)
        with np.errstate(invalid="ignore", over="ignore"):
            return np.where((self._counts == 4)[:, None], self._numbers[:, :4], np.hstack([low, high - low]))

    @cached_property
    def centres(self) -> np.ndarray:
        """N x 2: a box's middle, a polygon's mean vertex."""
        with np.errstate(invalid="ignore", over="ignore"):
            middles = self.boxes[:, :2] + self.boxes[:, 2:] / 2
            if not self.has_polygons:
                return middles
            real = np.arange(self.corners.shape[1]) < self._counts[:, None] // 2
            means = (self.corners * real[..., None]).sum(axis=1) / (self._counts[:, None] / 2)
        return np.where((self._counts == 4)[:, None], middles, means)

    @cached_property
    def is_finite(self) -> np.ndarray:
        """A box or a polygon, whatever its size, with no NaN or infinity."""
        return (np.isfinite(self._numbers) @ np.ones(self._numbers.shape[1]) == self._counts) & (self._counts >= 4)

    @cached_property
    def is_valid(self) -> np.ndarray:
        """Finite, and with a width and a height."""
        columns = np.ascontiguousarray(self.boxes.T)
        return np.isfinite(columns).all(axis=0) & (columns[2] > 0) & (columns[3] > 0)

    def to_bytes(self) -> bytes:
        """Equal for equal regions."""
        numbers = np.nan_to_num(self._numbers[:, : self._counts.max(initial=0)]).tobytes()
        return numbers + self.masks.checksums().tobytes() if self.has_masks else numbers

    def same_as(self, other: "Regions") -> bool:
        """Masks whose pixels were let go are the same only as themselves."""
        if self is other or self._masks or other._masks:
            return self is other
        return (self._numbers.tobytes(), self._counts.tobytes()) == (other._numbers.tobytes(), other._counts.tobytes())

    def matches(self, other: "Regions") -> np.ndarray:
        """For each row, whether it is the same as the other's, but for the rounding of a text file."""
        if self.same_as(other):
            return np.ones(len(self), bool)
        width = min(self._numbers.shape[1], other._numbers.shape[1])
        are_close = np.isclose(self._numbers[:, :width], other._numbers[:, :width], rtol=1e-9, equal_nan=True)
        are_alike = (self._counts == other._counts) & are_close.all(axis=1)
        return are_alike & self.masks.has_pixels_of(other.masks) if self._masks or other._masks else are_alike

    def shifted(self, offset: float) -> "Regions":
        """Moved by `offset` along both axes, which converts between pixel bases. A mask's pixels count from 0."""
        if not offset:
            return self
        if self._numbers.shape[1] == 4 and self.is_box.all():
            return Regions(NumberRows(np.add(self._numbers, [offset, offset, 0, 0], order="F"), self._counts))
        coordinates = np.where(self.is_code | self.is_mask, 0, np.where(self.is_box, 2, self._counts))
        moved = np.arange(self._numbers.shape[1]) < coordinates[:, None]
        return Regions(NumberRows(self._numbers + offset * moved, self._counts), self._masks)
