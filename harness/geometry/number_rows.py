"""Rows of numbers that differ in length."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class NumberRows:
    numbers: np.ndarray
    """N x 4 or wider, each row padded with NaN."""
    counts: np.ndarray
    """How many numbers each row holds."""

    @classmethod
    def from_flat(cls, numbers: np.ndarray, counts: np.ndarray) -> "NumberRows":
        shape = len(counts), counts.max(initial=4)
        if numbers.size == shape[0] * shape[1]:
            return cls(numbers.reshape(shape), counts)
        padded = np.full(shape, np.nan)
        padded[np.arange(shape[1]) < counts[:, None]] = numbers
        return cls(padded, counts)

    @classmethod
    def of(cls, rows: Iterable[Sequence[float]]) -> "NumberRows":
        rows = list(rows)
        return cls.from_flat(np.fromiter(chain.from_iterable(rows), float), np.array(list(map(len, rows)), int))

    @classmethod
    def joined(cls, parts: list["NumberRows"]) -> "NumberRows":
        counts, end = np.concatenate([part.counts for part in parts]), 0
        numbers = np.full((len(counts), max(part.numbers.shape[1] for part in parts)), np.nan, order="F")
        for part in parts:
            numbers[end : (end := end + len(part)), : part.numbers.shape[1]] = part.numbers
        return cls(numbers, counts)

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, rows: Any) -> "NumberRows":
        return NumberRows(self.numbers[rows], self.counts[rows])

    def tolist(self) -> list[list[float]]:
        rows = self.numbers.tolist()
        for short in np.flatnonzero(self.counts < self.numbers.shape[1]).tolist():
            del rows[short][self.counts[short] :]
        return rows


def narrowest(values: np.ndarray) -> np.ndarray:
    """The same values in the smallest type of their kind that holds them all."""
    with np.errstate(over="ignore"):
        for kind in {"i": (np.int8, np.int16), "f": (np.float32,)}.get(values.dtype.kind, ()):
            if np.array_equal(narrow := values.astype(kind, order="F"), values, equal_nan=True):
                return narrow
    return values
