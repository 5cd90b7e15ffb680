"""What a tracker runs on, for its results' provenance."""

from __future__ import annotations

import platform
import sys

_LIBRARIES = ("numpy", "cv2", "shapely", "scipy", "PIL", "torch", "torchvision", "onnxruntime", "jax", "tensorflow")


def described(on_gpu: bool) -> tuple[dict[str, str], int]:
    """The versions and the GPU's name, and how many GPUs there are."""
    facts = {name: str(getattr(sys.modules[name], "__version__", "")) for name in _LIBRARIES if name in sys.modules}
    cuda = sys.modules["torch"].cuda if on_gpu and "torch" in sys.modules else None
    gpus = cuda.device_count() if cuda else 0
    return {"python": platform.python_version(), **facts, "gpu": cuda.get_device_name() if cuda and gpus else ""}, gpus
