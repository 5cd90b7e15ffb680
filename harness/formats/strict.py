"""The text that the harness writes, and its reader, which takes nothing else."""

import re
from pathlib import Path

import numpy as np

from harness.errors import HarnessError, SequenceFault
from harness.formats.cells import line_refusal
from harness.formats.columns import column_of
from harness.formats.mask_text import mask_lines, split_masks
from harness.geometry.number_rows import NumberRows
from harness.geometry.regions import Code, Regions

MAX_LINE_LENGTH = 200_000
MAX_CELLS = 50_000_000
"""Rows times the numbers in the longest row."""

_REMEDY = "Delete the folder, and run again."
_NUMBER_BYTES = b"0123456789.-+eENnAaif"
_BLANKS_TO_COMMAS = bytes.maketrans(b" \t", b",,")
_WHOLE_POLYGON = re.compile(r"^(?:-?\d+,){4,}-?\d+$", re.MULTILINE)


def format_regions(regions: Regions) -> str:
    text = _format_rows(regions.as_rows())
    if not regions.has_masks:
        return text
    lines, is_mask = text.split("\n"), regions.is_mask
    for row, line in zip(np.flatnonzero(is_mask).tolist(), mask_lines(regions.masks[is_mask]), strict=True):
        lines[row] = line
    return "\n".join(lines)


def _format_rows(rows: NumberRows) -> str:
    width = int(rows.counts.max(initial=0))
    lines = [",".join(["%.10g"] * count) + "\n" for count in range(width + 1)]
    numbers = rows.numbers[np.arange(rows.numbers.shape[1]) < rows.counts[:, None]]
    text = "".join([lines[count] for count in rows.counts.tolist()]) % tuple(numbers.tolist())
    # Without any point, a polygon could be a box with decimal commas.
    return _WHOLE_POLYGON.sub(r"\g<0>.0", text) if width > 4 else text


def parse_regions(text: str, path: Path) -> Regions:
    try:
        text, put_masks_back = split_masks(text, path)
    except SequenceFault as fault:
        raise SequenceFault(f"{fault} {_REMEDY}") from None
    rows = _rows(text, path)
    counts = rows.counts
    is_code = (counts == 1) & np.isin(rows.numbers[:, 0], list(Code)) if (counts != 4).any() else False
    if not (is_right := is_code | ((counts >= 4) & (counts % 2 == 0))).all():
        raise _damaged(path, int(is_right.argmin()))
    return put_masks_back(Regions(rows), np.arange(len(rows)) + 1)


def parse_column(text: str, path: Path) -> np.ndarray:
    """NaN for a blank line."""
    rows = _rows(text, path)
    if (rows.counts > 1).any():
        raise _damaged(path, int(rows.counts.argmax()))
    return column_of(rows)


def _rows(text: str, path: Path) -> NumberRows:
    if (rows := plain_rows(path, text)) is not None:
        return rows
    lines = text.split("\n")
    raise _damaged(path, next((row for row, line in enumerate(lines) if plain_rows(path, line) is None), 0))


def _damaged(path: Path, row: int) -> HarnessError:
    return SequenceFault(f"{path}, line {row + 1}: the harness did not write this. {_REMEDY}")


def check_cells(path: Path, count: int) -> None:
    if count > MAX_CELLS:
        raise HarnessError(f"{path} is over the limit of {MAX_CELLS:,} cells.")


def plain_rows(path: Path, text: str) -> NumberRows | None:
    """None unless the text is plain numbers with one separator between them."""
    if not text:
        return NumberRows.of([])
    data = text.encode() if text.endswith("\n") else text.encode() + b"\n"
    if b"," not in data:
        data = data.translate(_BLANKS_TO_COMMAS)
    if len(data) > MAX_LINE_LENGTH and (lengths := _line_lengths(data) - 1).max() > MAX_LINE_LENGTH:
        raise line_refusal(path, int(lengths.argmax()) + 1, f"it is over the limit of {MAX_LINE_LENGTH:,} characters")
    separators = data.translate(None, _NUMBER_BYTES)
    if separators.translate(None, b",\n"):
        return None
    counts, joined = _line_lengths(separators), data[:-1].replace(b"\n", b",")
    if separators.startswith(b"\n") or b"\n\n" in separators:  # a line with no comma may be blank
        counts, joined = counts * (_line_lengths(data) > 1), b",".join(data.split())
    check_cells(path, len(counts) * int(counts.max()))
    try:
        numbers = np.loadtxt([joined.decode()], delimiter=",", comments=None, ndmin=1) if joined else np.empty(0)
    except ValueError:
        return None
    return NumberRows.from_flat(numbers, counts)


def _line_lengths(data: bytes) -> np.ndarray:
    """With each line's end."""
    (ends,) = (np.frombuffer(data, np.uint8) == ord("\n")).nonzero()
    return ends - np.concatenate([[-1], ends[:-1]])
