"""The lenient reader of text files that people bring, with a region, a code or a number on each line."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from harness.errors import HarnessError
from harness.files import read_text
from harness.formats.columns import column_of
from harness.formats.decimal_commas import split_decimals
from harness.formats.headers import Columns
from harness.formats.mask_text import split_masks
from harness.formats.number_files import NumberFile, read_numbers
from harness.geometry.number_rows import NumberRows
from harness.geometry.regions import Code, Regions

log = logging.getLogger(__name__)
MAX_COORDINATE = 1_000_000
_DECIMAL_COMMAS = "If the commas mark decimals, write those with a point"


class RegionFile(NamedTuple):
    regions: Regions
    written: NumberFile


def read_rows(path: Path) -> NumberRows:
    """Every line's numbers, however many. A blank line is a row with none."""
    return read_numbers(path).rows


def read_column(path: Path) -> np.ndarray:
    """One number for each line, NaN where it is blank."""
    file = read_numbers(path, lambda count: count <= 1)
    _refuse_any(file, file.rows.counts > 1, "there must be one number on each line")
    return column_of(file.rows)


def read_flags(path: Path) -> np.ndarray:
    """One number for each frame, down the file or along its one line."""
    file = read_numbers(path)
    rows = file.rows[: np.flatnonzero(file.rows.counts).max(initial=-1) + 1]
    if len(rows) == 1:
        return rows.numbers[0, : rows.counts[0]]
    _refuse_any(file, rows.counts == 0, "a blank line may or may not be a frame. Write 0, or remove it")
    _refuse_any(file, rows.counts > 1, "there must be one number on each line")
    return rows.numbers[:, 0]


def read_regions(path: str | Path, polygons: bool = True) -> Regions:
    """A code, a box, a polygon or a mask for each line."""
    return read_region_file(Path(path), polygons).regions


def read_truth(
    path: Path, polygons: bool = True, columns: Columns | None = None, expects_polygons: bool = False
) -> Regions:
    return read_truth_file(path, polygons, columns, expects_polygons).regions


def read_truth_file(
    path: Path, polygons: bool = True, columns: Columns | None = None, expects_polygons: bool = False
) -> RegionFile:
    """As `read_region_file`, and refuses what a tracker might answer but nobody annotates."""
    truth, file = read_region_file(path, polygons, columns, expects_polygons)
    if not len(truth):
        raise HarnessError(f"{path} has no rows.")
    too_far = (np.abs(file.rows.numbers) > MAX_COORDINATE).any(axis=1)
    _refuse_any(file, too_far, f"a coordinate is over the limit of {MAX_COORDINATE:,}")
    if truth.is_valid.any() and not truth.has_masks and np.nanmax(file.rows.numbers[truth.is_valid]) <= 1:
        raise file.refusal(0, "the coordinates are fractions of the frame. Give them in pixels")
    if not (expects_polygons or file.columns) and _has_other_columns(file.rows):
        raise file.refusal(0, "some columns seem to number the frames, or hold scores or flags. Name all in a header")
    if file.doubt:
        log.warning("%s: %s.", path, file.doubt)
    return RegionFile(truth, file)


def _has_other_columns(rows: NumberRows) -> bool:
    """Whether what would be read as polygons is rather boxes, with a frame number before or flags after."""
    count, first = rows.counts[0], rows.numbers[:, 0]
    if count <= 4 or (rows.counts != count).any():
        return False
    is_numbered = len(rows) > 2 and first[0] in (0, 1) and (np.diff(first) == 1).all()
    flags = np.count_nonzero(~(np.abs(rows.numbers[:, 4:]) > 1).any(axis=0))
    # A rotated box may keep to one edge of the frame, or leave it a pixel at a time.
    return bool(flags > 1 if count == 8 else flags or is_numbered)


def read_region_file(
    path: Path, polygons: bool = True, columns: Columns | None = None, expects_polygons: bool = False
) -> RegionFile:
    text, put_masks_back = split_masks(read_text(path), path)
    file = _read_outlines(path, text, polygons, columns, expects_polygons)
    regions = put_masks_back(Regions(file.rows), file.line_numbers)
    if regions.has_masks and regions.has_polygons:
        numbers = file.rows.numbers
        fills_patch = (file.rows.counts > 4) & (np.nansum(numbers[:, 4:], axis=1) == numbers[:, 2] * numbers[:, 3])
        _refuse_any(file, fills_patch & (file.rows.counts > 8), "this is a mask that has lost its `m`")
    return RegionFile(regions, file)


def _read_outlines(
    path: Path, text: str, polygons: bool, columns: Columns | None, expects_polygons: bool
) -> NumberFile:
    def fits(count: int) -> bool:
        return count in (1, 4) or (polygons and count > 4 and count % 2 == 0)

    file = read_numbers(path, fits, columns, text)
    if (file.rows.counts == 4).all():
        return file
    filled = np.flatnonzero(file.rows.counts)
    if len(filled) < len(file.rows):
        kept = slice(filled[0], filled[-1] + 1) if len(filled) else slice(0)
        file = replace(file, rows=file.rows[kept], line_numbers=file.line_numbers[kept])
    counts, first = file.rows.counts, file.rows.numbers[:, 0]
    _refuse_any(file, counts == 0, "a blank line may or may not be a frame. Remove it, or write NaN,NaN,NaN,NaN")
    if wrong := [count for count in np.flatnonzero(np.bincount(counts)).tolist() if not fits(count)]:
        row = int(np.isin(counts, wrong).argmax())
        hint = f". {_DECIMAL_COMMAS}; name any other columns in a header line" if counts[row] > 4 else ""
        raise file.refusal(row, f"{counts[row]} numbers are not a box{' or a polygon' * polygons}{hint}")
    if (counts == 1).any():
        is_known = np.isin(first, list(Code)) | np.isnan(first)
        _refuse_any(file, (counts == 1) & ~is_known, "one number is not a box, nor one of the codes 0, 1 and 2")
    if counts.max(initial=0) > 4 and not file.columns:
        # Only VOT's toolkits write the code 1.
        is_vot = bool(Regions(file.rows).has_code(Code.INITIALISED).any())
        doubtful = split_decimals(file.rows, file.written_rows, expects_polygons or is_vot)
        _refuse_any(file, doubtful, f"these may be a polygon's corners or decimals. {_DECIMAL_COMMAS}, else add .0")
    return file


def _refuse_any(file: NumberFile, is_wrong: np.ndarray, cause: str) -> None:
    if is_wrong.any():
        raise file.refusal(int(is_wrong.argmax()), cause)


def count_mismatch(path: Path, found: int, expected: int, of: str) -> HarnessError:
    return HarnessError(f"{path} has {found} rows, but {of} has {expected} frames.")
