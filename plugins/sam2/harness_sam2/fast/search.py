"""Where to take a second look when the first one leaves doubt."""

import math
from dataclasses import dataclass

import numpy as np

from harness import Box
from harness.geometry.exact import Size
from harness_sam2.fast.windows import window_around

WIDENINGS = 2, 4
TILE_STEP = 0.75


@dataclass
class Search:
    """Wider windows around the last place take turns with tiles of the frame, in which a small target still shows."""

    attempts: int = 0
    lead: Box | None = None
    """Something doubtful in the last window, which gets a closer look next."""
    is_on_lead: bool = False

    def next_window(self, last: Box, context: float, frame: Size) -> Box:
        lead, self.lead, self.is_on_lead = self.lead, None, self.lead is not None
        if lead:
            return window_around(Box.around(*lead.centre, last.w, last.h), context, frame)
        turn, is_tile = divmod(self.attempts, 2)
        self.attempts += 1
        if not is_tile:
            return window_around(last, context * WIDENINGS[turn % len(WIDENINGS)], frame)
        tiles = _tiles(window_around(last, context * WIDENINGS[0], frame), frame)
        return tiles[turn % len(tiles)]

    def note(self, lead: Box) -> None:
        """A lead's own window gives none, or a look-alike would hold up the search for good."""
        self.lead = None if self.is_on_lead else lead


def _tiles(window: Box, frame: Size) -> list[Box]:
    """Windows of this size that overlap and cover the frame, the nearest first."""
    xs, ys = (
        np.linspace(0, limit - side, math.ceil((limit - side) / (TILE_STEP * side)) + 1)
        for side, limit in zip(window[2:], frame, strict=True)
    )
    tiles = (Box(round(x), round(y), window.w, window.h) for x in xs for y in ys)
    return sorted(tiles, key=lambda tile: math.dist(tile.centre, window.centre))
