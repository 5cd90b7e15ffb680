"""Puts the toolkits' trackers behind the harness's interface, from a checkout or as live objects."""

import functools
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from harness.errors import UsageError
from harness.geometry.mask import Mask
from harness.geometry.shapes import Box, Polygon, Region, as_region
from harness.trackers.adapters.other_python import OtherPython
from harness.trackers.interface import Prediction, Tracker, has_interface
from harness.trackers.portable import got10k as got10k_toolkit
from harness.trackers.portable import pysot as pysot_toolkit
from harness.trackers.portable import pytracking as pytracking_toolkit
from harness.trackers.portable.checkout import Checkout
from harness.trackers.portable.faults import WrongCall
from harness.trackers.portable.toolkit import Occasion, Toolkit


class Adapted(Tracker):
    pixel_base = 0
    """The runner sets this to the benchmark's."""

    def __init__(self, toolkit: Toolkit | OtherPython) -> None:
        self.toolkit = toolkit
        self.deterministic, self._takes_masks, self._fingerprint = toolkit.call("traits")

    def begin(self, occasion: Occasion) -> None:
        self.toolkit.call("begin", *occasion)

    def first_box(self, region: Region) -> Region:
        """What its own toolkit would give it."""
        if isinstance(region, Mask) and self._takes_masks:
            return region
        outline = region.enclosing_box() if isinstance(region, Mask) else region
        box = self.toolkit.call("first_box", _moved(outline, self.pixel_base).numbers)
        return _moved(as_region(box), -self.pixel_base)

    def init(self, image: np.ndarray, box: Region) -> None:
        mask = np.asarray(box.in_frame((image.shape[1], image.shape[0]))) if isinstance(box, Mask) else None
        self.toolkit.call("init", image, np.array(_moved(box.enclosing_box(), self.pixel_base), float), mask)

    def update(self, image: np.ndarray) -> Region | Prediction:
        found, confidence = self.toolkit.call("update", image)
        region = _moved(as_region(found), -self.pixel_base)
        return region if confidence is None else Prediction(region, {"confidence": confidence})

    def fingerprint(self) -> Mapping[str, str]:
        return self._fingerprint


class Outside(Adapted):
    """In a process of its own environment."""

    toolkit: OtherPython

    def fingerprint(self) -> Mapping[str, str]:
        return {**super().fingerprint(), "interpreter": self.toolkit.facts["build"]}

    def close(self) -> None:
        self.toolkit.close()


def _moved(region: Region, offset: float) -> Region:
    if isinstance(region, Mask):
        return region
    if isinstance(region, Box):
        return Box(region.x + offset, region.y + offset, region.w, region.h)
    return Polygon(tuple((x + offset, y + offset) for x, y in region.points))


def _from_checkout(
    toolkit: ModuleType, /, device: str, repo: Path, python: str | None, cuda_as_cpu: bool, **settings: Any
) -> Adapted:
    place = str(repo), device, cuda_as_cpu
    arguments = {name: str(value) if isinstance(value, Path) else value for name, value in settings.items()}
    try:
        if python:
            return Outside(OtherPython(python, toolkit.__name__.rpartition(".")[2], place, arguments))
        return Adapted(toolkit.build(Checkout(*place), **arguments))
    except WrongCall as error:
        raise UsageError(str(error)) from None


got10k = functools.partial(_from_checkout, got10k_toolkit)
pysot = functools.partial(_from_checkout, pysot_toolkit)
pytracking = functools.partial(_from_checkout, pytracking_toolkit)


def wrap_got10k(tracker: Any) -> Adapted | None:
    return Adapted(got10k_toolkit.Got10k(tracker)) if hasattr(tracker, "is_deterministic") else None


def wrap_pysot(tracker: Any) -> Adapted | None:
    return Adapted(pysot_toolkit.Pysot(tracker)) if _is_called_by(tracker, "init") else None


def wrap_pytracking(tracker: Any) -> Adapted | None:
    return Adapted(pytracking_toolkit.Pytracking(tracker)) if _is_called_by(tracker, "initialize") else None


def _is_called_by(tracker: Any, start: str) -> bool:
    """And by `track`. One with `init` and `update` is the harness's own, whatever else it has."""
    return hasattr(tracker, start) and hasattr(tracker, "track") and not has_interface(tracker)
