"""Regions as TraX writes them, and as it converts them for a tracker that takes other types."""

from collections.abc import Collection

from harness.formats.mask_text import parse_masks
from harness.geometry.mask import Mask
from harness.geometry.mask_rows import BadMask, MaskRows
from harness.geometry.shapes import ABSENT, Box, Polygon, Region, region_from_numbers
from harness.geometry.vot.since_2020 import as_mask

TYPES = {Box: "rectangle", Polygon: "polygon", Mask: "mask"}
_MASK = "mask:"


def text_of(region: Region) -> str:
    if isinstance(region, Mask):
        patches, runs, _ = MaskRows.of([region]).encoded()
        return _MASK + ",".join(map(str, [*patches[0].tolist(), *runs.tolist()]))
    return ",".join(f"{number:.4f}" for number in (region if region.is_valid else ABSENT).numbers)


def parsed(text: str, is_answer: bool = False) -> Region:
    """A code stands for an absent target. A `ValueError` says what is wrong."""
    try:
        if text.startswith(_MASK):
            masks = parse_masks(["m" + text.removeprefix(_MASK)])
            # The toolkit crops a tracker's answer, which erases a mask that has only its patch's first column.
            return ABSENT if is_answer and masks.is_erased[0] else masks.mask(0)
        numbers = [float(number) for number in text.split(",")]
        return ABSENT if len(numbers) == 1 else region_from_numbers(numbers)
    except ValueError as error:
        cause = f": {error}".replace("`m`", f"`{_MASK}`") if isinstance(error, BadMask) else ""
        raise ValueError(f"{text[:60] + '...' * (len(text) > 60)!r} is not a TraX region{cause}") from None


def converted(region: Region, declared: Collection[str], size: tuple[int, int]) -> Region:
    """A type that was not declared becomes the first of mask, polygon and rectangle that was."""
    if TYPES[type(region)] in declared:
        return region
    if "mask" in declared:
        return as_mask(region, size)
    box = region.enclosing_box()
    if "polygon" in declared:  # through its outermost pixels
        return Polygon(box._replace(w=max(box.w - 1, 1), h=max(box.h - 1, 1)).points)
    return box
