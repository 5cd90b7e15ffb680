"""Frames and their channels, as the arguments of a TraX message."""

import base64
from collections.abc import Collection
from pathlib import Path

import numpy as np

from harness.errors import HarnessError
from harness.media.channels import DepthFiles
from harness.media.images import read_image
from harness.trackers.calls import Shown

COLOR = "color"
NEEDS = {"depth": "depth", "ir": "infrared"}
"""What the harness calls TraX's other channels, which follow the colour in this order."""
FORMATS = ("path", "memory", "buffer")
_FILE = "file://"


def channels_for(needs: Collection[str]) -> list[str]:
    return [COLOR, *(channel for channel, need in NEEDS.items() if need in needs)]


def shown(channels: list[str], arguments: list[str]) -> Shown:
    """The frame that a client sent as a file for each channel."""
    if len(arguments) != len(channels):
        raise HarnessError(f"A frame needs a file for each of {', '.join(channels)}, but came with {len(arguments)}.")
    color, *others = (Path(argument.removeprefix(_FILE)) for argument in arguments)
    paths = {NEEDS[channel]: path for channel, path in zip(channels[1:], others, strict=True)}
    pixels = {
        need: DepthFiles(path.parent, [path.name]).read(0) if need == "depth" else read_image(path)
        for need, path in paths.items()
    }
    return Shown(read_image(color), color, pixels, paths)


def by_path(file: Path) -> str:
    return f"{_FILE}{Path(file).absolute()}"


def written(image: np.ndarray, stem: Path) -> Path:
    file = stem.with_suffix(".bmp" if image.dtype == np.uint8 else ".png")  # BMP is faster, but has only 8 bits
    file.write_bytes(_encoded(image, file.suffix))
    return file


def inline(image: np.ndarray, formats: Collection[str]) -> str:
    """For a tracker that reads no files."""
    if "memory" in formats:
        layout = "rgb" if image.ndim == 3 else f"gray{8 * image.itemsize}"
        return f"image:{image.shape[1]};{image.shape[0]};{layout};{base64.b64encode(image.tobytes()).decode()}"
    return f"data:image/png;{base64.b64encode(_encoded(image, '.png')).decode()}"


def _encoded(image: np.ndarray, suffix: str) -> bytes:
    import cv2

    return cv2.imencode(suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image)[1].tobytes()
