"""Sends a tracker's class or instance to another process."""

import sys
from typing import Any


def is_importable(module: str) -> bool:
    """Whether another process could import it."""
    top = module.partition(".")[0]
    return top != "__main__" and (
        top in sys.builtin_module_names or any(finder.find_spec(top, None) for finder in sys.meta_path)
    )


def pickled(message: Any, tracker: Any = None) -> bytes:
    """With the code of a tracker that the receiver could not import."""
    import cloudpickle

    name = getattr(tracker, "__module__", None)
    if name not in sys.modules or is_importable(name):
        return cloudpickle.dumps(message)
    cloudpickle.register_pickle_by_value(sys.modules[name])
    try:
        return cloudpickle.dumps(message)
    finally:
        cloudpickle.unregister_pickle_by_value(sys.modules[name])
