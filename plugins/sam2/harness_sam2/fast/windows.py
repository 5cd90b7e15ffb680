"""Where in a frame to look, and the way between a window's coordinates and the frame's."""

import math

import cv2
import numpy as np

from harness import Box, Mask, UsageError
from harness.geometry.exact import Size
from harness.geometry.shapes import Region
from harness.geometry.vot.since_2020 import as_mask

SMALLEST_WINDOW = 128
SQUARENESS = 0.5
"""At 1 a window is square, and at 0 it has the target's shape."""
LEAST_CONTEXT, FRAME_SHARE = 1.8, 0.25
"""A window needs no more than so many sizes of the target, and this share of the frame's."""
SPECK_SHARE = 0.2


def window_around(box: Box, context: float, frame: Size) -> Box:
    """`context` times the box, moved and cut to lie in the frame, in whole pixels."""
    size = math.sqrt(box.w * box.h)
    w, h = (
        min(max(round(context * size**SQUARENESS * side ** (1 - SQUARENESS)), SMALLEST_WINDOW), limit)
        for side, limit in zip((box.w, box.h), frame, strict=True)
    )
    x, y, _, _ = Box.around(*box.centre, w, h)
    return Box(min(max(round(x), 0), frame[0] - w), min(max(round(y), 0), frame[1] - h), w, h)


def context_for(box: Box, most: float, frame: Size) -> float:
    """A large target gets less around it, since it moves fewer of its own sizes and its outline needs the pixels."""
    return min(most, LEAST_CONTEXT + FRAME_SHARE * math.sqrt(frame[0] * frame[1] / (box.w * box.h)))


def corners_in(window: Box, box: Box) -> list[float]:
    """Left, top, right and bottom, from 0 to 1 across the window."""
    return (np.subtract(box.points[::2], window[:2]) / window[2:]).clip(0, 1).ravel().tolist()


def pixels_of(region: Region, frame: Size) -> Mask:
    """Those in the frame. A sliver gets the pixels that it touches."""
    if region.is_valid:
        low, high = region.enclosing_box().points[::2]
        touched = Box(*np.floor(low), *(np.ceil(high) - np.floor(low)))
        for mask in (as_mask(shape, frame) for shape in (region, touched)):
            if mask.is_valid:
                return mask
    raise UsageError(f"The first region, {region}, covers none of the frame.")


def cut_mask(mask: Mask, window: Box, side: int) -> np.ndarray:
    """The share of each of a crop's pixels that the mask covers."""
    x, y, w, h = map(int, window)
    return cv2.resize(
        np.asarray(mask)[y : y + h, x : x + w].astype(np.float32), (side, side), interpolation=cv2.INTER_LINEAR
    )


def paste_mask(logits: np.ndarray, window: Box) -> Mask:
    """The frame's pixels where a window's logits are positive. Only the part that has any is enlarged."""
    left, top, columns, rows = cv2.boundingRect((logits > 0).view(np.uint8))
    cell = np.divide(window[2:], len(logits))
    first = np.floor(np.multiply((left - 1, top - 1), cell)).clip(0).astype(int)
    last = np.ceil(np.multiply((left + columns + 1, top + rows + 1), cell)).clip(1, window[2:]).astype(int)
    to_cells = np.column_stack([np.diag(1 / cell), (first + 0.5) / cell - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(logits, to_cells, (last - first).tolist(), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return Mask.of(patch > 0, int(window.x + first[0]), int(window.y + first[1]))


def without_specks(logits: np.ndarray) -> np.ndarray:
    """Without the pieces that are far smaller than the largest, since each would stretch the box."""
    count, labels, statistics, _ = cv2.connectedComponentsWithStats((logits > 0).view(np.uint8))
    if count <= 2:
        return logits
    areas = statistics[:, cv2.CC_STAT_AREA]
    is_speck = areas < SPECK_SHARE * areas[1:].max()
    return np.where(is_speck[labels], -np.abs(logits), logits)
