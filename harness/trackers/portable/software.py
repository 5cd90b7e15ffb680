"""What a tracker runs on."""

from __future__ import annotations

import platform
import sys
from typing import Any

_LIBRARIES = ("numpy", "cv2", "shapely", "scipy", "PIL", "torch", "torchvision", "onnxruntime", "jax", "tensorflow")


def torch_since(*version: int) -> Any:
    """PyTorch, if the tracker has imported it and it is no older."""
    torch = sys.modules.get("torch")
    return torch if torch and tuple(map(int, torch.__version__.split(".")[:2])) >= version else None


def described(on_gpu: bool) -> tuple[dict[str, str], int]:
    """The versions and the GPU's name, and how many GPUs there are."""
    facts = {name: str(getattr(sys.modules[name], "__version__", "")) for name in _LIBRARIES if name in sys.modules}
    cuda = sys.modules["torch"].cuda if on_gpu and "torch" in sys.modules else None
    gpus = cuda.device_count() if cuda else 0
    return {"python": platform.python_version(), **facts, "gpu": cuda.get_device_name() if cuda and gpus else ""}, gpus
