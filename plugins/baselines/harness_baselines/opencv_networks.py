"""OpenCV's trackers that run a network from the user's model files."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

import harness
from harness_baselines.opencv import OpenCvTracker
from harness_baselines.opencv_build import WITH_MODEL_FILES


class Network(OpenCvTracker):
    def __init__(self, name: str, models: tuple[Path, ...]) -> None:
        self.name = next(known for known in WITH_MODEL_FILES if known.lower() == name)
        fields = WITH_MODEL_FILES[self.name]
        if not hasattr(cv2, f"Tracker{self.name}"):
            raise harness.UsageError(f"OpenCV {cv2.__version__} has no {self.name} tracker.")
        if len(models) != len(fields):
            raise harness.UsageError(f"{self.name} takes models={'+'.join(fields).upper()}.")
        if missing := [path for path in models if not path.is_file()]:
            raise harness.UsageError(f"{missing[0]} does not exist.")
        self.files = dict(zip(fields, map(str, models), strict=True))
        self._try_models()

    def _try_models(self) -> None:
        """Later, OpenCV's errors are taken for a lost target, and wrong files would be scored as a tracker."""
        image = np.random.default_rng(0).integers(0, 255, (240, 320, 3), np.uint8)
        try:
            inner = self.create()
            inner.init(image, (140, 100, 40, 40))
            inner.update(image)
        except cv2.error as error:
            files = ", ".join(f"{field} {path}" for field, path in self.files.items())
            raise harness.UsageError(f"OpenCV's {self.name} cannot run with {files}: {error.err}") from error

    def create(self) -> Any:
        kind = getattr(cv2, f"Tracker{self.name}")
        parameters = kind.Params()
        for field, path in self.files.items():
            setattr(parameters, field, path)
        return kind.create(parameters)

    def confidence(self, is_found: bool) -> float:
        has_score = is_found and hasattr(self.inner, "getTrackingScore")
        return self.inner.getTrackingScore() if has_score else float(is_found)
