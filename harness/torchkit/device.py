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


def choose_precision(
    name: str, device: torch.device, has_ranges: bool, takes_bfloat16: bool = False, tried_on_gpu: bool = True
) -> str:
    """`auto` is float16 on CUDA, and on a CPU the first of int8, bfloat16 and float32 that it and the network have."""
    if device.type == "cuda":
        fastest = "float16"
    elif has_ranges and int8.is_available():
        fastest = "int8"
    else:
        fastest = "bfloat16" if takes_bfloat16 and _cpu_has_bfloat16() else "float32"
    usable = {fastest, "float32", *["bfloat16"] * takes_bfloat16}
    if name not in ("auto", *usable):
        choices = " or ".join(sorted(usable))
        raise UsageError(f"precision={name} cannot be used with this network on this {device.type}. Use {choices}.")
    default = "float32" if fastest == "float16" and not tried_on_gpu else fastest
    return default if name == "auto" else name


def _cpu_has_bfloat16() -> bool:
    """Without its own instructions it is slower than float32. The test is private to PyTorch, and may go."""
    return torch.backends.mkldnn.is_available() and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
