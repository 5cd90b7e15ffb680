"""Lets PyTorch's safe loading read the harmless things that old checkpoints hold beside their weights."""

from __future__ import annotations

import importlib
from contextlib import nullcontext
from typing import Any, ContextManager, Iterator

from .software import torch_since

WEIGHTS_SUFFIXES = (
    ".pt", ".pth", ".pth.tar", ".ckpt", ".onnx", ".safetensors", ".caffemodel", ".prototxt", ".engine", ".pb", ".h5",
    ".tflite", ".mat",
)  # fmt: skip
_TRAINERS = ("ltr.admin", "dlframework.common.utils", "lib.train.admin")
_RECORDS = ("settings.Settings", "local.EnvironmentSettings", "stats.AverageMeter", "stats.StatValue")


class Record:
    """Stands in for the settings and statistics that pytracking's trainer saves, and that no tracker calls."""


class _Constructor:
    """Stands in for pytracking's record of how to build a network, which could name any function at all."""

    fun_module: str
    fun_name: str
    args: tuple[Any, ...]
    kwds: dict[str, Any]

    def get(self) -> Any:
        is_own = self.fun_module.startswith("ltr.")
        build = getattr(importlib.import_module(self.fun_module), self.fun_name) if is_own else None
        if build is None or not str(getattr(build, "__module__", "")).startswith("ltr."):
            raise ValueError(f"The checkpoint would call {self.fun_module}.{self.fun_name}, which is not in ltr.")
        return build(*self.args, **self.kwds)


def old_checkpoints_allowed() -> ContextManager[Any]:
    torch = torch_since(2, 6)  # when safe loading became the default
    if torch is None:
        return nullcontext()
    allowed = torch.serialization.get_safe_globals()  # the caller's own must outlast this
    return torch.serialization.safe_globals([item for item in _harmless() if item not in allowed])


def _harmless() -> Iterator[Any]:
    import numpy as np

    yield from (np.ndarray, np.dtype, *{type(np.dtype(code)) for code in "?bBhHiIlLqQefdSU"})
    for package in ("numpy.core", "numpy._core"):
        yield np.float64().__reduce__()[0], f"{package}.multiarray.scalar"
        yield np.empty(0).__reduce__()[0], f"{package}.multiarray._reconstruct"
    for trainer in _TRAINERS:
        yield _Constructor, f"{trainer}.model_constructor.NetConstructor"
        yield from ((Record, f"{trainer}.{name}") for name in _RECORDS)
