"""Tells polygons in whole numbers from regions whose decimal commas were taken for separators."""

import re

import numpy as np

from harness.datasets.number_files import NumberFile
from harness.geometry.regions import Regions

_SPLIT_COUNTS = (6, 8, 16)
"""What a box or a rotated box with decimal commas most often comes to, of the counts that make a polygon."""


def split_decimals(file: NumberFile, expects_polygons: bool) -> np.ndarray:
    """The rows that may hold decimal commas. In such a row, each y would be the digits after a comma."""
    rows = file.rows
    suspects = np.zeros(len(rows), bool)
    if (rows.numbers > np.floor(rows.numbers)).any():
        return suspects
    lines = file.text.split("\n")
    written = [lines[number - 1] for number in file.line_numbers]
    if any("." in line for line in written):
        return suspects
    is_polygon = (rows.counts > 4) & rows.is_finite & (rows.numbers > 0).any(axis=1)
    suspects = is_polygon & ["," in line for line in written]
    # No whole number starts with 0.
    if (padded := suspects & [bool(re.search(r"\d,0\d", line)) for line in written]).any():
        return padded
    ys = rows.corners[..., 1]
    is_odd = ((ys >= 0) & (ys <= 9)).all(axis=1)
    if not expects_polygons:
        is_odd |= np.isin(rows.counts, _SPLIT_COUNTS) & ~_is_rotated_box(rows)
    suspects &= is_odd
    return suspects & (2 * suspects.sum() > is_polygon.sum())


def _is_rotated_box(rows: Regions) -> np.ndarray:
    """Its diagonals are alike and halve each other, give or take rounding."""
    x, y = rows.corners[:, :4].T
    with np.errstate(invalid="ignore", over="ignore"):
        one, other = np.hypot(x[2:] - x[:2], y[2:] - y[:2])
        apart = np.hypot(x[0] + x[2] - x[1] - x[3], y[0] + y[2] - y[1] - y[3]) / 2
        slack = np.maximum(one, other) / 8 + 2
        return (rows.counts == 8) & (apart < slack) & (abs(one - other) < slack)
