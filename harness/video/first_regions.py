"""The targets that `track` is given: a box, a polygon, a mask, or a PNG of masks."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from harness.errors import UsageError
from harness.geometry.mask import Mask
from harness.geometry.overlap import overlap
from harness.geometry.regions import Regions
from harness.geometry.shapes import Region, as_region
from harness.media.images import read_header
from harness.trackers.calls import ONLY_TARGET

MOST_TARGETS = 32


def first_regions(given: Any, size: tuple[int, int]) -> dict[str, Region]:
    """By target."""
    if isinstance(given, Path) or (isinstance(given, str) and given.lower().endswith(".png")):
        return _from_png(Path(given).expanduser(), size)
    try:
        region = as_region(re.split(r"[,;\s]+", given.strip("[]() \t\r\n")) if isinstance(given, str) else given)
    except TypeError as error:
        advice = f"Write --box as x,y,w,h, or as a polygon's x1,y1,x2,y2,..., not {given!r}."
        raise UsageError(str(error) if np.ndim(given) == 2 else advice) from None
    if isinstance(region, Mask):
        _check_size("The mask", region.size or size, size)
    if not overlap(Regions.of([region]), Regions.from_boxes([0, 0, *size]))[0] > 0:
        name = "The mask" if isinstance(region, Mask) else f"--box {given}"
        raise UsageError(f"{name} covers none of the first frame, which is {size[0]} x {size[1]} pixels.")
    return {ONLY_TARGET: region}


def _from_png(path: Path, size: tuple[int, int]) -> dict[str, Region]:
    _check_size(str(path), read_header(path).stored_size, size)
    try:
        ids = np.asarray(Image.open(path, formats=["PNG"]))
    except OSError:
        raise UsageError(f"{path} is not a whole PNG.") from None
    if ids.ndim != 2:
        raise UsageError(f"{path} is in colour. Save it in grey or with a palette, with a number for each target.")
    numbers = [int(number) for number in np.unique(ids) if number]
    if not 0 < len(numbers) <= MOST_TARGETS:
        raise UsageError(f"{path} has {len(numbers)} values beside 0, where each of 1 to {MOST_TARGETS} is a target.")
    targets = [number for number in numbers if number != 255] or numbers
    return {str(number) if len(targets) > 1 else ONLY_TARGET: Mask.of(ids == number) for number in targets}


def _check_size(name: str, own: tuple[int, int], size: tuple[int, int]) -> None:
    if own != size:
        raise UsageError("{} is {} x {}, but the first frame is {} x {}.".format(name, *own, *size))
