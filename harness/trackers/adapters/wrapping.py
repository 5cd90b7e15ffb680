"""Finds the adapter for an object that is no `harness.Tracker`."""

from collections.abc import Iterable
from typing import Any

from harness import registry
from harness.descriptions import resolve
from harness.trackers.interface import Tracker


def registered_wrappers() -> tuple[Any, ...]:
    return tuple(adapter.wrap for adapter in registry.described("adapter") if adapter.wrap)


def adapted(tracker: Any, wrappers: Iterable[Any] | None = None) -> Any:
    """Behind the harness's interface if an adapter knows it, and else as it is."""
    if isinstance(tracker, Tracker):
        return tracker
    offers = (resolve(wrap)(tracker) for wrap in (registered_wrappers() if wrappers is None else wrappers))
    return next((offer for offer in offers if offer is not None), tracker)
