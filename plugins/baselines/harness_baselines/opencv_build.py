"""Which trackers the installed OpenCV has, told by its type stubs, since importing it is slow."""

import functools
import importlib.util
from pathlib import Path

# TLD needs none either, but it takes the process down with it on some boxes.
WITHOUT_MODEL_FILES = ("MIL", "KCF", "CSRT", "MOSSE", "MedianFlow", "Boosting")


@functools.cache
def installed_trackers() -> list[str]:
    spec = importlib.util.find_spec("cv2")
    if spec is None or spec.origin is None:
        return []
    stubs = [Path(spec.origin).parent / folder / "__init__.pyi" for folder in (".", "legacy")]
    text = b"".join(stub.read_bytes() for stub in stubs if stub.is_file())
    # Every build has MIL, with stubs or without.
    return [name for name in WITHOUT_MODEL_FILES if name == "MIL" or f"class Tracker{name}(".encode() in text]
