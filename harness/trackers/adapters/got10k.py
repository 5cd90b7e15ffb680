"""Runs a tracker that was written for the got10k toolkit, whether or not that is installed."""

import importlib.machinery
import importlib.util
import logging
import math
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from harness.geometry.mask import Mask
from harness.geometry.shapes import Box, Polygon, Region, as_region
from harness.trackers.interface import Tracker

log = logging.getLogger(__name__)


class _BaseClass:
    """Stands in for `got10k.trackers.Tracker`."""

    def __init__(self, name: str, is_deterministic: bool = False) -> None:
        self.name, self.is_deterministic = name, is_deterministic


def provide_base_class() -> None:
    """Let `from got10k.trackers import Tracker` succeed without got10k."""
    if "got10k" in sys.modules or importlib.util.find_spec("got10k"):
        return
    for name in ("got10k", "got10k.trackers"):
        sys.modules[name] = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, None, is_package=True))
    vars(sys.modules["got10k.trackers"])["Tracker"] = _BaseClass
    vars(sys.modules["got10k"])["trackers"] = sys.modules["got10k.trackers"]


def adapted(tracker: Any) -> Any:
    """A got10k tracker behind the harness's interface, and any other as it is."""
    is_got10k = hasattr(tracker, "is_deterministic") and not isinstance(tracker, Tracker)
    return Got10kTracker(tracker) if is_got10k else tracker


class Got10kTracker(Tracker):
    """Gives what got10k gives: PIL images, and the box as an array, numbered as in the benchmark's files."""

    pixel_base = 0
    """The runner sets this to the benchmark's."""

    def __init__(self, inner: Any) -> None:
        from PIL import Image

        self.inner = inner
        self.deterministic = bool(inner.is_deterministic)
        self._as_image: Any = Image.fromarray

    @staticmethod
    def first_box(region: Region) -> Box:
        """From a rotated box, got10k's is a pixel wider and taller than one of the same area."""
        if not isinstance(region, Polygon):
            return region.enclosing_box()
        outer, (first, second, third, *_) = region.enclosing_box(), region.points
        shrink = math.sqrt(math.dist(first, second) * math.dist(second, third) / (outer.w * outer.h))
        return Box.around(*region.centre, outer.w * shrink + 1, outer.h * shrink + 1)

    def init(self, image: np.ndarray, box: Box) -> None:
        try:
            self.inner.init(self._as_image(image), np.array(_moved(box, self.pixel_base)))
        except AttributeError as error:
            # A class with a `track` of its own, as in siamfc-pytorch, reads its frames as arrays there.
            owner = next((kind for kind in type(self.inner).__mro__ if "track" in vars(kind)), None)
            if self._as_image is np.asarray or owner is None or owner.__module__.startswith("got10k."):
                raise
            log.warning("%s takes no PIL image (%s), so it gets RGB arrays.", type(self.inner).__name__, error)
            self._as_image = np.asarray
            self.init(image, box)

    def update(self, image: np.ndarray) -> Region:
        return _moved(as_region(self.inner.update(self._as_image(image))), -self.pixel_base)

    def fingerprint(self) -> Mapping[str, str]:
        return {"device": str(self.inner.device).partition(":")[0]} if hasattr(self.inner, "device") else {}


def _moved(region: Region, offset: float) -> Region:
    if isinstance(region, Mask):
        return region
    if isinstance(region, Box):
        return Box(region.x + offset, region.y + offset, region.w, region.h)
    return Polygon(tuple((x + offset, y + offset) for x, y in region.points))
