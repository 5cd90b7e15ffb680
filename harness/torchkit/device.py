"""Which device to run on, and in which precision."""

import platform
import re

import torch

from harness.errors import UsageError


def choose_device(name: str) -> torch.device:
    """`auto` is CUDA where there is a GPU, else the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise UsageError(f"Unknown device {name!r}. Choose auto, cpu, cuda or cuda:N.")
    if name == "cpu":
        return torch.device("cpu")
    if not torch.cuda.is_available():
        reason = "finds no GPU" if torch.version.cuda else "was built without CUDA"
        raise UsageError(f"--device {name} cannot be used: PyTorch {torch.__version__} {reason}. Try --device cpu.")
    index = torch.device(name).index or 0
    if index >= torch.cuda.device_count():
        raise UsageError(f"There is no {name}: the last GPU is cuda:{torch.cuda.device_count() - 1}.")
    torch.cuda.set_device(index)
    return torch.device("cuda", index)


def choose_precision(name: str, device: torch.device, has_ranges: bool, tried_on_gpu: bool = True) -> str:
    """`auto` is float16 on CUDA, int8 on an x86 CPU if activation ranges are known, else float32.

    float16 captures the step as a CUDA graph, so code that has not been `tried_on_gpu` gets it only by name.
    """
    has_int8 = platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()
    fastest = "float16" if device.type == "cuda" else "int8" if has_int8 and has_ranges else "float32"
    if name not in ("auto", fastest, "float32"):
        usable = " or ".join(sorted({fastest, "float32"}))
        raise UsageError(f"precision={name} cannot be used with this network on this {device.type}. Use {usable}.")
    default = "float32" if fastest == "float16" and not tried_on_gpu else fastest
    return default if name == "auto" else name
