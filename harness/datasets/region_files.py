"""The one reader and writer of text files with a region, a code or a number on each line."""

import re
from pathlib import Path

import numpy as np

from harness.datasets.headers import Columns
from harness.datasets.number_files import NumberFile, read_numbers, read_text
from harness.errors import HarnessError
from harness.geometry.regions import Code, Regions

__all__ = [
    "count_mismatch", "format_column", "format_regions", "read_column", "read_flags", "read_regions", "read_rows",
    "read_text", "read_truth",
]  # fmt: skip

MAX_COORDINATE = 1_000_000
_DECIMAL_COMMAS = "If the commas mark decimals, write those with a point"


def read_rows(path: Path) -> Regions:
    """Every line's numbers, however many. A blank line is a row with none."""
    return read_numbers(path).rows


def read_column(path: Path) -> np.ndarray:
    """One number for each line, NaN where it is blank."""
    file = read_numbers(path, lambda count: count <= 1)
    _refuse_any(file, file.rows.counts > 1, "there must be one number on each line")
    return file.rows.numbers[:, 0]


def read_flags(path: Path) -> np.ndarray:
    """One number for each frame, down the file or along its one line."""
    file = read_numbers(path)
    rows = file.rows[: np.flatnonzero(file.rows.counts).max(initial=-1) + 1]
    if len(rows) == 1:
        return rows.numbers[0, : rows.counts[0]]
    _refuse_any(file, rows.counts == 0, "a blank line may or may not be a frame. Write 0, or remove it")
    _refuse_any(file, rows.counts > 1, "there must be one number on each line")
    return rows.numbers[:, 0]


def read_regions(path: Path, polygons: bool = True) -> Regions:
    """A code, a box or a polygon for each line."""
    return _region_file(path, polygons).rows


def read_truth(path: Path, polygons: bool = True, columns: Columns | None = None) -> Regions:
    """As `read_regions`, and refuses what a tracker might answer but nobody annotates."""
    file = _region_file(path, polygons, columns)
    truth = file.rows
    if not len(truth):
        raise HarnessError(f"{path} has no rows.")
    too_far = (np.abs(truth.numbers) > MAX_COORDINATE).any(axis=1)
    _refuse_any(file, too_far, f"a coordinate is over the limit of {MAX_COORDINATE:,}")
    if truth.is_valid.any() and np.nanmax(truth.numbers[truth.is_valid]) <= 1:
        raise file.refusal(0, "the coordinates are fractions of the frame. Give them in pixels")
    first = truth.numbers[:, 0]
    if len(truth) > 2 and first[0] in (0, 1) and (np.diff(first) == 1).all() and truth.counts[0] not in (4, 8):
        raise file.refusal(0, "the first column seems to number the frames. Name the columns in a header line")
    return truth


def _region_file(path: Path, polygons: bool, columns: Columns | None = None) -> NumberFile:
    def fits(count: int) -> bool:
        return count in (1, 4) or (polygons and count > 4 and count % 2 == 0)

    file = read_numbers(path, fits, columns)
    filled = np.flatnonzero(file.rows.counts)
    if len(filled) < len(file.rows):
        kept = slice(filled[0], filled[-1] + 1) if len(filled) else slice(0)
        file = NumberFile(path, file.text, file.rows[kept], file.line_numbers[kept])
    counts, first = file.rows.counts, file.rows.numbers[:, 0]
    _refuse_any(file, counts == 0, "a blank line may or may not be a frame. Remove it, or write NaN,NaN,NaN,NaN")
    if wrong := [count for count in np.flatnonzero(np.bincount(counts)).tolist() if not fits(count)]:
        row = int(np.isin(counts, wrong).argmax())
        hint = f". {_DECIMAL_COMMAS}; name any other columns in a header line" if counts[row] > 4 else ""
        raise file.refusal(row, f"{counts[row]} numbers are not a box{' or a polygon' * polygons}{hint}")
    is_code = (first == Code.SKIPPED) | (first == Code.INITIALISED) | (first == Code.FAILED) | np.isnan(first)
    _refuse_any(file, (counts == 1) & ~is_code, "one number is not a box, nor one of the codes 0, 1 and 2")
    if counts.max(initial=0) > 4:
        _refuse_any(file, _split_decimals(file), f"this may be a polygon, or a box. {_DECIMAL_COMMAS}, else add .0")
    return file


def _split_decimals(file: NumberFile) -> np.ndarray:
    """The rows that are more likely boxes with decimal commas than polygons, if most polygons are."""
    rows = file.rows
    is_polygon = (rows.counts == 6) | (rows.counts == 8)
    numbers = rows.numbers[:, :8]
    doubtful = is_polygon & ~(numbers > np.floor(numbers)).any(axis=1)
    for test in (_is_no_rotated_box, _has_only_commas):
        if 2 * doubtful.sum() > is_polygon.sum():
            doubtful &= test(file)
    return doubtful & (2 * doubtful.sum() > is_polygon.sum())


def _has_only_commas(file: NumberFile) -> np.ndarray:
    lines = file.text.split("\n")
    written = (lines[number - 1] for number in file.line_numbers)
    return np.array(["," in line and not re.search("[.nN]", line) and line.strip("0, ") != "" for line in written])


def _is_no_rotated_box(file: NumberFile) -> np.ndarray:
    """A rotated box has diagonals that are alike and halve each other, and y values that are not all one digit."""
    x, y = file.rows.numbers[:, 0:8:2].T, file.rows.numbers[:, 1:8:2].T
    if len(y) < 4:
        return np.ones(len(file.rows), bool)
    with np.errstate(invalid="ignore", over="ignore"):
        one, other = np.hypot(x[2:] - x[:2], y[2:] - y[:2])
        apart = np.hypot(x[0] + x[2] - x[1] - x[3], y[0] + y[2] - y[1] - y[3]) / 2
        slack = np.maximum(one, other) / 8 + 2
        return ~((apart < slack) & (abs(one - other) < slack) & (y > 9).any(axis=0))


def _refuse_any(file: NumberFile, is_wrong: np.ndarray, cause: str) -> None:
    if is_wrong.any():
        raise file.refusal(int(is_wrong.argmax()), cause)


def format_regions(regions: Regions) -> str:
    return "".join(map(_format_row, regions.rows()))


def _format_row(row: list[float]) -> str:
    line = ",".join([f"{number:.10g}" for number in row])
    # Without any point, a polygon could be a box with decimal commas.
    return f"{line}.0\n" if len(row) > 4 and line.replace(",", "").replace("-", "").isdigit() else f"{line}\n"


def format_column(numbers: np.ndarray) -> str:
    return "".join("\n" if number != number else f"{number:.8g}\n" for number in numbers.tolist())


def count_mismatch(path: Path, found: int, expected: int, of: str) -> HarnessError:
    return HarnessError(f"{path} has {found} rows, but {of} has {expected} frames.")
