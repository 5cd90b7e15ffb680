"""Light descriptions of what plugins register, so that listing them imports nothing heavy."""

import inspect
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from harness.parameters import Parameter, parameters_of


def resolve(target: Any) -> Any:
    """The object that a `"module:name"` string stands for; anything else is itself."""
    return pkgutil.resolve_name(target) if isinstance(target, str) else target


@dataclass(frozen=True)
class Lazy:
    """Stands in for a protocol, executor or command until it is asked for by name."""

    name: str
    summary: str
    target: str


@dataclass(frozen=True)
class TrackerInfo:
    name: str
    factory: str | Callable[..., Any]
    """Called with every parameter as a keyword, and with `device` if it names that argument."""
    summary: str = ""
    parameters: tuple[Parameter, ...] = ()

    @classmethod
    def of(cls, tracker: Callable[..., Any], name: str) -> "TrackerInfo":
        """Describe a tracker class that is cheap to import, from its signature and docstring."""
        summary = inspect.cleandoc(tracker.__doc__ or "").partition("\n")[0]
        return cls(name, tracker, summary, parameters_of(tracker))
