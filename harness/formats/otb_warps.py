"""The box that the OTB toolkit makes of each type of result, with its rounding and in its 1-based pixels."""

from collections.abc import Callable

import numpy as np

from harness.geometry.vot.pixels import round_half_away


def _enclosing(corners: np.ndarray) -> np.ndarray:
    """From N x 2 x K corners."""
    low, high = corners.min(axis=2), corners.max(axis=2)
    return round_half_away(np.hstack([low, high - low + 1]))


def _corners(rows: np.ndarray, _template: np.ndarray) -> np.ndarray:
    return _enclosing(rows.reshape(-1, 2, rows.shape[1]))


def _warped_template(warps: np.ndarray, template: np.ndarray) -> np.ndarray:
    height, width = template
    return _enclosing(warps @ np.array([[1, 1, width, width], [1, height, height, 1], [1, 1, 1, 1]]))


def _lucas_kanade(rows: np.ndarray, template: np.ndarray) -> np.ndarray:
    return _warped_template(rows.reshape(-1, 2, 3) + np.eye(2, 3), template)


def _similarity(rows: np.ndarray, template: np.ndarray) -> np.ndarray:
    scale, angle, x, y = rows.T
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    return _warped_template(np.stack([cos, -sin, x, sin, cos, y], axis=1).reshape(-1, 2, 3), template)


def _ivt(rows: np.ndarray, template: np.ndarray) -> np.ndarray:
    centres, half_diagonals = rows[:, :2], rows[:, 2:].reshape(len(rows), 2, 2) @ (template / 2)
    first, opposite = np.floor(centres - half_diagonals), np.floor(centres + half_diagonals)
    return np.hstack([first, opposite - first])


def _l1(rows: np.ndarray, template: np.ndarray) -> np.ndarray:
    linear, shifts = rows[:, :4].reshape(-1, 2, 2), rows[:, 4:].reshape(len(rows), 2)
    # These warps act on (row, column).
    first, opposite = (round_half_away(linear @ corner + shifts)[:, ::-1] for corner in (np.ones(2), template))
    return np.hstack([first, opposite - first + 1])


WARPS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "4corner": _corners,
    "affine": _corners,
    "LK_Aff": _lucas_kanade,
    "SIMILARITY": _similarity,
    "ivtAff": _ivt,
    "L1Aff": _l1,
}


def boxes_of_warps(kind: str, rows: np.ndarray, template: np.ndarray) -> np.ndarray:
    boxes = WARPS[kind](rows, template)
    # Only an empty `rect` repeats the previous box. An empty warp is a miss where it lies, so it becomes a speck.
    sizes = np.maximum(boxes[:, 2:], 1e-6)
    return np.hstack([boxes[:, :2] + (boxes[:, 2:] - sizes) / 2, sizes])
