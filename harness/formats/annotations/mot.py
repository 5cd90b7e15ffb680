"""MOT's text with no header: frame, id, x, y, w, h, and mostly a flag, a class and more."""

import math
from itertools import pairwise

import numpy as np

from harness.formats.annotations.reader import AnnotationFile
from harness.formats.annotations.tables import header_of
from harness.formats.annotations.tracks import Annotations, tracks_of
from harness.formats.cells import BadLine, is_number, to_number


def read(file: AnnotationFile) -> list[Annotations]:
    cells = file.first_cells
    if not (6 <= len(cells) <= 10 and all(map(is_number, cells))) or header_of(file):
        return []
    if not _is_like_mot(np.array([list(map(to_number, cells))])) or (rows := _numbers(file)) is None:
        return []
    frames = rows[:, 0]
    if not _is_like_mot(rows) or (len(cells) in (6, 8) and _may_be_polygons(rows)):
        return []
    if len(cells) == 6 and len(set(frames)) == len(rows):
        raise ValueError(
            "six numbers may be a frame, an id and a box, or a triangle. "
            "Say which in a header line: frame,id,x,y,w,h or x1,y1,x2,y2,x3,y3"
        )
    if len(cells) > 6 and rows[:, 6].any():
        rows = rows[rows[:, 6] != 0]  # marked as not to be evaluated
    tracks = tracks_of((int(row[0]), str(int(row[1])), tuple(row[2:6])) for row in rows.tolist())
    numbers = sorted(map(int, set(frames)))
    step = math.gcd(*(later - earlier for earlier, later in pairwise(numbers)))
    return [Annotations(tracks, set(numbers) if step > 1 else range(2**31), min(numbers[0], 1))]


def _numbers(file: AnnotationFile) -> np.ndarray | None:
    """None unless all rows are numbers, and equally many."""
    try:
        rows = [list(map(to_number, cells)) for cells in file.rows.values()]
    except BadLine:
        return None
    return np.array(rows) if len(set(map(len, rows))) == 1 else None


def _is_like_mot(rows: np.ndarray) -> bool:
    counts, flags = rows[:, :2], rows[:, 6:7]
    are_whole = np.isfinite(counts).all() and (counts % 1 == 0).all() and (counts >= (0, -1)).all()
    return bool(are_whole and (np.abs(flags) <= 1).all() and (rows[:, 4:6] > 1).all(axis=1).any())


def _may_be_polygons(rows: np.ndarray) -> bool:
    """Unless the first column counts frames for each value of the second."""
    tracks = [rows[rows[:, 1] == value] for value in np.unique(rows[:, 1])]
    if len(rows) < 3 or 2 * len(tracks) > len(rows) or any((np.diff(track[:, 0]) <= 0).any() for track in tracks):
        return True
    if rows.shape[1] == 8:
        return any(np.ptp(track[:, 7]) for track in tracks)  # a class stays
    # A triangle's other corners travel with its first.
    return all(2 * np.ptp(rows[:, column] - rows[:, 0]) < np.ptp(rows[:, 0]) for column in (2, 4))
