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


@dataclass(frozen=True)
class Adapter(TrackerInfo):
    """Runs trackers that were written for another toolkit. Its SPEC's parameters say which one.

    Its factory gets `device` as the user gave it, so also `auto`. A parameter `repo` is the folder of the code.
    """

    wrap: str | Callable[[Any], Any] | None = None
    """Given an object that is no `Tracker`, returns a `Tracker` that calls it, or None if it is not this toolkit's."""
