"""The sizes of section 4.2, and how a crop lies on a target."""

import math

STRIDE = 8
CROP_CELLS = 31
CROP_SIDE = CROP_CELLS * STRIDE
CENTRE_OFFSET = (STRIDE - 1) / 2
"""Cell i looks at pixel 8i, so the middle cell is this far before the middle of the crop."""


def crop_span(w: float, h: float) -> float:
    """The side of the 248 px crop in the frame: 16 times the area of a square target."""
    context = 1.5 * (w + h)
    return math.sqrt((w + context) * (h + context))


def exemplar_cells(feature_crop: bool) -> tuple[int, int]:
    """The side of the exemplar image and of the filter that is cut from its features, in cells."""
    return (CROP_CELLS, 7) if feature_crop else (15, 15)


def crop_box(x: float, y: float, span: float, cells: int) -> tuple[float, float, float, float]:
    """The crop of so many cells whose middle cell looks at (x, y)."""
    pixel = span / CROP_SIDE
    side = cells * STRIDE * pixel
    corner = CENTRE_OFFSET * pixel - side / 2
    return x + corner, y + corner, side, side
