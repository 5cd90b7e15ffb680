"""The one reader and writer of text files with a region, a code or a number on each line."""

from itertools import chain
from pathlib import Path

import numpy as np

from harness.errors import HarnessError
from harness.geometry.regions import Regions

_SEPARATORS_TO_SPACES = str.maketrans(",;\t", "   ")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise HarnessError(f"{path} is missing.") from None
    except UnicodeDecodeError:
        raise HarnessError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def read_rows(path: Path) -> Regions:
    """Every line's numbers, however many. A blank line is a row with none."""
    rows = [line.split() for line in read_text(path).translate(_SEPARATORS_TO_SPACES).splitlines()]
    try:
        numbers = np.array(list(chain.from_iterable(rows)), dtype=float)
    except ValueError as error:
        raise HarnessError(f"{path}: {error}") from None
    return Regions.from_flat(numbers, np.array([len(row) for row in rows], dtype=int))


def read_regions(path: Path) -> Regions:
    """A code, a box or a polygon for each line."""
    regions = read_rows(path)
    regions = regions[: np.flatnonzero(regions.counts).max(initial=-1) + 1]
    counts = regions.counts
    wrong = np.flatnonzero((counts != 1) & ((counts < 4) | (counts % 2 == 1)))
    if len(wrong):
        raise HarnessError(f"{path}, line {wrong[0] + 1}: {counts[wrong[0]]} numbers are neither a box nor a polygon.")
    return regions


def read_column(path: Path) -> np.ndarray:
    """One number for each line, NaN where it is blank."""
    return read_rows(path).numbers[:, 0]


def format_regions(regions: Regions) -> str:
    return "".join(",".join([f"{number:.10g}" for number in row]) + "\n" for row in regions.rows())


def format_column(numbers: np.ndarray) -> str:
    return "".join("\n" if number != number else f"{number:.8g}\n" for number in numbers.tolist())


def count_mismatch(path: Path, found: int, expected: int, of: str) -> HarnessError:
    return HarnessError(f"{path} has {found} rows, but {of} has {expected} frames.")
