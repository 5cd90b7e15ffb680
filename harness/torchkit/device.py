"""Which device to run on, and in which precision."""

import re

import torch

from harness.errors import UsageError
from harness.torchkit import int8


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


def choose_precision(name: str, device: torch.device, has_ranges: bool) -> str:
    """`auto` is float16 on CUDA, int8 on an x86 CPU if activation ranges are known, else float32."""
    fastest = "float16" if device.type == "cuda" else "int8" if has_ranges and int8.is_available() else "float32"
    if name not in ("auto", fastest, "float32"):
        usable = " or ".join(sorted({fastest, "float32"}))
        raise UsageError(f"precision={name} cannot be used with this network on this {device.type}. Use {usable}.")
    return fastest if name == "auto" else name
