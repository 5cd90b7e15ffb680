"""Notices which files a tracker reads, so that results never outlive a change to its weights or settings."""

import functools
import os
import sys
import threading
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import files
from harness.execution.source import WEIGHTS_SUFFIXES, is_local

HOME = "<tracker>"
"""Stands for the folder of the tracker's file or package, so that a project can be moved or copied."""
_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/lib", "/usr/share/", os.path.expanduser("~/."))  # noqa: PTH111
_NOT_INPUTS = (".pyc", ".lock", ".jpg", ".jpeg", ".png", ".bmp")
_SETTINGS = (".yaml", ".yml", ".toml", ".ini", ".cfg")

_current = threading.local()


@dataclass
class _Use:
    modified: int | None
    """The file's time when it was first used."""
    is_named: bool = False
    is_written: bool = False


class InputWatch:
    """While it is entered, it notes the files that this thread opens from Python."""

    def __init__(self) -> None:
        self.home: Path | None = None
        self.ignored: Collection[Path] = ()
        self.has_hashed_weights = False
        """Then only the tracker's own folder and settings files count: frameworks keep caches that decide nothing."""
        self._folder = Path.cwd()
        self._uses: dict[str, _Use] = {}
        self._unreported: set[str] = set()
        _install_hook()

    def __enter__(self) -> None:
        _current.watch = self

    def __exit__(self, *exception: object) -> None:
        _current.watch = None

    def note(self, text: str, is_named: bool = False, is_written: bool = False) -> None:
        """A named file is an input wherever it lies."""
        if text.lower().endswith(_NOT_INPUTS) and not (is_named or text in self._uses):
            return
        if Path.cwd() != self._folder:  # the tracker has changed directory
            text = str(Path(text).absolute())
        if text not in self._uses:
            self._uses[text] = _Use(_modified(self._folder / text))
            self._unreported.add(text)
        use = self._uses[text]
        if is_written and not use.is_written:
            self._unreported.add(text)
        use.is_named |= is_named
        use.is_written |= is_written

    def note_named(self, text: str) -> None:
        """What a parameter may name: a file, or a folder whose model files compiled code reads unseen."""
        self.note(text, is_named=True)
        with suppress(OSError, ValueError):
            for path in Path(text).iterdir():
                if path.name.endswith(WEIGHTS_SUFFIXES):
                    self.note(str(path), is_named=True)

    def news(self) -> dict[str, str | None]:
        """As `Manifest.inputs`, for the files that have not been reported before."""
        news: dict[str, str | None] = {}
        while self._unreported:
            text = self._unreported.pop()
            use, path = self._uses[text], self._folder / text
            with suppress(OSError, ValueError):  # a parameter's text need not be a path at all
                if not (use.is_named or self._matters(path.resolve())):
                    continue
                # Weights that the tracker has just downloaded are an input from now on.
                if use.is_written and not (use.modified is None and text.endswith(WEIGHTS_SUFFIXES)):
                    news[self._key(text)] = None
                elif digest := _digest(path):
                    is_as_read = use.modified in (None, _modified(path))
                    news[self._key(text)] = digest if is_as_read else "changed while it was read"
        return news

    def _matters(self, path: Path) -> bool:
        if "__pycache__" in path.parts or path in self.ignored:
            return False
        is_at_home = self.home is not None and path.is_relative_to(self.home)
        is_nearby = is_at_home or path.suffix in _SETTINGS
        if self.has_hashed_weights and (path.name.endswith(WEIGHTS_SUFFIXES) or not is_nearby):
            return False
        if self.home and is_at_home and not is_local(self.home):
            return True  # an installed plugin's own data
        is_own = path.name.endswith(WEIGHTS_SUFFIXES) or (is_at_home and self.home != Path.home())
        return is_local(path) and (is_own or not str(path).startswith(_SYSTEM))

    def _key(self, text: str) -> str:
        path = Path(text)
        return str(HOME / path.relative_to(self.home) if self.home and path.is_relative_to(self.home) else path)


def changed_inputs(stored: Mapping[str, str | None], loaded: Mapping[str, str | None], home: str) -> list[str]:
    """The files in which a stored set differs from a tracker that has just been loaded from `home`."""
    changed = []
    for key in {**stored, **loaded}:
        if stored.get(key, "") is not None and loaded.get(key, "") is not None:
            path = Path(key.replace(HOME, home, 1))
            if stored.get(key) != (loaded.get(key) or _digest(path)):
                changed.append(str(path))
    return changed


def _digest(path: Path) -> str | None:
    return files.digest(path) if path.is_file() and path.stat().st_size else None


def _modified(path: Path) -> int | None:
    with suppress(OSError, ValueError):
        return path.stat().st_mtime_ns
    return None


@functools.cache
def _install_hook() -> None:
    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (watch := getattr(_current, "watch", None)) and not isinstance(arguments[0], int):
            watch.note(os.fsdecode(arguments[0]), is_written=bool(arguments[2] & (os.O_WRONLY | os.O_CREAT)))

    sys.addaudithook(hear)
