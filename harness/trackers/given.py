"""A class or an instance that the caller handed over from Python, with the configuration that the caller gave it."""

import inspect
import pickle
import sys
from dataclasses import dataclass, replace
from typing import Any

from harness.errors import UsageError
from harness.trackers.pickling import is_importable, pickled
from harness.trackers.state import forks
from harness.trackers.state.memory import Memory, Unset, Variable

_THREADED_LIBRARIES = ("jax", "tensorflow", "onnxruntime", "openvino")
"""They hand their work to threads, which a forked process lacks."""


@dataclass(frozen=True)
class Given:
    tracker: Any
    """The class or the instance; bytes while it travels to another machine."""
    package: str
    digest: str
    modules: tuple[str, ...]
    """Those that its code and values come from."""
    has_threads: bool
    named_weights: tuple[str, ...]
    """Model files that its code or its values name."""

    @classmethod
    def of(cls, tracker: Any) -> "Given":
        package = (tracker if inspect.isclass(tracker) else type(tracker)).__module__.partition(".")[0]
        memory = Memory(tracker, package)
        forks.flush(memory.open_files)  # else each worker would write what they hold again
        return cls(
            tracker,
            package,
            memory.digest,
            tuple(sorted(memory.modules)),
            memory.has_threads,
            tuple(memory.named_weights),
        )

    def can_fork(self, threads: int) -> bool:
        """Whether a fork of this process could run it. OpenMP's threads, once used, cannot be started again there."""
        needs_threads = self.has_threads or any(map(sys.modules.get, _THREADED_LIBRARIES))
        needs_threads |= threads > 1 and "torch" in sys.modules
        return forks.IS_AVAILABLE and not (needs_threads or forks.holds_gpu())

    def packed(self) -> "Given":
        """With the globals and class attributes that it can reach, which importing its modules would not give."""
        memory = Memory(self.tracker, self.package)
        settings = [
            (owner, variable.name, value)
            for variable in memory.variables
            if (owner := _importable_owner(variable))
            and (value := variable.get()) is not Unset
            and id(value) not in memory.uncopyable
        ]
        try:
            return replace(self, tracker=pickled((self.tracker, settings), self.tracker))
        except Exception as error:
            raise UsageError(f"The tracker cannot be sent to a cluster ({error}). Pass it as file.py:Class.") from error

    def unpacked(self) -> Any:
        if not isinstance(self.tracker, bytes):
            return self.tracker
        tracker, settings = pickle.loads(self.tracker)
        for owner, name, value in settings:
            setattr(owner, name, value)
        return tracker


def _importable_owner(variable: Variable) -> Any:
    """Others are pickled whole."""
    owner = variable.owner
    if isinstance(owner, dict):
        module = sys.modules.get(owner.get("__name__", ""))
        return module if module and vars(module) is owner and is_importable(module.__name__) else None
    return owner if isinstance(owner, type) and is_importable(owner.__module__) else None
