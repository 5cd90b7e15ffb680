"""Tables whose header names a column of frames or images, and MATLAB's timetables."""

import re
from contextlib import suppress
from itertools import pairwise

from harness.errors import HarnessError
from harness.formats.annotations.reader import AnnotationFile, table_cells
from harness.formats.annotations.tracks import NO_SHAPE, Annotations, Frame, Shape, Track, image_key, tracks_of
from harness.formats.cells import BadLine, is_number, line_refusal, split_cells, to_number
from harness.formats.decimal_commas import has_decimal_commas
from harness.formats.frame_names import is_image_name
from harness.formats.headers import Columns, header_among
from harness.formats.region_files import read_truth_file
from harness.names import name_key

_FRAME_NAMES = ("frame(no|nr|num|number|id|idx|index)?", "fn")
_TRACK_NAMES = ("(track|object|obj|target|instance)(id|no)?", "id|identity", "(class|label|category)(name|id)?|c?name")


def header_of(file: AnnotationFile) -> Columns | None:
    try:
        return header_among(file.captions, file.first_line)
    except BadLine:  # the reader of plain files names it
        return None


def read(file: AnnotationFile) -> list[Annotations]:
    if not (columns := header_of(file)) or (frame_place := _frame_place(columns, file.first_cells)) is None:
        return []
    decimal_comma = has_decimal_commas(file.path, file.lines, columns.fits)
    rows, frames, shapes = [split_cells(line, decimal_comma) for line in file.lines.values()], [], []
    for row, (number, line) in zip(rows, file.lines.items(), strict=True):
        try:
            shapes.append(_shape(row, line, columns))
            frames.append(_frame("".join(row[frame_place : frame_place + 1])))
        except BadLine as error:
            with suppress(HarnessError):  # a plain file may have codes, masks, and anything in its other columns
                read_truth_file(file.path)
                return []
            raise line_refusal(file.path, number, str(error)) from None
    is_numbered = all(isinstance(frame, int) for frame in frames)
    if not is_numbered and (len(set(frames)) == 1 or not all(re.search(r"\d", str(frame)) for frame in frames)):
        return []  # such as the video's name
    names = _track_names(columns, rows, frames)
    return [Annotations(tracks_of(zip(frames, names, shapes, strict=True)), dict.fromkeys(frames))]


def _place(columns: Columns, pattern: str) -> int | None:
    return next((place for place, name in enumerate(columns.names) if re.fullmatch(pattern, name_key(name))), None)


def _frame_place(columns: Columns, first_row: list[str]) -> int | None:
    images = (place for place, cell in enumerate(first_row) if is_image_name(cell))
    places = (*(_place(columns, pattern) for pattern in _FRAME_NAMES), *images, columns.frame)
    return next((place for place in places if place is not None), None)


def _frame(cell: str) -> Frame:
    if cell and not is_number(cell):
        return image_key(cell)
    if not to_number(cell).is_integer():
        raise BadLine("a frame's number is not whole")
    return int(to_number(cell))


def _shape(cells: list[str], line: str, columns: Columns) -> Shape:
    if columns.fits(len(cells)):
        return tuple(columns.region(cells))
    if len(cells) <= min(columns.places) and len(re.findall("[,;\t]", line)) >= max(columns.places):
        return NO_SHAPE  # a spreadsheet's empty cells
    raise BadLine(f"{len(cells)} cells do not match the columns {', '.join(columns.names)}")


def _track_names(columns: Columns, rows: list[list[str]], frames: list[Frame]) -> list[str]:
    """A row for each frame in turn is one target, whatever the other columns hold."""
    is_repeated = len(set(frames)) < len(frames)
    has_gaps = any(type(a) is int and b != a + 1 for a, b in pairwise(frames))
    found = (_place(columns, pattern) for pattern in (_TRACK_NAMES if is_repeated else _TRACK_NAMES[:2] * has_gaps))
    places = [place for place in found if place is not None]
    for chosen in [*([place] for place in places), places]:
        names = ["-".join(row[place].removesuffix(".0") for place in chosen if place < len(row)) for row in rows]
        if len(set(names)) < len(rows) == len(set(zip(frames, names, strict=True))):  # else it may count the rows
            return names
    return [""] * len(rows)


def read_timetable(file: AnnotationFile) -> list[Annotations]:
    """`Time`, and for each label four columns that end in _1 to _4: a row for each frame."""
    names = table_cells(file.captions[-1]) if file.captions and file.first_cells else []
    labels = [name.removesuffix("_1") for name in names if name.endswith("_1")]
    columns = {label: [f"{label}_{number}" for number in range(1, 5)] for label in labels}
    places = {
        label: list(map(names.index, own))
        for label, own in columns.items()
        if set(own) <= set(names) and f"{label}_5" not in names
    }
    if not places or "time" not in map(str.lower, names) or header_of(file):
        return []
    tracks = {label: Track() for label in places}
    decimal_comma = bool(re.search("[;\t]", file.captions[-1]))
    for frame, (number, line) in enumerate(file.lines.items()):
        cells = dict(enumerate(split_cells(line, decimal_comma)))
        for label, own in places.items():
            box = [cells.get(place, "") for place in own]
            if len(cells) > len(names) or (any(box) and not all(map(is_number, box))):
                raise line_refusal(file.path, number, f"the cells {', '.join(columns[label])} are not four numbers")
            tracks[label].shapes[frame] = tuple(map(to_number, box)) if any(box) else NO_SHAPE
    return [Annotations(tracks, first_number=0, span=range(len(file.lines)), length_tolerance=0)]
