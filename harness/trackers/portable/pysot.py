"""Trackers that were written for pysot or a fork of it."""

from __future__ import annotations

import re
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from .checkout import Checkout, override
from .faults import WrongCall
from .objects import replaced
from .toolkit import Toolkit, box_of_area

_MARKER = "tracker/tracker_builder.py"
_NEEDS_AUTOGRAD = re.compile(rb"backward|\bgrad\b|batch_first")
"""A fork may learn as it tracks. With `batch_first`, attention takes another path without it, and rounds otherwise."""


def build(checkout: Checkout, config: str, snapshot: str, **settings: Any) -> Pysot:
    package = checkout.package_with(_MARKER)
    if package is None:
        raise WrongCall(f"{checkout.root} is no pysot checkout: no package in it has {_MARKER}.")
    config, snapshot = checkout.file("config", config), checkout.file("snapshot", snapshot)
    checkout.enter(package)
    configuration, models, trackers, weights = (
        checkout.imported(f"{package.name}.{name}")
        for name in ("core.config", "models.model_builder", "tracker.tracker_builder", "utils.model_load")
    )
    with checkout.loading():
        configuration.cfg.merge_from_file(config)
        override(configuration.cfg, settings)
        configuration.cfg.CUDA = checkout.has_gpu
        model = models.ModelBuilder()
    with checkout.loading(cuda_as_cpu=True):  # pysot's loader asks for a GPU whatever the configuration says
        model = _with_weights(model, weights.load_pretrain, snapshot)
    with checkout.loading():
        return Pysot(trackers.build_tracker((model.cuda() if checkout.has_gpu else model).eval()), checkout)


def _with_weights(model: Any, load_pretrain: Any, snapshot: str) -> Any:
    """pysot says nothing of layers that a snapshot lacks, and tracks with their random weights."""
    load = getattr(model, "load_state_dict", None)

    def load_aloud(*arguments: Any, **options: Any) -> Any:
        report = load and load(*arguments, **options)
        missing = [key for key in getattr(report, "missing_keys", ()) if not key.endswith("num_batches_tracked")]
        if missing:
            print(f"{snapshot} lacks {len(missing)} of the model's weights, such as {missing[0]}. They stay random.")
        return report

    with replaced(model, load_state_dict=load_aloud):
        return load_pretrain(model, snapshot)


class Pysot(Toolkit):
    """Gives BGR arrays. Its own loop records gradients unread, which takes a third of a small network's time."""

    def __init__(self, inner: Any, checkout: Checkout | None = None) -> None:
        super().__init__(inner, checkout)
        sources = (Path(file).read_bytes() for file in checkout.modules().values()) if checkout else None
        self._spares_gradients = sources is not None and not any(map(_NEEDS_AUTOGRAD.search, sources))

    def _gradients(self) -> Any:
        return sys.modules["torch"].no_grad() if self._spares_gradients and "torch" in sys.modules else nullcontext()

    def first_box(self, numbers: Sequence[float]) -> Sequence[float]:
        """It takes the centre to be half a pixel further on, except for the upright boxes of its VOT loop."""
        if len(numbers) == 4 and self.occasion.restarts:
            return numbers
        x, y, w, h = numbers if len(numbers) == 4 else box_of_area(numbers)
        return [x + 0.5, y + 0.5, w, h]

    def init(self, image: np.ndarray, box: np.ndarray, mask: np.ndarray | None) -> None:
        with self._gradients():
            self.inner.init(_as_bgr(image), list(box))

    def update(self, image: np.ndarray) -> tuple[Any, Any]:
        with self._gradients():
            found = self.inner.track(_as_bgr(image))
        if "mask" in found and self.occasion.keeps_masks:
            region = found["mask"] > self._mask_threshold()
        else:
            region = found["polygon" if "polygon" in found and self.occasion.restarts else "bbox"]
        return region, found.get("best_score")

    def _mask_threshold(self) -> float:
        cfg = getattr(sys.modules.get(type(self.inner).__module__), "cfg", None)
        return getattr(getattr(cfg, "TRACK", None), "MASK_THERSHOLD", 0.5)  # as pysot spells it


def _as_bgr(image: np.ndarray) -> np.ndarray:
    import cv2

    return cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
