"""Turns masks into the kind of region that the tracker was started with."""

import numpy as np

from harness import Box, Mask
from harness.geometry.shapes import Region


class Margins:
    """How the first box lay around the first mask, in the mask's widths and heights."""

    def __init__(self, given: Region, mask: Mask) -> None:
        box, tight = given.area_preserving_box(), mask.enclosing_box()
        self._shift = np.subtract(box.centre, tight.centre) / tight[2:]
        self._scale = np.divide(box[2:], tight[2:])

    def around(self, mask: Mask) -> Box:
        tight = mask.enclosing_box()
        return Box.around(*(tight.centre + self._shift * tight[2:]).tolist(), *(self._scale * tight[2:]).tolist())
