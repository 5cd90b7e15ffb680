"""All that a tracker can reach in memory: its attributes, and the classes, globals and closures of its own code.

Pickle does the walking, since every library has taught it where its objects keep their state.
"""

import argparse
import copyreg
import ctypes
import dis
import functools
import gc
import io
import os
import pickle
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import EnumMeta
from types import BuiltinMethodType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from harness.digests import Hasher
from harness.trackers.inputs.reads import file_value, is_path
from harness.trackers.inputs.source import is_local
from harness.trackers.portable.checkpoints import WEIGHTS_SUFFIXES

_PLAIN = {type(None), bool, int, float, bytes, list, dict}
_IMMUTABLE = (type(None), int, float, str, bytes, tuple, frozenset)
_WRAPPED = ("__func__", "__wrapped__", "func", "fget", "fset")
_BOOKKEEPING = {"_abc_impl", "_is_protocol"}
_CONCURRENCY = ("threading", "concurrent", "queue", "multiprocessing", "subprocess")
"""Half a copy of one of their objects would hang."""
_OPTIONS_OF_A_RUN = {"shard", "sequences", "workers", "workspace", "cluster", "force"}
"""A script that passes these on to `harness.run` has them beside the tracker's own arguments."""
_CACHE = type(functools.cache(print))
_WITH_GENERATORS = {"numpy", "torch", "scipy"}
"""Like Python's own, the global objects of these are no setting of a tracker's."""


class Unset:
    """The value of a variable that does not exist."""


@dataclass(frozen=True, eq=False)
class Variable:
    """A place outside the tracker's instance that holds a value: a global, a class attribute or a closure's cell."""

    owner: Any
    name: str

    def get(self) -> Any:
        if isinstance(self.owner, dict | type):
            return (self.owner if isinstance(self.owner, dict) else vars(self.owner)).get(self.name, Unset)
        with suppress(ValueError):  # an empty cell
            return getattr(self.owner, self.name, Unset)
        return Unset

    def set(self, value: Any) -> None:
        if value is self.get():
            return
        if isinstance(self.owner, dict):
            self.owner.pop(self.name) if value is Unset else self.owner.update({self.name: value})
        else:
            delattr(self.owner, self.name) if value is Unset else setattr(self.owner, self.name, value)


class Memory(pickle.Pickler):
    def __init__(self, root: Any, package: str, in_place: Iterable[Any] = ()) -> None:
        """`package` is the tracker's, and counts as its own code even where it is installed.

        What is `in_place` is neither looked into nor copied.
        """
        self._hasher, self._arrays = Hasher(), Hasher()
        super().__init__(_Hashing(self._hasher), protocol=5)
        self.variables: list[Variable] = []
        self.namespaces: list[Any] = []
        """The classes, functions and modules' globals that a run could add variables to."""
        self.uncopyable: dict[int, Any] = {id(item): item for item in in_place}
        self._in_place = set(self.uncopyable)
        self.reached: set[int] = set()
        self.modules: set[str] = set()
        self.is_copyable = True
        """Whether a deep copy of the instance is a whole one."""
        self.has_threads = False
        self.named_weights: set[str] = set()
        self.layers: list[Any] = []
        """Its `torch.nn.Module`s."""
        self.empty_caches: list[Any] = []
        self._package = package
        self._pending: deque[Any] = deque()
        self._seen: dict[Any, Any] = {}
        self._is_own_by_name: dict[str, bool] = {}
        self._library_globals = dict(self._find_library_globals())
        self._array_bases: set[int] = set()

        self._walk(root)
        is_copyable = self.is_copyable
        while self._pending:
            self._walk(self._contents(self._pending.popleft()))
        self.is_copyable = is_copyable
        self._hasher.update(self._arrays.digest())
        self.digest, self.arrays_digest = self._hasher.hexdigest(), self._arrays.hexdigest()
        for namespace in self._own_globals():  # what is copied is replaced under each of its names
            for name, value in list(namespace.items()):
                if id(value) in self.reached and not _is_special(name) and not isinstance(value, _IMMUTABLE):
                    self._variable(namespace, name)

    def _walk(self, item: Any) -> None:
        try:
            self.dump(item)
        except Exception:  # nested too deeply, say. What was not seen cannot be known to be the same
            self._hasher.update(os.urandom(16))
            self.is_copyable = False

    @property
    def open_files(self) -> list[io.IOBase]:
        return [item for item in self.uncopyable.values() if isinstance(item, io.IOBase) and not item.closed]

    def is_own(self, module: str | None) -> bool:
        top = (module or "builtins").partition(".")[0]
        if top not in self._is_own_by_name:
            known = getattr(sys.modules.get(top), "__dict__", {})
            file = known.get("__file__") or next(iter(known.get("__path__", ())), None)
            is_local_code = is_local(file) if isinstance(file, str) else top not in sys.modules
            self._is_own_by_name[top] = top in (self._package, "__main__") or is_local_code
        return self._is_own_by_name[top]

    def _own_globals(self) -> list[dict[str, Any]]:
        return [namespace for name, namespace in _all_globals() if self.is_own(name)]

    def _find_library_globals(self) -> Iterator[tuple[int, bool]]:
        """Each object that a library holds by name, and whether it may be a tracker's configuration."""
        modules = [(name.partition(".")[0], found) for name, found in _all_globals() if not self.is_own(name)]
        for may_configure in (True, False):
            for top, namespace in modules:
                if may_configure != (top in sys.stdlib_module_names or top in _WITH_GENERATORS):
                    yield from dict.fromkeys(map(id, list(namespace.values())), may_configure).items()

    def persistent_id(self, item: Any) -> Any:
        """What stands for an object whose pickle would differ in the next process, or that has none."""
        kind = type(item)
        if kind is str:  # else it would matter which strings are one object
            if item.endswith(WEIGHTS_SUFFIXES):
                self.named_weights.add(item)
            is_place = len(item) < 4096 and os.path.isabs(item) and is_path(item)  # noqa: PTH117
            return b"text " + (os.path.basename(item) if is_place else item).encode(errors="replace")  # noqa: PTH119
        if kind in _PLAIN or kind is tuple:
            if kind is list or kind is dict:
                self.reached.add(id(item))
            return None
        if issubclass(kind, type | FunctionType | ModuleType):
            return self._code(item)
        if id(item) in self._in_place:
            return kind.__name__.encode()
        if id(item) in self._library_globals and not issubclass(kind, _IMMUTABLE):
            self.uncopyable[id(item)] = item
            if not self._library_globals[id(item)] or not hasattr(item, "__dict__"):
                return (kind.__name__, getattr(item, "__name__", None))
        self.reached.add(id(item))
        if kind is set or kind is frozenset:
            return tuple(sorted(item, key=repr))
        if issubclass(kind, os.PathLike):
            return (os.fspath(item),)
        return None

    def reducer_override(self, item: Any) -> Any:
        kind = type(item)
        if issubclass(kind, type | FunctionType):
            return NotImplemented
        self._code(kind)
        stand_in = None
        with suppress(Exception):  # a lazy tensor has no shape
            stand_in = self._stand_in(item)
        if stand_in is None:
            with suppress(Exception):
                reducer = copyreg.dispatch_table.get(kind)
                reduced: Any = reducer(item) if reducer else item.__reduce_ex__(5)
                if not isinstance(reduced, str):
                    return reduced
                stand_in = reduced
        if stand_in is None:
            self._cannot_copy(item)
        return list, ([kind.__name__, stand_in],)

    def _stand_in(self, item: Any) -> Any:
        kind, torch, numpy = type(item), sys.modules.get("torch"), sys.modules.get("numpy")
        if torch and issubclass(kind, torch.Tensor):
            if not item.is_leaf:
                self.uncopyable[id(item)] = item
            with suppress(RuntimeError, TypeError):  # sparse, quantised or without data
                self._arrays.update(item.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy())
            return str(item.dtype), tuple(item.shape), item.requires_grad
        if torch and issubclass(kind, torch.nn.Module):
            self.layers.append(item)
        if torch and issubclass(kind, torch.jit.ScriptModule):
            return item.training, list(item.state_dict().items())
        if numpy and kind is numpy.ndarray and not item.dtype.hasobject:
            base = id(item if item.base is None else item.base)
            self.is_copyable &= base not in self._array_bases  # two views of one array would part in a copy
            self._array_bases.add(base)
            self._arrays.update(item.tobytes())
            return str(item.dtype), item.shape
        if kind is argparse.Namespace:
            return sorted((name, value) for name, value in vars(item).items() if name not in _OPTIONS_OF_A_RUN)
        if kind is _CACHE and self.is_own(item.__module__):
            self.empty_caches += [] if item.cache_info().currsize else [item]
            self._pending += map(self._kept_in_place, _cached_results(item))
        elif hasattr(kind, "__getattr__") and _confuses_copy(item):
            self._pending.append(self._kept_in_place(item))
            return kind.__name__
        if issubclass(kind, CodeType):
            return item.co_code, item.co_consts, item.co_names
        if issubclass(kind, ctypes.CDLL):
            self._cannot_copy(item)
            return file_value(item._name or "")
        if (module := kind.__module__.partition(".")[0]) in _CONCURRENCY:
            threads = [item] if isinstance(item, threading.Thread) else getattr(item, "_threads", ())
            self.has_threads |= module in ("multiprocessing", "subprocess") or any(t.is_alive() for t in threads)
            self._cannot_copy(item)
            return module
        if kind is BuiltinMethodType and not isinstance(item.__self__, ModuleType | type | None):
            self.is_copyable &= id(item.__self__) in self._library_globals  # a copy stays bound to the original
        elif hasattr(kind, "__get__") and not hasattr(item, "__self__"):  # a property, or a decorated function
            wrapped = [getattr(item, name, None) for name in _WRAPPED]
            if any(wrapped):
                self.uncopyable[id(item)] = item
                return wrapped
        return None

    def _kept_in_place(self, item: Any) -> "_Holder":
        """For an object that cannot be replaced by a copy. What it holds can be."""
        self.uncopyable[id(item)] = item
        return _Holder(item)

    def _cannot_copy(self, item: Any) -> None:
        if not hasattr(type(item), "__deepcopy__"):
            self.uncopyable[id(item)] = item
            self.is_copyable = False

    def _code(self, item: Any) -> bytes:
        """A class, function or module goes by its name. One's own is looked into afterwards."""
        is_module = isinstance(item, ModuleType)
        if id(item) not in self._seen:
            self._seen[id(item)] = self.uncopyable[id(item)] = item
            module = item.__globals__.get("__name__") if isinstance(item, FunctionType) else None
            module = item.__name__ if is_module else module or item.__module__
            self.modules.add(str(module))
            if self.is_own(module) and not (is_module and module == "__main__"):
                self._pending.append(item)
            elif isinstance(item, FunctionType) and hasattr(item, "__wrapped__"):
                self._pending.append([item.__wrapped__])
        return (item.__name__ if is_module else item.__qualname__).encode()

    def _contents(self, item: Any) -> Any:
        if type(item) is _Holder:
            held = [item.owner, vars(item.owner) if type(item.owner).__dictoffset__ else None]
            return [self._namespace(namespace) for namespace in held if isinstance(namespace, dict)]
        if isinstance(item, EnumMeta):
            return [(name, member.value) for name, member in item.__members__.items()]  # type: ignore[var-annotated]
        if isinstance(item, type):
            return item.__bases__, self._namespace(item)
        if isinstance(item, ModuleType):
            return self._namespace(vars(item))
        if not isinstance(item, FunctionType):
            return item
        names, imports = _globals_and_imports(item.__code__)
        package = item.__globals__.get("__package__") or ""
        self.modules.update(imports)
        return (
            item.__code__,
            [self._variable(item.__globals__, name) for name in names if not _is_special(name)],
            [self._variable(item, name) for name in ("__defaults__", "__kwdefaults__")],
            [self._variable(cell, "cell_contents") for cell in item.__closure__ or ()],
            self._namespace(vars(item)),
            [
                module
                for name in imports
                for full in (name, f"{package}.{name}".rstrip("."))
                if (module := sys.modules.get(full)) and self.is_own(full)
            ],
        )

    def _namespace(self, owner: Any) -> list[tuple[str, Any]]:
        self.namespaces.append(owner)
        return [(name, self._variable(owner, name)) for name in variables_of(owner)]

    def _variable(self, owner: Any, name: str) -> Any:
        if (id(owner), name) not in self._seen:
            self._seen[id(owner), name] = owner
            self.variables.append(Variable(owner, name))
        return Variable(owner, name).get()


class _Holder(NamedTuple):
    owner: Any


def _cached_results(cache: Any) -> list[Any]:
    """Those with attributes or keys. `lru_cache` shows them only to the garbage collector."""
    found = [item for item in gc.get_referents(cache) if item is not vars(cache)]
    table = [item for item in found if type(item) is dict][-1]
    results = [
        *table.values(),
        *(item for item in found if item is not table and not any(item is key for key in table)),
    ]
    results += [part for item in results if type(item) is tuple for part in item]
    is_code = type | FunctionType | ModuleType
    return [
        item
        for item in results
        if isinstance(item, dict)
        or (type(item).__dictoffset__ and not isinstance(item, is_code) and not hasattr(item, "__array__"))
    ]


def _confuses_copy(item: Any) -> bool:
    """As with `__getattr__ = dict.__getitem__`, which raises the wrong error for what it lacks."""
    try:
        hasattr(item, "__deepcopy__")
    except Exception:
        return True
    return False


def variables_of(namespace: Any) -> list[str]:
    items = list((namespace if isinstance(namespace, dict) else vars(namespace)).items())
    return [
        name
        for name, value in items
        if name not in _BOOKKEEPING and (isinstance(value, FunctionType) or not _is_special(name))
    ]


def _is_special(name: object) -> bool:
    return isinstance(name, str) and name.startswith("__") and name.endswith("__")


def _all_globals() -> list[tuple[str, dict[str, Any]]]:
    # Not through `vars`, which would load a lazy module.
    modules = [(name, module) for name, module in list(sys.modules.items()) if issubclass(type(module), ModuleType)]
    return [(name, ModuleType.__getattribute__(module, "__dict__")) for name, module in modules]


@functools.lru_cache(1 << 12)
def _globals_and_imports(code: CodeType) -> tuple[list[str], list[str]]:
    steps = list(_instructions(code))
    names = dict.fromkeys(step.argval for step in steps if step.opname.endswith(("_GLOBAL", "LOAD_NAME")))
    return list(names), [step.argval for step in steps if step.opname == "IMPORT_NAME"]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


class _Hashing(io.RawIOBase):
    def __init__(self, hasher: Hasher) -> None:
        self._hasher = hasher

    def write(self, data: Any) -> int:
        view = data.raw() if isinstance(data, pickle.PickleBuffer) else memoryview(data)
        self._hasher.update(view)
        return view.nbytes
