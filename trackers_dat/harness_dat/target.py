"""Where a target is, and the window in which it is looked for."""

import math
from dataclasses import dataclass, replace

import numpy as np

from harness import Box
from harness.torchkit.stepper import Memory
from harness_dat.settings import DatSettings

CROP_SIDE = 224
_SMALLEST_SIDE = 10
_SHAPE_RECOVERY = 0.02
"""The share of a changed aspect ratio that is undone each frame, so that errors do not pile up."""


@dataclass(frozen=True)
class Target:
    box: Box
    first_box: Box
    spread: tuple[float, float]
    """The first window's width and height, in the first box's."""
    memory: Memory = ()
    frames_seen: int = 0

    @classmethod
    def first_seen(cls, box: Box, image: np.ndarray, settings: DatSettings) -> "Target":
        return cls(box, box, _spread(box, image, settings))

    @property
    def window(self) -> Box:
        """It keeps its shape and shrinks more slowly than the box, since a smaller target is no slower."""
        box, first = self.box, self.first_box
        growth = math.sqrt(box.w * box.h / (first.w * first.h))
        zoom = max(growth, math.sqrt(growth))
        return Box.around(*box.centre, first.w * self.spread[0] * zoom, first.h * self.spread[1] * zoom)

    @property
    def extent(self) -> tuple[float, float]:
        """The box's width and height, as shares of the window's."""
        window = self.window
        return self.box.w / window.w, self.box.h / window.h

    def at(self, x: float, y: float) -> "Target":
        return replace(self, box=Box.around(x, y, self.box.w, self.box.h))

    def shifted(self, dx: float, dy: float, image: np.ndarray) -> "Target":
        """By shares of the window. The centre stays in the frame."""
        (x, y), window, (height, width) = self.box.centre, self.window, image.shape[:2]
        return self.at(min(max(x + dx * window.w, 0), width), min(max(y + dy * window.h, 0), height))

    def resized(self, growth: float, widening: float, image: np.ndarray) -> "Target":
        """Both sides grow by `growth`; `widening` multiplies the width and divides the height."""
        box, first, (height, width) = self.box, self.first_box, image.shape[:2]
        widening *= (box.h / box.w * first.w / first.h) ** (_SHAPE_RECOVERY / 2)
        w = min(max(box.w * growth * widening, min(first.w, _SMALLEST_SIDE)), max(first.w, width))
        h = min(max(box.h * growth / widening, min(first.h, _SMALLEST_SIDE)), max(first.h, height))
        return replace(self, box=Box.around(*box.centre, w, h))


def _spread(box: Box, image: np.ndarray, settings: DatSettings) -> tuple[float, float]:
    if settings.window == "even":
        # A target moves as far across its short side as along its long one.
        margin = settings.padding * math.sqrt(box.w * box.h)
        return 1 + margin / box.w, 1 + margin / box.h
    if box.h > 2 * box.w:
        return 1 + settings.padding, 1.4
    if box.w * box.h > 0.05 * image.shape[0] * image.shape[1]:
        return 2, 2
    return 1 + settings.padding, 1 + settings.padding
