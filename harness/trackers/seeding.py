"""Seeds by sequence and repetition, so that boxes do not depend on which worker ran what before."""

import importlib.util
import random
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.machinery import ModuleSpec
from typing import Any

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


_late_seeder = _LateSeeder()


def seed_everything(seed: int, sequence: str, run: str) -> None:
    number = _late_seeder.number = zlib.crc32(f"{seed}/{sequence}/{run}".encode())
    random.seed(number)
    np.random.seed(number)
    for name, seeder in _SEEDERS.items():
        if library := sys.modules.get(name):
            seeder(library, number)
    if _late_seeder not in sys.meta_path:
        sys.meta_path.insert(0, _late_seeder)


@contextmanager
def generators_kept() -> Iterator[None]:
    """Afterwards the caller's generators are as they were, but for OpenCV's, which cannot be read."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        if torch := sys.modules.get("torch"):
            gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
            stack.enter_context(torch.random.fork_rng(gpus, device_type="cuda"))
        try:
            yield
        finally:
            if _late_seeder in sys.meta_path:
                sys.meta_path.remove(_late_seeder)
