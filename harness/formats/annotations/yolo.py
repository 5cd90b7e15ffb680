"""YOLO's text, a file for each frame: a class, then a centre and a size, or corners, in fractions of the frame."""

from harness.formats.annotations.reader import AnnotationFile
from harness.formats.annotations.tracks import Annotations, Shape, from_centre, scaled, tracks_of
from harness.formats.cells import is_number

_MOST_OF_THE_FRAME = 1.5
"""A shape may reach over the edge."""


def read(file: AnnotationFile) -> list[Annotations]:
    cells = file.first_cells
    if len(cells) < 5 or not all(map(is_number, cells)) or max(map(float, cells[2:5])) > _MOST_OF_THE_FRAME:
        return []
    objects = (_object(number, row) for number, row in file.rows.items())
    return [Annotations(tracks_of((file.path.stem, *item) for item in objects), to_pixels=scaled)]


def _object(line: int, cells: list[str]) -> tuple[str, Shape]:
    """Its id, or else its class, and its shape."""
    kind, *rest = cells
    name = str(int(float(kind)))
    if len(rest) == 5 and rest[0].isdecimal() and not rest[4].isdecimal():  # DarkLabel's and JDE's order
        name = rest.pop(0)
    elif len(rest) % 2:  # Ultralytics puts an id or a confidence last
        name = last if (last := rest.pop()).isdecimal() else name
    elif len(rest) == 6 and rest[5].isdecimal() and int(rest[5]) > 0 and not any(map(str.isdecimal, rest[:4])):
        name, rest = rest[5], rest[:4]  # or both
    numbers = tuple(map(float, rest))
    if len(numbers) < 4 or max(numbers) > _MOST_OF_THE_FRAME:
        raise ValueError(f"line {line} is not a class and a shape in fractions of the frame")
    return name, from_centre(*numbers) if len(numbers) == 4 else numbers
