"""Trackers mostly share their annotations, so those are read once. Masks are too large to keep."""

from collections.abc import Callable
from typing import Any, TypeVar

from harness.datasets.sequence import Sequence

Read = TypeVar("Read", bound=Callable[..., Sequence | None])


def read_once(read: Read) -> Read:
    kept: dict[Any, Sequence | None] = {}
    latest: dict[Any, Sequence | None] = {}

    def cached(*arguments: Any) -> Sequence | None:
        if arguments in kept or arguments in latest:
            return kept.get(arguments) or latest.get(arguments)
        latest.clear()
        sequence = read(*arguments)
        (latest if sequence and sequence.has_masks else kept)[arguments] = sequence
        return sequence

    return cached  # type: ignore[return-value]
