"""A hash of a class that has no file to hash, as in a notebook."""

import dis
import hashlib
import io
import pickle
import sys
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from harness.errors import UsageError

_NOT_BEHAVIOUR = {"__dict__", "__weakref__", "__module__", "__firstlineno__", "__slotnames__", "_abc_impl"}


def is_importable(item: Any) -> bool:
    """Whether another process could import this class or function."""
    top = (item.__module__ or "__main__").partition(".")[0]
    if top == "__main__" or "<" in item.__qualname__:
        return False
    return top in sys.builtin_module_names or any(finder.find_spec(top, None) for finder in sys.meta_path)


def code_digest(factory: Any) -> tuple[str, set[str]]:
    """The hash of its code and of all values that it refers to, and the modules that it uses.

    Unlike a pickle, this is the same in the next session: it leaves out file names, line numbers and ids.
    """
    stream = io.BytesIO()
    describer = _Describer(stream)
    try:
        describer.dump(factory)
    except (TypeError, pickle.PicklingError) as error:
        raise UsageError(
            f"{factory.__name__} uses a global that cannot be copied ({error}). Make it in __init__."
        ) from error
    return hashlib.sha256(stream.getvalue()).hexdigest(), describer.modules


class _Describer(cloudpickle.Pickler):
    """What it writes is only ever hashed."""

    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.modules: set[str] = set()

    def persistent_id(self, item: Any) -> Any:
        if isinstance(item, str):
            return b"text " + item.encode(errors="replace")  # else it would matter which strings are one object
        if isinstance(item, set | frozenset):
            return tuple(sorted(item, key=repr))
        if type(item).__module__.startswith("torch") and hasattr(item, "detach"):
            return pickle.dumps(item.detach().cpu().double().numpy())  # a tensor's pickle holds its address
        return None

    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, ModuleType):
            self.modules.add(item.__name__)
        elif isinstance(item, CodeType):
            return dict, (), [item.co_code, item.co_consts, item.co_names]
        elif isinstance(item, type | FunctionType):
            if is_importable(item):
                self.modules.add(item.__module__)
            elif isinstance(item, type):
                return dict, (), [item.__bases__, {k: v for k, v in vars(item).items() if k not in _NOT_BEHAVIOUR}]
            else:
                used = {name: item.__globals__[name] for name in _names(item.__code__) if name in item.__globals__}
                return dict, (), [item.__code__, item.__defaults__, item.__kwdefaults__, item.__closure__, used]
        return super().reducer_override(item)


def _names(code: CodeType) -> list[str]:
    """The globals that this code and the functions inside it read."""
    names = [step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    return names + [name for inner in code.co_consts if isinstance(inner, CodeType) for name in _names(inner)]
