"""Imports the class that a SPEC names by its file or its module."""

import ast
import importlib
import importlib.util
import inspect
import re
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from harness.errors import UsageError, unknown
from harness.trackers.portable.got10k import provide_base_class
from harness.trackers.state.imports import FreshLoader, is_fresh


def class_in_module(module: str, name: str) -> Callable[..., Any]:
    """The module is looked for in the working directory first, as by `python -m`."""
    sys.path.insert(0, str(Path.cwd()))
    provide_base_class()
    try:
        return _class_in(importlib.import_module(module), name, module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        raise UsageError(f"There is no module {error.name}, in {Path.cwd()} or installed.") from None


def class_in_file(file: Path, name: str) -> Callable[..., Any]:
    top = _top_package(file)
    if top and _needs_package(file, top) and _is_free(top):
        sys.path[:0] = [str(top.parent), str(file.parent)]
        provide_base_class()
        return _class_in(_import_from_package(file, top), name, file.name)
    sys.path.insert(0, str(file.parent))
    sys.path += [str(top.parent)] if top else []
    provide_base_class()
    module_name = _module_name(file)
    module_spec = importlib.util.spec_from_file_location(module_name, file, loader=FreshLoader(module_name, str(file)))
    assert module_spec and module_spec.loader
    module = sys.modules[module_name] = importlib.util.module_from_spec(module_spec)
    module_spec.loader.exec_module(module)
    return _class_in(module, name, file.name)


def _class_in(module: ModuleType, name: str, place: str) -> Callable[..., Any]:
    if inspect.isclass(found := getattr(module, name, None)):
        return found
    classes = [key for key, value in inspect.getmembers(module, inspect.isclass) if hasattr(value, "update")]
    raise unknown(f"tracker class in {place}", name, classes)


def _imports(file: Path) -> list[tuple[int, str]]:
    """Each one's level, which is 0 unless it is relative, and its top module."""
    nodes = list(ast.walk(ast.parse(file.read_bytes(), file)))
    found = [(node.level, node.module or "") for node in nodes if isinstance(node, ast.ImportFrom)]
    found += [(0, alias.name) for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return [(level, name.partition(".")[0]) for level, name in found]


def _top_package(file: Path) -> Path | None:
    """A relative import shows a package where there is no `__init__.py`."""
    depth, top = max((level for level, _ in _imports(file)), default=0), None
    for number, folder in enumerate(file.parents):
        if number >= depth and not ((folder / "__init__.py").is_file() and folder.name.isidentifier()):
            break
        top = folder
    return top


def _needs_package(file: Path, top: Path) -> bool:
    """A file that does not is spared the package's `__init__.py`, which may import all that training needs."""
    return any(level or name == top.name for level, name in _imports(file))


def _is_free(top: Path) -> bool:
    """What the caller's process has imported under that name may be another package, or an older text of this one."""
    known = sys.modules.get(top.name)
    return known is None or (is_fresh(known) and str(top) in getattr(known, "__path__", ()))


def _import_from_package(file: Path, top: Path) -> ModuleType:
    parts = file.relative_to(top.parent).with_suffix("").parts
    name = ".".join(parts).removesuffix(".__init__")
    if top.name not in sys.modules and not (top / "__init__.py").is_file():  # else a module of that name would win
        sys.modules[top.name] = ModuleType(top.name)
        vars(sys.modules[top.name]).update(__path__=[str(top)], __loader__=FreshLoader(top.name, str(top)))
    return importlib.import_module(name)


def _module_name(file: Path) -> str:
    """Its own if that is free, so that the processes which it spawns can import it."""
    found = PathFinder.find_spec(file.stem, [str(file.parent)])
    is_free = file.stem not in sys.stdlib_module_names and file.stem not in sys.modules
    if is_free and found and found.origin == str(file) and "." not in file.stem:
        return file.stem
    return "harness_tracker_" + re.sub(r"\W", "_", file.stem)
