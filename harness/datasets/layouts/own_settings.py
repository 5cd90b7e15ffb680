"""`harness.json`: what one's own files cannot say about themselves."""

import json
import math
from pathlib import Path
from typing import NamedTuple

from harness.errors import HarnessError, unknown
from harness.formats.annotations.darklabel import BOX_FORMS
from harness.formats.documents import read_json
from harness.media.levels import Levels

SETTINGS_FILE = "harness.json"


class Settings(NamedTuple):
    pixel_base: int = 0
    orientation: str | None = None
    """`upright` or `stored`: how images with an EXIF orientation were annotated."""
    levels: Levels | None = None
    masks: str | None = None
    """`binary` or `objects`: whether a mask's values are the shades of one object, or an object each."""
    boxes: str | None = None
    """What the four numbers are, in formats that leave that open."""
    first_frame: int | None = None
    """The number that the annotations give the first frame."""


def find_settings(root: Path) -> Settings:
    # Also above, so that a part of a dataset is read as the whole is.
    paths = (folder / SETTINGS_FILE for folder in (root, *root.parents[:2]))
    return next((_read(path) for path in paths if path.exists()), Settings())


def _read(path: Path) -> Settings:
    try:
        given = dict(read_json(path))
    except (ValueError, TypeError) as error:
        raise HarnessError(f'{path} must be JSON such as {{"pixel_base": 1}} ({error}).') from None
    for key in given.keys() - set(Settings._fields):
        raise unknown(f"setting in {path}", key, Settings._fields)
    pixel_base, orientation, levels, masks, boxes, first_frame = settings = Settings(**given)
    if pixel_base not in (0, 1):
        raise HarnessError(f"{path}: pixel_base must be 0 or 1.")
    if orientation not in (None, "upright", "stored"):
        raise HarnessError(f'{path}: orientation must be "upright" or "stored".')
    if masks not in (None, "binary", "objects"):
        raise HarnessError(f'{path}: masks must be "binary" or "objects".')
    if boxes not in (None, *BOX_FORMS):
        raise HarnessError(f"{path}: boxes must be {' or '.join(map(json.dumps, BOX_FORMS))}.")
    if first_frame is not None and type(first_frame) is not int:
        raise HarnessError(f"{path}: first_frame must be a whole number.")
    match levels:
        case None:
            return settings._replace(pixel_base=int(pixel_base))
        case [int() | float() as low, int() | float() as high] if 0 < high - low < math.inf:
            return settings._replace(pixel_base=int(pixel_base), levels=(low, high))
    raise HarnessError(f"{path}: levels must be the values for black and for white, such as [7000, 9000].")
