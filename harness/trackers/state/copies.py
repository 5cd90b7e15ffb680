"""Deep copies of a tracker together with its classes' attributes and its modules' globals."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from harness.errors import HarnessError, one_line
from harness.trackers.state.memory import Memory, Unset, Variable, variables_of


@dataclass(frozen=True)
class Snapshot:
    memory: Memory
    root: Any
    values: list[Any]
    """Of the memory's variables."""

    @classmethod
    def of(cls, memory: Memory, root: Any) -> "Snapshot":
        return cls(memory, root, [variable.get() for variable in memory.variables])

    def copy(self) -> "Snapshot":
        """In one go, so that two names for one object still are that."""
        with suppress(HarnessError):
            return Snapshot(self.memory, *self._copy_of((self.root, self.values)))
        for value in self.values:
            try:
                self._copy_of(value)
            except HarnessError:  # it is shared then, and a replay shows whether that matters
                self.memory.uncopyable[id(value)] = value
        return Snapshot(self.memory, *self._copy_of((self.root, self.values)))

    def _copy_of(self, value: Any) -> Any:
        try:
            return copy.deepcopy(value, dict(self.memory.uncopyable))
        except Exception as error:
            raise HarnessError(f"The tracker cannot be copied ({one_line(error)}).") from error

    def install(self) -> Any:
        """Give every variable its value, delete those that were added since, and return the root."""
        known = {(id(variable.owner), variable.name) for variable in self.memory.variables}
        for namespace in self.memory.namespaces:
            for added in (Variable(namespace, name) for name in variables_of(namespace)):
                if (id(namespace), added.name) not in known and not isinstance(added.get(), ModuleType):
                    added.set(Unset)
        for variable, value in zip(self.memory.variables, self.values, strict=True):
            variable.set(value)
        for cache in self.memory.empty_caches:
            cache.cache_clear()
        return self.root


@contextmanager
def borrowed(root: Any, package: str) -> Iterator[Any]:
    """Yield a copy of the caller's class or instance. Afterwards all that it could reach is as it was."""
    original = Snapshot.of(Memory(root, package), root)
    try:
        yield original.copy().install()
    finally:
        original.install()
