"""Text to rows of numbers: at once for a clean file, else line by line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.errors import HarnessError
from harness.files import read_text
from harness.formats.cells import BadLine, Fits, is_number, line_refusal, split_cells, to_number
from harness.formats.decimal_commas import has_decimal_commas
from harness.formats.frame_names import capture_times
from harness.formats.headers import Columns, is_caption, is_comment, later_header, speaks_of_other_form
from harness.formats.strict import check_cells, plain_rows
from harness.geometry.number_rows import NumberRows


@dataclass(frozen=True)
class NumberFile:
    path: Path
    text: str
    rows: NumberRows
    """A blank line is a row with no numbers. Headers, titles and comments are no rows."""
    line_numbers: Sequence[int]
    columns: Columns | None = None
    """As a header named them."""

    def written_rows(self) -> list[str]:
        lines = self.text.split("\n")
        return [lines[number - 1] for number in self.line_numbers]

    @property
    def doubt(self) -> str | None:
        """Prose decides nothing, but its writer may have meant it to."""
        above = 0 if self.columns or not self.line_numbers or (self.rows.counts > 4).any() else self.line_numbers[0] - 1
        if not (above and any(map(speaks_of_other_form, self.text.split("\n", above)[:above]))):
            return None
        return (
            "The text above the boxes is no header, so they are read as x,y,w,h. "
            "To choose, add a line of its own: x,y,w,h or x1,y1,x2,y2 or cx,cy,w,h"
        )

    def refusal(self, row: int, cause: str) -> HarnessError:
        return line_refusal(self.path, self.line_numbers[row], cause)


def read_numbers(
    path: Path, fits: Fits | None = None, columns: Columns | None = None, text: str | None = None
) -> NumberFile:
    """`fits` says which counts of numbers make a row, which tells decimal commas from separators.

    Where it allows a box, a header that names the columns is obeyed; `columns` stands in for one.
    """
    text = read_text(path) if text is None else text
    rows = None if columns else plain_rows(path, text)
    if rows is not None and (fits is None or len(rows) == 0 or fits(rows.counts.max())):
        return NumberFile(path, text, rows, range(1, len(rows) + 1))
    lines = dict(enumerate(text.removesuffix("\n").split("\n"), 1))
    by_line, columns = _loose_rows(path, lines, fits, columns)
    check_cells(path, len(by_line) * max(map(len, by_line.values()), default=0))
    return NumberFile(path, text, NumberRows.of(by_line.values()), list(by_line), columns)


def _loose_rows(
    path: Path, lines: dict[int, str], fits: Fits | None, columns: Columns | None
) -> tuple[dict[int, list[float]], Columns | None]:
    number, rows, header = 0, {}, None
    try:
        first = next((number for number, line in lines.items() if split_cells(line) and not is_caption(line)), 0)
        captions = [number for number in range(1, first or len(lines) + 1) if is_caption(lines[number])]
        for number in captions if fits and fits(4) else ():
            header = later_header(header, lines[number], lines.get(first, ""))
        columns = header or columns
        last_caption = max(captions, default=0)
        data = {
            number: line.partition(" #")[0]
            for number, line in lines.items()
            if number > last_caption and not is_comment(line)
        }
        decimal_comma = fits is not None and has_decimal_commas(path, data, columns.fits if columns else fits)
        cells = {number: split_cells(line, decimal_comma) for number, line in data.items()}
        # A sheet whose first columns are empty.
        margin = 0 if columns else min((_indent(row) for row in cells.values() if row), default=0)
        for number, row in cells.items():
            rows[number] = _by_columns(row, columns) if columns else [to_number(cell) for cell in row[margin:]]
    except BadLine as error:
        raise line_refusal(path, number, str(error)) from None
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
    names = [cells[0] for cells in rows.values() if cells and not is_number(cells[0])]
    if (times := capture_times(names)) and times == sorted(set(times)):
        return
    previous = None
    for number, cells in rows.items():
        if digits := re.findall(r"\d+", re.sub(r"\.0+$", "", cells[0]) if cells else ""):
            frame = int(float(cells[0]) if is_number(cells[0]) else digits[-1])
            if previous is not None and frame != previous + 1:
                raise line_refusal(
                    path, number, f"frame {frame} follows frame {previous}. Give each frame a row, in order"
                )
            previous = frame
