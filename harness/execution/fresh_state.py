"""Puts a tracker back as it was built, so that its boxes do not depend on what its worker ran before."""

import random
import sys
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from harness.execution.source import is_local

MODEL_BYTES = 1 << 20
"""A larger array is taken for weights, and is not copied."""


def remember_state(tracker: Any) -> Callable[[], None]:
    """Return what restores, in place, the attributes, containers, small arrays and random generators.

    It follows objects of the tracker's own classes. Networks and other libraries' objects are left alone.
    """
    package = type(tracker).__module__.partition(".")[0]
    undo: list[Callable[[], Any]] = []
    pending: list[Any] = [getattr(tracker, "__dict__", None)]
    seen = set()
    while pending:
        item = pending.pop()
        if id(item) in seen or isinstance(item, str | int | float):
            continue
        seen.add(id(item))
        if isinstance(item, dict | set | list | deque):
            refill = item.update if isinstance(item, dict | set) else item.extend
            undo += [item.clear, partial(refill, item.copy())]
            pending += item.values() if isinstance(item, dict) else item
        elif isinstance(item, tuple):
            pending += item
        elif isinstance(item, np.ndarray) and item.flags.writeable and item.nbytes <= MODEL_BYTES:
            undo.append(partial(np.copyto, item, item.copy()))
        elif isinstance(item, np.random.Generator):
            undo.append(partial(setattr, item.bit_generator, "state", item.bit_generator.state))
        elif isinstance(item, np.random.RandomState) or (
            type(item).__module__.startswith("torch") and hasattr(item, "get_state")
        ):
            undo.append(partial(item.set_state, item.get_state()))
        elif type(item) is random.Random:
            undo.append(partial(item.setstate, item.getstate()))
        elif _is_own(item, package):
            pending.append(vars(item))

    def restore() -> None:
        for step in undo:
            step()

    return restore


def _is_own(item: Any, package: str) -> bool:
    module = type(item).__module__
    file = getattr(sys.modules.get(module), "__file__", None)
    is_own_class = module.partition(".")[0] in (package, "__main__") or bool(file and is_local(file))
    return is_own_class and hasattr(item, "__dict__") and not hasattr(item, "state_dict")
