"""The lines above a file's numbers: which they are, and what they say about the columns."""

import re
from dataclasses import dataclass

from harness.formats.cells import BadLine, is_number, split_cells, to_number

_COMMENT = re.compile(r"\s*\"?(#(?!N/A|[A-Z/0]+[!?])|%|//)")  # a spreadsheet's #VALUE! is no comment
_MARK = re.compile(r"^\W*[#%/]+")
_LABEL = re.compile(r"^\s*(format|columns?|fields|header)\s*[:=]", re.IGNORECASE)
_ASIDES = re.compile(r"\([^()]*\)|\[\w*\]")  # units and explanations
_ROLES = {
    "frame": r"(frame|image|img)(no|nr|num|number|id|idx|index)?|index|idx",
    "w": r"w|width",
    "h": r"h|height",
    "x": r"x|left|l|xmin|minx|xtl|tlx|topleftx|xtopleft|xleft|leftx",
    "y": r"y|top|t|ymin|miny|ytl|tly|toplefty|ytopleft|ytop|topy",
    "right": r"right|r|xmax|maxx|xbr|brx|bottomrightx|xbottomright|xright|rightx",
    "bottom": r"bottom|b|ymax|maxy|ybr|bry|bottomrighty|ybottomright|ybottom|bottomy",
    "cx": r"cx|xc|xcent(er|re)|cent(er|re)x",
    "cy": r"cy|yc|ycent(er|re)|cent(er|re)y",
    "angle": r"angle|theta|rotation|rot",
}
_BOX_FORMS = (("x", "y", "w", "h"), ("x", "y", "right", "bottom"), ("cx", "cy", "w", "h"))
_SPELLED_OUT = {"xywh": "x y w h", "xyxy": "x1 y1 x2 y2", "ltrb": "x1 y1 x2 y2", "cxcywh": "cx cy w h"}


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def is_caption(line: str) -> bool:
    """True for a header, title or comment, and never for a row of data, however garbled."""
    if is_comment(line) or set(line.strip()) in ({"-"}, {"="}):
        return len(line.strip()) > 2 or is_comment(line)
    cells = [cell for cell in split_cells(line) if cell]
    words = [cell for cell in cells if _role(cell) or re.fullmatch(r"[^\d#]*[^\W\d]{2}.*|[^\W\d]", cell)]
    words = [word for word in words if not is_number(word)]
    if len(words) == len(cells):
        return bool(words) and (len(cells) == 1 or len(set(cells)) > 1)
    # A title may hold a number or two, but it starts with a word and is no list of cells.
    is_list = len(re.split(r"[,;\t]", line.strip(",;\t "))) >= 4
    return bool(words) and cells[0] in words and not is_list and sum(map(is_number, cells)) <= min(len(words) + 1, 2)


@dataclass(frozen=True)
class Columns:
    """Where a row holds its region."""

    names: tuple[str, ...]
    places: tuple[int, ...]
    form: tuple[str, ...] = ()
    """One of the forms of a box; empty for a polygon."""
    frame: int | None = None
    allows_more: bool = False

    def fits(self, count: int) -> bool:
        return max(self.places) < count and (self.allows_more or count <= len(self.names))

    def region(self, cells: list[str]) -> list[float]:
        numbers = [to_number(cells[place]) for place in self.places]
        if "right" in self.form:
            return [*numbers[:2], numbers[2] - numbers[0], numbers[3] - numbers[1]]
        if "cx" in self.form:
            return [numbers[0] - numbers[2] / 2, numbers[1] - numbers[3] / 2, *numbers[2:]]
        return numbers


def named_columns(caption: str, first_row: str = "") -> Columns | None:
    """None unless the line is a header: a list of names, one for each column, and never a sentence about them.

    Raises `BadLine` if it names coordinates, but no region.
    """
    text = _LABEL.sub("", _MARK.sub("", caption)).strip(" ")
    if enclosed := re.fullmatch(r"[(\[]([^()\[\]]*)[)\]]", text):
        text = enclosed[1]
    asides, text = " ".join(_ASIDES.findall(text)), _ASIDES.sub("", text).replace('"', "").strip(" ")
    text = _SPELLED_OUT.get(text.lower().rstrip(",;\t"), text)
    names = [cell.strip() for cell in re.split(r"[,;\t]", text)]
    words = re.split(r"[,;\s]+", text.strip(",;\t "))
    if _coordinates(words) > _coordinates(names) and not all(map(_role, names)):
        names = words
    is_prose_like = names is words or is_comment(caption)
    if _coordinates(names) < 2 or (is_prose_like and re.search("[:=]", text)):
        return None
    if is_prose_like and (_coordinates(names) < 4 or any(name and not _role(name) for name in names)):
        # Other words are columns' names only if the rows have those columns.
        count = len(names) - next(place for place, name in enumerate(reversed(names)) if name)
        widths = {len(split_cells(first_row, decimal_comma)) for decimal_comma in (False, True)}
        if count not in widths or (_coordinates(names) < 4 and " " in text.replace(", ", ",")):
            return None
    if is_comment(caption) and "w" not in map(_role, names) and "w" in map(_role, _spelled_out(asides)):
        return None  # x1,y1,x2,y2 (now xywh)
    columns = _columns(names)
    if "cx" not in map(_role, names) and re.search(r"\bcent(er|re)", asides, re.IGNORECASE):
        raise BadLine("if x and y are the centre, name the columns cx,cy,w,h")
    return columns


def header_among(captions: list[str], first_row: str) -> Columns | None:
    """The last header among the lines above the first row."""
    header = None
    for caption in captions:
        header = later_header(header, caption, first_row)
    return header


def later_header(header: Columns | None, caption: str, first_row: str) -> Columns | None:
    """The caption's columns, or else those of the header above it."""
    named = named_columns(caption, first_row)
    if named and header and named.form != header.form and is_comment(caption):
        raise BadLine("this header and the one above it name other columns. Remove one")
    return named or header


def speaks_of_other_form(caption: str) -> bool:
    """Whether prose mentions corners or centres, which its writer may expect to be obeyed."""
    words = _spelled_out(caption)
    has_far_corner = _coordinates(words) >= 4 and bool({"right", "x2"} & set(map(_role, words)))
    return has_far_corner or (_coordinates(words) >= 2 and any(re.match("cx|cent(er|re)", word) for word in words))


def _spelled_out(text: str) -> list[str]:
    return [name for word in re.findall(r"\w+", text.lower()) for name in _SPELLED_OUT.get(word, word).split()]


def _coordinates(names: list[str]) -> int:
    return sum(_role(name) not in ("", "frame", "angle") for name in names)


def _role(name: str) -> str:
    key = re.sub(r"^(bbox|bb|box|gt|rect)|(px|pixels?)$", "", re.sub(r"[\W_]", "", name.lower()))
    if re.fullmatch(r"[xy]\d{1,3}", key):
        return key
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, key)), "")


def _columns(names: list[str]) -> Columns:
    roles = list(map(_role, names))
    if [name.lower() for name in names[-3:]] == ["x", "y", "z"] and roles.count("x") + roles.count("x1") > 1:
        roles[-3:] = [""] * 3  # MOT's place in the world
    numbered = [role for role in roles if role[1:].isdigit()]
    corners = sorted({int(role[1:]) for role in numbered})
    forms: tuple[tuple[str, ...], ...] = _BOX_FORMS
    if len(corners) > 2:
        forms = (tuple(f"{axis}{corner}" for corner in corners for axis in "xy"),)
    else:  # x1, y1, x2, y2 or x0, y0, x1, y1
        far = corners[-1] if len(corners) == 2 or ({"x", "y"} <= set(roles) and corners) else None
        renamed = {f"x{far}": "right", f"y{far}": "bottom"}
        roles = [renamed.get(role, role[0]) if role in numbered else role for role in roles]
    if {"x", "w", "right", "bottom"} <= set(roles) and roles.index("w") < roles.index("x"):
        forms = _BOX_FORMS[1:]  # in filename,width,height,class,xmin,... the size is the image's
    form = next((form for form in forms if all(roles.count(role) == 1 for role in form)), None)
    if form is None or "angle" in roles:
        raise BadLine(f"the columns {', '.join(names)} are not x,y,w,h, x1,y1,x2,y2, cx,cy,w,h or a polygon's corners")
    frame = roles.index("frame") if "frame" in roles else None
    return Columns(tuple(names), tuple(map(roles.index, form)), form if form in _BOX_FORMS else (), frame)
