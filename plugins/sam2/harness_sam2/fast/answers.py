"""The box that is answered for a mask."""

import numpy as np

from harness import Box

MARGIN_SHARE = 0.5
"""Of the first box's margins. The rest of them is put down to the first frame's pose."""
SIZE_RATE = 0.4


class BoxFitter:
    """People draw a box with margins, and do not follow each swing of a limb."""

    def __init__(self, given: Box, tight: Box) -> None:
        """`tight` encloses the first mask."""
        self._shift = MARGIN_SHARE * np.subtract(given.centre, tight.centre) / tight[2:]
        self._scale = np.divide(given[2:], tight[2:]) ** MARGIN_SHARE
        self._size = np.array(given[2:], float)

    def around(self, tight: Box) -> Box:
        self._size *= (self._scale * tight[2:] / self._size) ** SIZE_RATE
        return Box.around(*(tight.centre + self._shift * tight[2:]).tolist(), *self._size.tolist())


def part_in_frame(box: Box, size: tuple[int, int]) -> Box:
    """What lies outside has no mask, yet is no margin."""
    left, top = max(box.x, 0), max(box.y, 0)
    w, h = box.w - (left - box.x), box.h - (top - box.y)
    return Box(left, top, min(w, size[0] - left), min(h, size[1] - top))
