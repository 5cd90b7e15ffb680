"""The part of a frame that is searched."""

import math

import numpy as np

from harness import Box
from harness_dat.settings import DatSettings

CROP_SIDE = 224


def window_spread(box: Box, image: np.ndarray, settings: DatSettings) -> tuple[float, float]:
    """The window's width and height, in the target's."""
    if settings.window == "even":
        # A target moves as far across its short side as along its long one.
        margin = settings.padding * math.sqrt(box.w * box.h)
        return 1 + margin / box.w, 1 + margin / box.h
    if box.h > 2 * box.w:
        return 1 + settings.padding, 1.4
    if box.w * box.h > 0.05 * image.shape[0] * image.shape[1]:
        return 2, 2
    return 1 + settings.padding, 1 + settings.padding


def search_window(box: Box, spread: tuple[float, float]) -> Box:
    return Box.around(*box.centre, box.w * spread[0], box.h * spread[1])
