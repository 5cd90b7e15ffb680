"""What a plugin registers for a tracker, so that listing it imports nothing heavy."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from harness.trackers.parameters import Parameter, parameters_of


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
