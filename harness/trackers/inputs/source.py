"""Finds the code that a tracker is made of, by reading files and never by importing them."""

import ast
import functools
import importlib.machinery
import importlib.util
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from harness.digests import file_digest, text_digest
from harness.trackers.portable.checkout import INSTALL_NAMES
from harness.trackers.portable.checkpoints import WEIGHTS_SUFFIXES

HARNESS = Path(__file__).resolve().parents[2]
_MODULE_SUFFIXES = (*importlib.machinery.EXTENSION_SUFFIXES, ".py")

# Not on first use: sysconfig imports a module then, and our import hook asks `is_local` about that one.
_LIBRARIES = (HARNESS, *(Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "platstdlib")))


@functools.lru_cache(1 << 14)
def is_local(path: str | Path) -> bool:
    """Not part of Python, an installed library or the harness. torchkit is, as trackers compute with it."""
    real = Path(path).resolve()
    is_library = not INSTALL_NAMES.isdisjoint(real.parts) or any(map(real.is_relative_to, _LIBRARIES))
    return real.is_relative_to(HARNESS / "torchkit") or not is_library


@dataclass
class SourceFiles:
    files: dict[Path, str] = field(default_factory=dict)
    """Each file's hash."""
    weights: set[Path] = field(default_factory=set)
    """Model files that the code names. Compiled libraries open these unseen."""
    imported: set[str] = field(default_factory=set)
    """The top-level name of all that the code imports."""

    @property
    def digest(self) -> str:
        """The same wherever the files lie."""
        named = sorted(f"{path.name} {digest}" for path, digest in self.files.items())
        return text_digest("\n".join(named))

    def add_module(self, name: str) -> None:
        """The whole package that holds this module, even an installed one, and the local code that it imports."""
        top = sys.modules[name.partition(".")[0]]
        if file := getattr(top, "__file__", None):
            paths = Path(file).parent.rglob("*") if hasattr(top, "__path__") else [Path(file)]
        else:  # a namespace package may be any folder at all
            paths = [Path(sys.modules[name].__file__ or "")]
        for path in paths:
            if path.name.endswith(_MODULE_SUFFIXES) and not path.name.startswith(".") and path.is_file():
                self.add_file(path)

    def add_file(self, first: Path) -> None:
        """A file and the local modules that it imports, at once or inside functions."""
        pending = [first]
        while pending:
            path = pending.pop().resolve()
            if path in self.files:
                continue
            self.files[path] = file_digest(path)
            if path.suffix == ".py":
                with suppress(SyntaxError, ValueError):  # importing it will say so, if it ever is imported
                    for node in ast.walk(ast.parse(path.read_bytes())):
                        pending += _imported_files(node, path.parent)
                        self.imported.update(name.partition(".")[0] for name in _absolute_imports(node))
                        if isinstance(node, ast.Constant) and str(node.value).endswith(WEIGHTS_SUFFIXES):
                            self.weights |= {Path(str(node.value)), path.parent / str(node.value)}


def _absolute_imports(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    return [node.module] if isinstance(node, ast.ImportFrom) and node.module and not node.level else []


def _imported_files(node: ast.AST, folder: Path) -> Iterator[Path]:
    if isinstance(node, ast.Import):
        for alias in node.names:
            yield from _absolute(alias.name.split("."))
    elif isinstance(node, ast.ImportFrom):
        for alias in node.names:
            parts = [*(node.module.split(".") if node.module else []), alias.name]
            base = folder.joinpath(*[".."] * (node.level - 1))
            yield from _along(parts, [base]) if node.level else _absolute(parts)


def _absolute(parts: list[str]) -> Iterable[Path]:
    try:
        top = importlib.util.find_spec(parts[0])
    except (ImportError, ValueError):
        return []
    if top is None or (top.origin and parts[0] != "harness" and not (top.has_location and is_local(top.origin))):
        return []
    inside = _along(parts[1:], map(Path, top.submodule_search_locations or []))
    return filter(is_local, [*([Path(top.origin)] if top.origin else []), *inside])


def _along(parts: list[str], folders: Iterable[Path]) -> Iterator[Path]:
    """The files that importing these nested names from these folders runs."""
    for folder in folders:
        for part in parts:
            folder = folder / part
            candidates = [folder / "__init__.py", *(folder.with_name(part + suffix) for suffix in _MODULE_SUFFIXES)]
            yield from (path for path in candidates if path.is_file())
