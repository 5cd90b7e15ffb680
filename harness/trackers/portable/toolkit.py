"""Calls a tracker as the toolkit that it was written for does. Pixels are numbered as in the benchmark's files."""

from __future__ import annotations

import math
from typing import Any, NamedTuple, Sequence

import numpy as np

from .checkout import Checkout


class Occasion(NamedTuple):
    """What a toolkit's own loop would know about a run."""

    dataset: str = ""
    restarts: bool = False
    """After each failure, as in VOT's supervised experiment."""
    keeps_masks: bool = True


class Toolkit:
    deterministic = True
    takes_masks = False

    def __init__(self, inner: Any, checkout: Checkout | None = None) -> None:
        self.inner, self.checkout, self.occasion = inner, checkout, Occasion()

    def call(self, method: str, *arguments: Any) -> Any:
        """The one way in, here and from another process."""
        if self.checkout is None:
            return getattr(self, method)(*arguments)
        with self.checkout.running() if method == "update" else self.checkout.loading():
            return getattr(self, method)(*arguments)

    def traits(self) -> tuple[bool, bool, dict[str, str]]:
        """Whether it is `deterministic` and `takes_masks`, and its fingerprint."""
        if self.checkout:
            self.checkout.reveal_inputs(self.inner)
        fingerprint = {"device": "cuda" if self.checkout.has_gpu else "cpu"} if self.checkout else {}
        return self.deterministic, self.takes_masks, fingerprint

    def begin(self, *occasion: Any) -> None:
        self.occasion = Occasion(*occasion)

    def first_box(self, numbers: Sequence[float]) -> Sequence[float]:
        """From a true box or a polygon's corners."""
        return numbers if len(numbers) == 4 else box_of_area(numbers)

    def init(self, image: np.ndarray, box: np.ndarray, mask: np.ndarray | None) -> None:
        raise NotImplementedError

    def update(self, image: np.ndarray) -> tuple[Any, Any]:
        """The region, and the confidence or None."""
        raise NotImplementedError


def enclosing_box(corners: Sequence[float]) -> list[float]:
    xs, ys = corners[::2], corners[1::2]
    return [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]


def box_of_area(corners: Sequence[float]) -> list[float]:
    """The toolkits' upright box for a rotated one, which is a pixel wider and taller than one of the same area."""
    points, (_, _, w, h) = np.reshape(corners, (-1, 2)), enclosing_box(corners)
    shrink = math.sqrt(np.linalg.norm(points[0] - points[1]) * np.linalg.norm(points[1] - points[2]) / (w * h))
    w, h = shrink * w + 1, shrink * h + 1
    return [np.mean(corners[::2]) - w / 2, np.mean(corners[1::2]) - h / 2, w, h]
