"""OpenCV's trackers, kept from the boxes that make them raise or never return."""

import ctypes
import sys
from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np

import harness

SMALLEST_SIDE = 10
MARGIN = 8
"""They sample the background around the box, so it must leave some."""


class OpenCvTracker(harness.Tracker):
    """Follows a whole-pixel box inside the frame, and carries its motion over to the box that it was given."""

    deterministic = True

    def create(self) -> Any:
        name = f"Tracker{type(self).__name__}"
        return getattr(cv2 if hasattr(cv2, name) else vars(cv2)["legacy"], name).create()

    def confidence(self, is_found: bool) -> float:
        return float(is_found)

    def init(self, image: np.ndarray, box: harness.Box) -> None:
        self.first = self.box = box
        self.inner: Any = None
        frame = np.array(image.shape[1::-1])
        size = np.minimum(np.maximum(np.round([box.w, box.h]), SMALLEST_SIDE), frame - 2 * MARGIN)
        if size.min() < SMALLEST_SIDE:
            return
        corner = np.clip(np.round(np.subtract(box.centre, size / 2)), 0, frame - size - 1)
        self.followed = harness.Box(*corner, *size)
        # Both generators start as in a new process, so the boxes do not depend on what ran before.
        cv2.setRNGSeed(0)
        ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).srand(1)
        inner = self.create()
        try:
            if inner.init(cv2.cvtColor(image, cv2.COLOR_RGB2BGR), tuple(map(int, self.followed))) is not False:
                self.inner = inner
        except cv2.error:
            pass  # with nothing to learn from, it stays where it is

    def update(self, image: np.ndarray) -> harness.Prediction:
        try:
            is_found, found = self.inner.update(cv2.cvtColor(image, cv2.COLOR_RGB2BGR)) if self.inner else (False, ())
        except cv2.error:
            is_found = False
        if is_found := is_found and harness.Box(*found).is_valid:
            now = harness.Box(*found)
            x, y = np.add(self.first.centre, now.centre) - self.followed.centre
            w, h = self.first.w * now.w / self.followed.w, self.first.h * now.h / self.followed.h
            self.box = harness.Box.around(x, y, w, h)
        return harness.Prediction(self.box, {"confidence": self.confidence(is_found)})

    def fingerprint(self) -> Mapping[str, str]:
        return {"opencv": cv2.__version__}


class MIL(OpenCvTracker): ...


class KCF(OpenCvTracker): ...


class CSRT(OpenCvTracker): ...


class MOSSE(OpenCvTracker): ...


class MedianFlow(OpenCvTracker): ...


class Boosting(OpenCvTracker): ...
