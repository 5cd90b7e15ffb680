"""Template matching by normalised cross-correlation."""

import cv2
import numpy as np

import harness


class Ncc(harness.Tracker):
    deterministic = True

    def __init__(self, search: float, rate: float) -> None:
        if search < 1 or not 0 <= rate <= 1:
            raise harness.UsageError("ncc needs search >= 1 and a rate from 0 to 1.")
        self.search, self.rate = search, rate

    def init(self, image: np.ndarray, box: harness.Box) -> None:
        self.box = box
        self.size = np.clip(np.round([box.w, box.h]), 2, image.shape[1::-1]).astype(int)
        self.template = self._patch(image, self.size)

    def update(self, image: np.ndarray) -> harness.Prediction:
        reach = max(round((self.search - 1) * self.size.max() / 2), 1)
        scores = cv2.matchTemplate(self._patch(image, self.size + 2 * reach), self.template, cv2.TM_CCOEFF_NORMED)
        lowest, best, _, peak = cv2.minMaxLoc(scores)
        if best > lowest:  # a blank patch matches everywhere equally
            centre = np.clip(np.add(self.box.centre, peak) - reach, 0, image.shape[1::-1])
            self.box = harness.Box.around(centre[0], centre[1], self.box.w, self.box.h)
        self.template += self.rate * (self._patch(image, self.size) - self.template)
        return harness.Prediction(self.box, {"confidence": best})

    def _patch(self, image: np.ndarray, size: np.ndarray) -> np.ndarray:
        x, y = np.clip(self.box.centre, 0, image.shape[1::-1])  # OpenCV reads out of bounds far outside the frame
        patch = cv2.getRectSubPix(image, size.tolist(), (x - 0.5, y - 0.5))
        return cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY).astype(np.float32)
