"""Text to rows of numbers: at once for a clean file, else line by line."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.datasets.cells import DECIMAL_COMMA, BadLine, is_number, split_cells, to_number
from harness.datasets.headers import Columns, is_caption, is_comment, named_columns
from harness.errors import HarnessError
from harness.geometry.regions import Regions

MAX_FILE_BYTES = 256 * 2**20
MAX_LINE_LENGTH = 200_000
MAX_CELLS = 50_000_000
"""Rows times the numbers in the longest row."""

_NUMBER_BYTES = b"0123456789.-+eENnAa"
_BLANKS_TO_COMMAS = bytes.maketrans(b" \t", b",,")
Fits = Callable[[int], bool]


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise HarnessError(f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MB for a text file.")
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise HarnessError(f"{path} is missing.") from None
    except OSError as error:
        raise HarnessError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise HarnessError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


@dataclass(frozen=True)
class NumberFile:
    path: Path
    text: str
    rows: Regions
    """A blank line is a row with no numbers. Headers, titles and comments are no rows."""
    line_numbers: Sequence[int]
    has_named_columns: bool = False

    def refusal(self, row: int, cause: str) -> HarnessError:
        return _refusal(self.path, self.line_numbers[row], cause)


def read_numbers(path: Path, fits: Fits | None = None, columns: Columns | None = None) -> NumberFile:
    """`fits` says which counts of numbers make a row, which tells decimal commas from separators.

    Where it allows a box, a header that names the columns is obeyed; `columns` stands in for one.
    """
    text = read_text(path)
    rows = None if columns else _clean_rows(path, text)
    if rows is not None and (fits is None or len(rows) == 0 or fits(rows.counts.max())):
        return NumberFile(path, text, rows, range(1, len(rows) + 1))
    lines = dict(enumerate(text.removesuffix("\n").split("\n"), 1))
    by_line, columns = _loose_rows(path, lines, fits, columns)
    _check_cells(path, len(by_line) * max(map(len, by_line.values()), default=0))
    return NumberFile(path, text, Regions.of(by_line.values()), list(by_line), columns is not None)


def _refusal(path: Path, line: int, cause: str) -> HarnessError:
    return HarnessError(f"{path}, line {line}: {cause}.")


def _check_cells(path: Path, count: int) -> None:
    if count > MAX_CELLS:
        raise HarnessError(f"{path} is over the limit of {MAX_CELLS:,} cells.")


def _clean_rows(path: Path, text: str) -> Regions | None:
    """None unless the text is plain numbers with one separator between them."""
    if not text:
        return Regions.of([])
    data = text.encode() if text.endswith("\n") else text.encode() + b"\n"
    if b"," not in data:
        data = data.translate(_BLANKS_TO_COMMAS)
    if len(data) > MAX_LINE_LENGTH and (lengths := _line_lengths(data) - 1).max() > MAX_LINE_LENGTH:
        raise _refusal(path, int(lengths.argmax()) + 1, f"it is over the limit of {MAX_LINE_LENGTH:,} characters")
    separators = data.translate(None, _NUMBER_BYTES)
    if separators.translate(None, b",\n"):
        return None
    counts, joined = _line_lengths(separators), data[:-1].replace(b"\n", b",")
    if separators.startswith(b"\n") or b"\n\n" in separators:  # a line with no comma may be blank
        counts, joined = counts * (_line_lengths(data) > 1), b",".join(data.split())
    _check_cells(path, len(counts) * int(counts.max()))
    try:
        numbers = np.loadtxt([joined.decode()], delimiter=",", comments=None, ndmin=1) if joined else np.empty(0)
    except ValueError:
        return None
    return Regions.from_flat(numbers, counts)


def _line_lengths(data: bytes) -> np.ndarray:
    """With each line's end."""
    (ends,) = (np.frombuffer(data, np.uint8) == ord("\n")).nonzero()
    return ends - np.concatenate([[-1], ends[:-1]])


def _loose_rows(
    path: Path, lines: dict[int, str], fits: Fits | None, columns: Columns | None
) -> tuple[dict[int, list[float]], Columns | None]:
    number, rows = 0, {}
    try:
        first = next((number for number, line in lines.items() if split_cells(line) and not is_caption(line)), 0)
        captions = [number for number in range(1, first or len(lines) + 1) if is_caption(lines[number])]
        for number in captions if fits and fits(4) else ():
            columns = named_columns(lines[number], lines.get(first, "")) or columns
        last_caption = max(captions, default=0)
        data = {
            number: line.partition(" #")[0]
            for number, line in lines.items()
            if number > last_caption and not is_comment(line)
        }
        decimal_comma = fits is not None and _has_decimal_commas(path, data, columns.fits if columns else fits)
        cells = {number: split_cells(line, decimal_comma) for number, line in data.items()}
        # A sheet whose first columns are empty.
        margin = 0 if columns else min((_indent(row) for row in cells.values() if row), default=0)
        for number, row in cells.items():
            rows[number] = _by_columns(row, columns) if columns else [to_number(cell) for cell in row[margin:]]
    except BadLine as error:
        raise _refusal(path, number, str(error)) from None
    if columns and columns.frame is not None:
        _check_frame_order(path, {number: row[columns.frame :] for number, row in cells.items()})
    return rows, columns


def _indent(cells: list[str]) -> int:
    return next(place for place, cell in enumerate([*cells, "end"]) if cell)


def _by_columns(cells: list[str], columns: Columns) -> list[float]:
    if columns.fits(len(cells)):
        return columns.region(cells)
    if len(cells) <= 1 and not columns.places[0]:  # a blank line, or a code
        return [to_number(cell) for cell in cells]
    if not cells:
        return []
    hint = ". Write decimals with a point" if len(cells) > len(columns.names) else ". Write NaN where there is no value"
    raise BadLine(f"{len(cells)} cells do not match the columns {', '.join(columns.names)}{hint}")


def _check_frame_order(path: Path, rows: dict[int, list[str]]) -> None:
    """Each row starts at its frame column, which holds a number or an image's name."""
    previous = None
    for number, cells in rows.items():
        if digits := re.findall(r"\d+", re.sub(r"\.0+$", "", cells[0]) if cells else ""):
            frame = int(float(cells[0]) if is_number(cells[0]) else digits[-1])
            if previous is not None and frame != previous + 1:
                raise _refusal(path, number, f"frame {frame} follows frame {previous}. Give each frame a row, in order")
            previous = frame


def _has_decimal_commas(path: Path, lines: dict[int, str], fits: Fits) -> bool:
    """Whether commas between digits mark decimals, as they can where other separators part the cells."""
    doubtful = {number: line for number, line in lines.items() if DECIMAL_COMMA.search(line)}
    as_decimals = {number: split_cells(line, decimal_comma=True) for number, line in doubtful.items()}
    as_separators = {number: split_cells(line) for number, line in doubtful.items()}
    is_in_pairs = {number: len(as_separators[number]) == 2 * len(as_decimals[number]) for number in doubtful}
    if not all(fits(len(cells)) and all(cell.count(".") < 2 for cell in cells) for cells in as_decimals.values()):
        for number, cells in as_decimals.items():
            if len(cells) == 4 < len(as_separators[number]) and not is_in_pairs[number]:
                raise _refusal(path, number, "commas mark decimals here, but not throughout. Write 1234.5")
        _check_not_thousands(path, doubtful, r'"(-?\d+,\d+)"')
        return False
    _check_not_thousands(path, doubtful, r"\d+,\d+")
    for number, line in lines.items() if doubtful else ():
        if grouped := re.search(r"\b\d\.\d{3}\b", line):
            raise _refusal(path, number, f"among decimal commas, the point in {grouped[0]} may mark thousands")
    # Both readings may have a fitting count. But corners come in pairs, some y has two digits, and none starts with 0.
    could_be_corners = all(is_in_pairs[number] and fits(len(cells)) for number, cells in as_separators.items())
    text = "\n".join(doubtful.values())
    if could_be_corners and re.search(r",\d\d", text) and not re.search(r",0\d", text):
        cause = "these may be decimal commas or a polygon's corners. Write decimals with a point"
        raise _refusal(path, min(doubtful), cause)
    return True


def _check_not_thousands(path: Path, lines: dict[int, str], with_comma: str) -> None:
    found = [(number, cell) for number, line in lines.items() for cell in re.findall(with_comma, line)]
    if found and all(re.fullmatch(r"-?[1-9],\d{3}", cell) for _, cell in found):
        raise _refusal(
            path, found[0][0], f"the comma in {found[0][1]} may mark thousands or decimals. Remove it, or write a point"
        )
