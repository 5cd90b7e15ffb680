"""A number for each frame, where a blank line and `nan` are both NaN, and yet differ.

A blank confidence counts as 0, and one that is `nan` passes no threshold. The NaN's sign tells them apart.
"""

import numpy as np

from harness.geometry.number_rows import NumberRows

GIVEN_NAN = np.copysign(np.nan, -1)


def is_blank(column: np.ndarray) -> np.ndarray:
    return np.isnan(column) & ~np.signbit(column)


def column_of(rows: NumberRows) -> np.ndarray:
    numbers = rows.numbers[:, 0]
    return np.where(np.isnan(numbers) & (rows.counts > 0), GIVEN_NAN, numbers)


def format_column(column: np.ndarray, is_exact: bool = False) -> str:
    """Confidences are ranked, and those near 1 may differ only in their last digits."""
    lines = np.where(is_blank(column), "%.0s\n", "%r\n" if is_exact else "%.8g\n").tolist()
    return "".join(lines) % tuple(column.tolist())
