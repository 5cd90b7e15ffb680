"""Trackers that were written for the got10k toolkit, whether or not that is installed."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import logging
import sys
from pathlib import Path
from typing import Any

import numpy as np

from .checkout import Checkout
from .faults import WrongCall
from .toolkit import Toolkit

log = logging.getLogger(__name__)


class _BaseClass:
    """Stands in for `got10k.trackers.Tracker`."""

    def __init__(self, name: str, is_deterministic: bool = False) -> None:
        self.name, self.is_deterministic = name, is_deterministic


def provide_base_class() -> None:
    """Let `from got10k.trackers import Tracker` succeed without got10k."""
    if "got10k" in sys.modules:
        return
    found = importlib.util.find_spec("got10k")  # which may be a folder with the dataset
    if found and any(Path(folder, "trackers").is_dir() for folder in found.submodule_search_locations or ()):
        return
    for name in ("got10k", "got10k.trackers"):
        sys.modules[name] = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, None, is_package=True))
    vars(sys.modules["got10k.trackers"])["Tracker"] = _BaseClass
    vars(sys.modules["got10k"])["trackers"] = sys.modules["got10k.trackers"]


def build(checkout: Checkout, tracker: str, **arguments: Any) -> Got10k:
    module, _, name = tracker.partition(":")
    top = checkout.root / module.partition(".")[0]
    if not (name and (top.is_dir() or top.with_suffix(".py").is_file())):
        raise WrongCall(f"tracker= takes package.module:Class, of a module in {checkout.root}, and not {tracker}.")
    for key, value in arguments.items():
        if isinstance(value, str) and Path(value).expanduser().is_file():
            arguments[key] = checkout.file(key, str(Path(value).expanduser()))
    checkout.enter(top)
    provide_base_class()
    kind = getattr(checkout.imported(module), name, None)
    if kind is None:
        raise WrongCall(f"{module} has no class {name}.")
    with checkout.loading():
        return Got10k(kind(**arguments), checkout)


class Got10k(Toolkit):
    """Gives PIL images, and the box as an array."""

    def __init__(self, inner: Any, checkout: Checkout | None = None) -> None:
        from PIL import Image

        super().__init__(inner, checkout)
        self.deterministic = bool(getattr(inner, "is_deterministic", False))
        self._as_image: Any = Image.fromarray

    def traits(self) -> tuple[bool, bool, dict[str, str]]:
        deterministic, takes_masks, fingerprint = super().traits()
        if hasattr(self.inner, "device"):
            fingerprint["device"] = str(self.inner.device).partition(":")[0]
        return deterministic, takes_masks, fingerprint

    def init(self, image: np.ndarray, box: np.ndarray, mask: np.ndarray | None) -> None:
        try:
            self.inner.init(self._as_image(image), box.copy())
        except AttributeError as error:
            # A class with a `track` of its own, as in siamfc-pytorch, reads its frames as arrays there.
            owner = next((kind for kind in type(self.inner).__mro__ if "track" in vars(kind)), None)
            if self._as_image is np.asarray or owner is None or owner.__module__.startswith("got10k."):
                raise
            log.warning("%s takes no PIL image (%s), so it gets RGB arrays.", type(self.inner).__name__, error)
            self._as_image = np.asarray
            self.init(image, box, mask)

    def update(self, image: np.ndarray) -> tuple[Any, Any]:
        return self.inner.update(self._as_image(image)), None
