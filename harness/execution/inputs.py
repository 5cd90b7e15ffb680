"""Notices which files a tracker reads, so that results never outlive a change to its weights or settings."""

import functools
import os
import sys
import threading
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness import files
from harness.execution.source import is_local

HOME = "<tracker>"
"""Stands for the folder of the tracker's file or package, so that a project can be moved or copied."""
_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/", "/run/", os.path.expanduser("~/."))  # noqa: PTH111
_NOT_INPUTS = (".pyc", ".lock", ".jpg", ".jpeg", ".png", ".bmp")

_watching = threading.local()


class InputWatch:
    """While it is entered, it notes the files that this thread opens from Python."""

    def __init__(self) -> None:
        self.home: Path | None = None
        self.ignored: Collection[Path] = ()
        self.is_enabled = True
        self._opened: dict[str, bool] = {}
        self._named: set[str] = set()
        self._reported: dict[str, bool] = {}
        _install_hook()

    def __enter__(self) -> None:
        _watching.opened = self._opened if self.is_enabled else None

    def __exit__(self, *exception: object) -> None:
        _watching.opened = None

    def name(self, path: str | Path) -> None:
        """Count this as an input wherever it lies, if it is a file."""
        self._named.add(os.path.expanduser(path))  # noqa: PTH111

    def news(self) -> dict[str, str | None]:
        """As `Manifest.inputs`, for the files that have not been reported before."""
        opened = dict.fromkeys(self._named, False) | (self._opened if self.is_enabled else {})
        news: dict[str, str | None] = {}
        for text, is_written in opened.items() - self._reported.items():
            self._reported[text] = is_written
            with suppress(OSError, ValueError):  # a parameter's text need not be a path at all
                if (text in self._named or self._matters(text)) and (digest := is_written or _digest(Path(text))):
                    news[self._key(Path(text))] = None if digest is True else digest
        return news

    def _matters(self, text: str) -> bool:
        path = Path(text).resolve()
        if text.lower().endswith(_NOT_INPUTS) or "__pycache__" in path.parts or path in self.ignored:
            return False
        if self.home and path.is_relative_to(self.home) and not is_local(self.home):
            return True  # an installed plugin's own data
        is_at_home = self.home and self.home != Path.home() and path.is_relative_to(self.home)
        return is_local(path) and bool(is_at_home or not str(path).startswith(_SYSTEM))

    def _key(self, path: Path) -> str:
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


@functools.cache
def _install_hook() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (opened := getattr(_watching, "opened", None)) is not None:
            path, _, flags = arguments
            if not isinstance(path, int):
                text = os.fsdecode(path)
                opened[text] = opened.get(text, False) or bool(flags & (os.O_WRONLY | os.O_CREAT))

    sys.addaudithook(note)
