"""Seeds the global generators of Python and of the libraries that trackers use."""

from __future__ import annotations

import importlib.util
import random
import sys
from importlib.machinery import ModuleSpec
from typing import Any, Callable

import numpy as np

_SEEDERS: dict[str, Callable[[Any, int], Any]] = {
    "torch": lambda torch, number: torch.manual_seed(number),
    "cv2": lambda cv2, number: cv2.setRNGSeed(number >> 1),
}


class _LateSeeder:
    """Seeds a library that the tracker imports only after the others were seeded."""

    def __init__(self) -> None:
        self.number = 0
        self._underway: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in _SEEDERS or name in self._underway:
            return None
        self._underway.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._underway.remove(name)
        if spec and spec.loader and spec.submodule_search_locations:
            loader: Any = spec.loader
            execute = loader.exec_module

            def execute_and_seed(module: Any) -> None:
                self._underway.add(name)  # OpenCV imports itself
                try:
                    execute(module)
                finally:
                    self._underway.remove(name)
                _SEEDERS[name](sys.modules[name], self.number)

            loader.exec_module = execute_and_seed
        return spec


late_seeder = _LateSeeder()


def seed_generators(number: int) -> None:
    late_seeder.number = number
    random.seed(number)
    np.random.seed(number)
    for name, seeder in _SEEDERS.items():
        if sys.modules.get(name):
            seeder(sys.modules[name], number)
    if late_seeder not in sys.meta_path:
        sys.meta_path.insert(0, late_seeder)
