"""DarkLabel's text files for a whole video, and other rows with no header that name their image."""

import re
from collections.abc import Callable
from typing import NamedTuple

from harness.formats.annotations.reader import AnnotationFile
from harness.formats.annotations.tables import header_of
from harness.formats.annotations.tracks import (
    Annotations,
    Frame,
    Shape,
    from_centre,
    from_corners,
    image_key,
    tracks_of,
)
from harness.formats.cells import is_number
from harness.formats.frame_names import is_image_name

BOX_FORMS: dict[str, Callable[..., Shape]] = {
    "x,y,w,h": lambda *box: box,
    "x1,y1,x2,y2": from_corners,
    "cx,cy,w,h": from_centre,
}
_COUNTED = "[ni]n(n?nnnnw)*"
_CHOICE = 'put {"boxes": "x,y,w,h"} or "x1,y1,x2,y2" in harness.json'


class _Object(NamedTuple):
    frame: Frame
    name: str
    numbers: Shape


def read(file: AnnotationFile) -> list[Annotations]:
    """Version 2's frame, label, id, box. Version 1's frame and count, then id, box and label for each object."""
    if re.fullmatch("[ni]wnnnnn", kinds := _kinds(file)):
        objects = [_Object(_frame(row), f"{row[1]}-{row[2]}", _box(row[3:])) for row in _rows(file, kinds)]
        return [_annotations(objects, file.box_form or "x,y,w,h")]
    if not re.fullmatch(_COUNTED, kinds) or file.first_cells[1] != str(kinds.count("w")):
        return []
    objects = [item for row in _rows(file, _COUNTED) for item in _counted_objects(row)]
    is_doubtful = not file.box_form and _may_be_corners(objects)
    annotations = _annotations(objects, file.box_form or ("x1,y1,x2,y2" if is_doubtful else "x,y,w,h"))
    if is_doubtful:
        annotations.doubt = f"Its boxes are read as x1,y1,x2,y2, and may also be x,y,w,h. To choose, {_CHOICE}"
    return [annotations]


def read_named_rows(file: AnnotationFile) -> list[Annotations]:
    """An image's name, a box, and perhaps a label."""
    if not re.fullmatch("innnnw?", kinds := _kinds(file)):
        return []
    objects = [_Object(_frame(row), "".join(row[5:]), _box(row[1:5])) for row in _rows(file, kinds)]
    if not file.box_form and _may_be_corners(objects):
        raise ValueError(
            f"the boxes may be corners. Add a header such as image,x1,y1,x2,y2 or image,x,y,w,h, or {_CHOICE}"
        )
    return [_annotations(objects, file.box_form or "x,y,w,h")]


def _kinds(file: AnnotationFile) -> str:
    kinds = _kinds_of(file.first_cells)
    return "" if set(kinds) <= {"n"} or header_of(file) else kinds


def _kinds_of(cells: list[str]) -> str:
    """A letter for each cell: a number, an image or a word."""
    return "".join("n" if is_number(cell) else "i" if is_image_name(cell) else "w" for cell in cells)


def _rows(file: AnnotationFile, kinds: str) -> list[list[str]]:
    for number, cells in file.rows.items():
        if not re.fullmatch(kinds, _kinds_of(cells)):
            raise ValueError(f"line {number} has other columns than the first row")
    return list(file.rows.values())


def _counted_objects(row: list[str]) -> list[_Object]:
    groups = [row[slice(*match.span())] for match in re.compile("n+w").finditer(_kinds_of(row), 2)]
    if len(groups) != int(row[1]):
        raise ValueError(f"frame {row[0]} counts {row[1]} objects, and has {len(groups)}")
    return [_Object(_frame(row), "-".join([group[-1], *group[:-5]]), _box(group[-5:-1])) for group in groups]


def _frame(row: list[str]) -> Frame:
    return int(row[0]) if is_number(row[0]) else image_key(row[0])


def _box(cells: list[str]) -> Shape:
    return tuple(map(float, cells))


def _may_be_corners(objects: list[_Object]) -> bool:
    return not any(x2 <= x1 or y2 <= y1 for x1, y1, x2, y2 in (item.numbers for item in objects if any(item.numbers)))


def _annotations(objects: list[_Object], form: str) -> Annotations:
    tracks = tracks_of((item.frame, item.name, BOX_FORMS[form](*item.numbers)) for item in objects)
    return Annotations(tracks, {item.frame for item in objects}, 0 if isinstance(objects[0].frame, int) else None)
