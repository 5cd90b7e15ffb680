"""Which trackers the installed OpenCV has, told by its type stubs, since importing it is slow."""

import functools
import importlib.util
from pathlib import Path

# TLD needs none either, but it takes the process down with it on some boxes.
WITHOUT_MODEL_FILES = ("MIL", "KCF", "CSRT", "MOSSE", "MedianFlow", "Boosting")
WITH_MODEL_FILES = {
    "DaSiamRPN": ("model", "kernel_cls1", "kernel_r1"),
    "GOTURN": ("modelTxt", "modelBin"),
    "Nano": ("backbone", "neckhead"),
    "Vit": ("net",),
}
"""The fields of each one's parameters that name them."""


@functools.cache
def installed_trackers(names: tuple[str, ...] = WITHOUT_MODEL_FILES) -> list[str]:
    spec = importlib.util.find_spec("cv2")
    if spec is None or spec.origin is None:
        return []
    stubs = [Path(spec.origin).parent / folder / "__init__.pyi" for folder in (".", "legacy")]
    text = b"".join(stub.read_bytes() for stub in stubs if stub.is_file())
    # Every build has MIL, with stubs or without.
    return [name for name in names if name == "MIL" or f"class Tracker{name}(".encode() in text]
