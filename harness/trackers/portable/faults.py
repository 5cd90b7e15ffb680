"""Says in plain words why old research code fails here."""

from __future__ import annotations

import re
import sys

_NO_GPU = re.compile(r"not compiled with CUDA|no NVIDIA driver|No CUDA GPUs|deserialize object on a CUDA device")
_UNSAFE = re.compile(r"GLOBAL (\S+) was not an allowed global")


class Fault(Exception):
    """Its text is all that the user needs."""


class WrongCall(Fault):
    """The SPEC names something that is not there."""


class NoGpu(RuntimeError):
    """CUDA was asked for where the tracker must run on the CPU."""


def explanation(error: BaseException | None, is_checkout: bool) -> str | None:
    """Of this error, or of one that a bare `except` has hidden behind it."""
    while error is not None and not isinstance(error, Fault):
        if isinstance(error, ModuleNotFoundError) and error.name:
            way_out = ", or name one that has it with python=PATH" * is_checkout
            return f"It needs the module {error.name}, which {sys.executable} lacks. Install it there{way_out}"
        if isinstance(error, NoGpu) or _NO_GPU.search(str(error)):
            way_out = ", or add cuda_as_cpu=true, with which .cuda() does nothing" * is_checkout
            return f"It has CUDA hard-coded, as with .cuda(), and there is no GPU for it. Run it on one{way_out}"
        unsafe = _UNSAFE.search(str(error))
        if unsafe:
            return f"Its checkpoint holds a {unsafe[1]}, which PyTorch's safe loading refuses. Save the weights alone"
        error = error.__cause__ or error.__context__
    return None
