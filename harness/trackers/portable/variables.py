"""Notices which environment variables are read and set, and by whose code."""

from __future__ import annotations

import os
import sys
from typing import Any, Callable, Iterator


def listen_to_variables(listener: Callable[[], Any]) -> None:
    """`listener` gives whoever listens now, if any: an object with the three `hear_` methods that are called here."""
    _WatchedEnvironment.listener = staticmethod(listener)
    os.environ.__class__ = _WatchedEnvironment  # in place, for the sake of `from os import environ`


class _Listed(str):
    """A variable's name that came from going through them all, as copying the environment does."""


class _WatchedEnvironment(os._Environ):
    listener: Any

    def __getitem__(self, name: str) -> str:
        value = None
        try:
            value = super().__getitem__(name)
            return value
        finally:
            listener = isinstance(name, str) and type(name) is not _Listed and self.listener()
            if listener:
                listener.hear_variable(name, value, _users_file())

    def __setitem__(self, name: str, value: str) -> None:
        super().__setitem__(name, value)
        listener = self.listener()
        if listener:
            listener.hear_assignment(name, _users_file())

    def __iter__(self) -> Iterator[str]:
        listener = self.listener()
        if not listener:
            return super().__iter__()
        listener.hear_whole_environment()
        return map(_Listed, super().__iter__())


def _users_file() -> str:
    """That of whoever used `os.environ`, past its own methods."""
    frame: Any = sys._getframe(1)
    while frame and frame.f_globals.get("__name__") in (__name__, "os", "collections.abc", "posixpath"):
        frame = frame.f_back
    return frame.f_code.co_filename if frame else "<frozen>"
