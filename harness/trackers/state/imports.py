"""Makes sure that the code that runs is the code that was hashed.

Python trusts a .pyc file if the source's size and its time, in whole seconds, are unchanged, and it
never reads an imported module again. Either would run old code under the new code's hash.
"""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from harness.digests import Hasher
from harness.trackers.inputs.source import is_local


class FreshLoader(SourceFileLoader):
    digest: str | None = None
    """Of the text that was run, which the file may no longer hold."""

    def get_code(self, fullname: str) -> CodeType:
        text = self.get_data(self.path)
        self.digest = Hasher(text).hexdigest()
        return self.source_to_code(text, self.path)


class _FreshFinder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = None if name.startswith("harness.") else PathFinder.find_spec(name, path, target)
        if spec and spec.origin and type(spec.loader) is SourceFileLoader and is_local(spec.origin):
            spec.loader = FreshLoader(name, spec.origin)
        return spec


@contextmanager
def fresh_imports() -> Iterator[None]:
    """Inside, local modules are compiled from source. After, they and additions to the path are forgotten."""
    path, modules = list(sys.path), set(sys.modules)
    finder = _FreshFinder()
    sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
        sys.path[:] = path
        forget_all_but(modules)


def forget_all_but(modules: set[str]) -> None:
    """The local packages that were imported since these will be run again when they are next imported."""
    new = sys.modules.keys() - modules
    packages = {name.partition(".")[0] for name in new if is_fresh(sys.modules[name])} & new
    for name in new:
        if name.partition(".")[0] in packages:
            del sys.modules[name]


def running_code() -> dict[Path, str]:
    """The hash of each file that was imported afresh, as it was then."""
    loaders = [module.__loader__ for module in list(sys.modules.values()) if is_fresh(module)]
    return {
        Path(loader.path).resolve(): loader.digest
        for loader in loaders
        if isinstance(loader, FreshLoader) and loader.digest
    }


def is_fresh(module: Any) -> bool:
    return isinstance(getattr(module, "__dict__", {}).get("__loader__"), FreshLoader)
