"""The targets that `track` is given: a box, a polygon, a mask, or a PNG of masks."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from harness.errors import UsageError
from harness.geometry.mask import Mask
from harness.geometry.overlap import overlap
from harness.geometry.regions import Regions
from harness.geometry.shapes import Region, as_region
from harness.media.mask_images import PLAIN_INDICES, VOID, read_masks, shades
from harness.trackers.calls import ONLY_TARGET


def first_regions(given: Any, size: tuple[int, int]) -> dict[str, Region]:
    """By target."""
    if isinstance(given, Path) or (isinstance(given, str) and given.lower().endswith(".png")):
        return _from_png(Path(given).expanduser(), size)
    try:
        region = as_region(re.split(r"[,;\s]+", given.strip("[]() \t\r\n")) if isinstance(given, str) else given)
    except TypeError as error:
        advice = f"Write --box as x,y,w,h, or as a polygon's x1,y1,x2,y2,..., not {given!r}."
        raise UsageError(str(error) if np.ndim(given) == 2 else advice) from None
    if isinstance(region, Mask) and region.size not in (None, size):
        raise UsageError("The mask is {} x {}, but the first frame is {} x {}.".format(*region.size or (), *size))
    if not overlap(Regions.of([region]), Regions.from_boxes([0, 0, *size]))[0] > 0:
        name = "The mask" if isinstance(region, Mask) else f"--box {given}"
        raise UsageError(f"{name} covers none of the first frame, which is {size[0]} x {size[1]} pixels.")
    return {ONLY_TARGET: region}


def _from_png(path: Path, size: tuple[int, int]) -> dict[str, Region]:
    (labels,) = read_masks([path], size, shades)
    values = np.unique(labels.values).tolist()
    if not values:
        raise UsageError(f"{path} is blank.")
    if len(values) == 1:
        return {ONLY_TARGET: labels.mask(values[0])}
    ids = [value for value in values if value != VOID]
    if ids[-1] >= PLAIN_INDICES:
        raise UsageError(
            f"{path} has {len(values)} shades or colours, which may be targets or the soft edge of one. "
            "Save it in black and white, or with the indices 1, 2, ... for several targets."
        )
    return {str(value): labels.mask(value) for value in ids}
