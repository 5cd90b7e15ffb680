"""Tells commas that mark decimals from commas that part a row's numbers."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from harness.formats.cells import DECIMAL_COMMA, Fits, line_refusal, split_cells
from harness.geometry.number_rows import NumberRows
from harness.geometry.regions import Regions

_SPLIT_COUNTS = (6, 8, 16)
"""What a box or a rotated box with decimal commas most often comes to, of the counts that make a polygon."""


def has_decimal_commas(path: Path, lines: dict[int, str], fits: Fits) -> bool:
    """Whether commas between digits mark decimals, as they can where other separators part the cells."""
    doubtful = {number: line for number, line in lines.items() if DECIMAL_COMMA.search(line)}
    as_decimals = {number: split_cells(line, decimal_comma=True) for number, line in doubtful.items()}
    as_separators = {number: split_cells(line) for number, line in doubtful.items()}
    is_in_pairs = {number: len(as_separators[number]) == 2 * len(as_decimals[number]) for number in doubtful}
    if not all(fits(len(cells)) and all(cell.count(".") < 2 for cell in cells) for cells in as_decimals.values()):
        for number, cells in as_decimals.items():
            is_list = not re.search(r'[;\s"]', doubtful[number].strip())  # commas alone, as in 1,9,8,7,cat,-1,-1
            if len(cells) == 4 < len(as_separators[number]) and not (is_in_pairs[number] or is_list):
                raise line_refusal(path, number, "commas mark decimals here, but not throughout. Write 1234.5")
        _check_not_thousands(path, doubtful, r'"(-?\d+,\d+)"')
        return False
    _check_not_thousands(path, doubtful, r"\d+,\d+")
    for number, line in lines.items() if doubtful else ():
        if grouped := re.search(r"\b\d\.\d{3}\b", line):
            raise line_refusal(path, number, f"among decimal commas, the point in {grouped[0]} may mark thousands")
    # Both readings may have a fitting count. But corners come in pairs, some y has two digits, and none starts with 0.
    could_be_corners = all(is_in_pairs[number] and fits(len(cells)) for number, cells in as_separators.items())
    text = "\n".join(doubtful.values())
    if could_be_corners and re.search(r",\d\d", text) and not re.search(r",0\d", text):
        cause = "these may be decimal commas or a polygon's corners. Write decimals with a point"
        raise line_refusal(path, min(doubtful), cause)
    return True


def _check_not_thousands(path: Path, lines: dict[int, str], with_comma: str) -> None:
    found = [(number, cell) for number, line in lines.items() for cell in re.findall(with_comma, line)]
    if found and all(re.fullmatch(r"-?[1-9],\d{3}", cell) for _, cell in found):
        raise line_refusal(
            path, found[0][0], f"the comma in {found[0][1]} may mark thousands or decimals. Remove it, or write a point"
        )


def split_decimals(rows: NumberRows, lines: Callable[[], list[str]], expects_polygons: bool) -> np.ndarray:
    """The polygons that may rather be boxes with decimal commas, where each y would be the digits after a comma."""
    suspects = np.zeros(len(rows), bool)
    if (rows.numbers > np.floor(rows.numbers)).any():
        return suspects
    written = lines()
    if any("." in line for line in written):
        return suspects
    regions = Regions(rows)
    is_polygon = (rows.counts > 4) & regions.is_finite & (rows.numbers > 0).any(axis=1)
    suspects = is_polygon & ["," in line for line in written]
    # No whole number starts with 0.
    if (padded := suspects & [bool(re.search(r"\d,0\d", line)) for line in written]).any():
        return padded
    ys = regions.corners[..., 1]
    is_odd = ((ys >= 0) & (ys <= 9)).all(axis=1)
    if not expects_polygons:
        is_odd |= np.isin(rows.counts, _SPLIT_COUNTS) & ~_is_rotated_box(rows)
    suspects &= is_odd
    return suspects & (2 * suspects.sum() > is_polygon.sum())


def _is_rotated_box(rows: NumberRows) -> np.ndarray:
    """Its diagonals are alike and halve each other, give or take rounding."""
    x, y = Regions(rows).corners[:, :4].T
    with np.errstate(invalid="ignore", over="ignore"):
        one, other = np.hypot(x[2:] - x[:2], y[2:] - y[:2])
        apart = np.hypot(x[0] + x[2] - x[1] - x[3], y[0] + y[2] - y[1] - y[3]) / 2
        slack = np.maximum(one, other) / 8 + 2
        return (rows.counts == 8) & (apart < slack) & (abs(one - other) < slack)
