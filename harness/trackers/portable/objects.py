"""Finds and replaces things in other people's objects."""

from __future__ import annotations

import gc
from contextlib import contextmanager
from types import FrameType, FunctionType, GeneratorType, ModuleType
from typing import Any, Iterator

_CODE = (type, FunctionType, ModuleType, FrameType, GeneratorType)
"""Through any of them, all of the process is in reach."""


def reachable(root: Any) -> Iterator[Any]:
    """What it holds, however deeply, short of classes, functions and modules."""
    seen, pending = {id(root): root}, [root]
    while pending:
        item = pending.pop()
        yield item
        for held in gc.get_referents(item):
            if id(held) not in seen and not issubclass(type(held), _CODE):
                seen[id(held)] = held
                pending.append(held)


def holders(root: Any, attribute: str) -> list[Any]:
    """The objects within it that have this attribute of their own."""
    return [item for item in reachable(root) if type(item).__dictoffset__ and attribute in vars(item)]


@contextmanager
def replaced(owner: Any, **values: Any) -> Iterator[None]:
    """Attributes of a module, a class or an instance, which may be inherited."""
    own = {name: vars(owner)[name] for name in values if name in vars(owner)}
    for name, value in values.items():
        setattr(owner, name, value)
    try:
        yield
    finally:
        for name in values:
            setattr(owner, name, own[name]) if name in own else delattr(owner, name)
