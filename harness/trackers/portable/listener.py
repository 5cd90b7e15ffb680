"""Notices what a tracker reads in its own environment, where the harness's watch cannot listen."""

from __future__ import annotations

import builtins
import io
import os
import sys
from importlib.machinery import SourceFileLoader
from typing import Any, Callable

from .checkout import is_evidence, is_library
from .checkpoints import WEIGHTS_SUFFIXES
from .variables import listen_to_variables

# ruff: noqa: PTH100 (this runs for each file that is opened, and Paths are slow)

_EVENTS = ("open", "os.rename", "os.listdir", "os.scandir", "ctypes.dlopen", "sqlite3.connect")
VARIABLE_EVENT = "variable"


def listen(tell: Callable[[str, str, Any], None]) -> None:
    """`tell` gets an audit event, its path and the flags of an opening, or `VARIABLE_EVENT`, a name and its reader."""

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS or not isinstance(arguments[event == "os.rename"], (str, bytes, os.PathLike)):
            return
        path = os.path.abspath(os.fsdecode(arguments[event == "os.rename"]))
        counts = event != "os.listdir" or is_evidence(sys._getframe(1))
        if counts and (path.endswith(WEIGHTS_SUFFIXES) or not is_library(path)):
            tell(event, path, arguments[2] if event == "open" else 0)

    if hasattr(sys, "addaudithook"):
        sys.addaudithook(hear)
    else:
        _hear_opening(hear)
    variables = _Variables(tell)
    listen_to_variables(lambda: variables)
    _compile_from_source()


class _Variables:
    """Tells of those that the checkout's own code reads. All others are part of the environment that it was given."""

    def __init__(self, tell: Callable[[str, str, Any], None]) -> None:
        self._tell = tell
        self._assigned: set[str] = set()

    def hear_variable(self, name: str, value: str | None, reader: str) -> None:
        if name not in self._assigned and not is_library(reader):
            self._tell(VARIABLE_EVENT, name, reader)

    def hear_assignment(self, name: str, writer: str) -> None:
        self._assigned.add(name)

    def hear_whole_environment(self) -> None:
        pass


def _hear_opening(hear: Callable[[str, tuple[Any, ...]], None]) -> None:
    """Python 3.7 has no audit events."""
    plain_open = io.open

    def heard_open(file: Any, mode: str = "r", *more: Any, **options: Any) -> Any:
        hear("open", (file, mode, os.O_RDONLY if "r" in mode else os.O_WRONLY))
        return plain_open(file, mode, *more, **options)

    vars(builtins)["open"] = vars(io)["open"] = heard_open


def _compile_from_source() -> None:
    """Python would trust a .pyc file after an edit that keeps the size within one second, and write new ones."""
    cached = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> Any:
        if is_library(loader.path):
            return cached(loader, name)
        with open(loader.path, "rb") as file:  # noqa: PTH123
            return loader.source_to_code(file.read(), loader.path)

    SourceFileLoader.get_code = get_code  # type: ignore[assignment, method-assign]
