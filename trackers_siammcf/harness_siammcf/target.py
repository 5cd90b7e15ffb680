"""Where a target is, and the crops in which it is looked for."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from harness import Box
from harness.torchkit.crops import Window
from harness.torchkit.stepper import Memory
from harness_siammcf.geometry import CROP_SIDE, crop_box, crop_span

SMALLEST_SIDE = 10


@dataclass
class Target:
    box: Box
    first_box: Box = field(init=False)
    memory: Memory = ()
    frames_seen: int = 0

    def __post_init__(self) -> None:
        self.first_box = self.box

    @property
    def pixel(self) -> float:
        """A crop's pixel, in the frame's."""
        return crop_span(self.box.w, self.box.h) / CROP_SIDE

    def window(self, image: np.ndarray, cells: int, factors: Sequence[float] = (1,)) -> Window:
        span = crop_span(self.box.w, self.box.h)
        return Window(image, [crop_box(*self.box.centre, span * factor, cells) for factor in factors])

    def move(self, image: np.ndarray, dx: float, dy: float, growth: float, widening: float = 1) -> None:
        """By pixels of the crop. `growth` multiplies both sides; `widening` multiplies w and divides h."""
        box, pixel, (height, width) = self.box, self.pixel, image.shape[:2]
        is_too_large = growth > 1 and box.w > width and box.h > height
        if is_too_large or box.w * box.h * growth**2 < min(self.first_box.w * self.first_box.h, SMALLEST_SIDE**2):
            growth = 1
        x, y = box.centre
        x, y = min(max(x + dx * pixel, 0), width), min(max(y + dy * pixel, 0), height)
        self.box = Box.around(x, y, box.w * growth * widening, box.h * growth / widening)
        self.frames_seen += 1
