"""Decodes one image file, and refuses one that is cut short or absurdly large."""

import io
import struct
import warnings
from pathlib import Path

import numpy as np

from harness.errors import HarnessError

MAX_PIXELS = 100_000_000
_START_OF_IMAGE, _END_OF_IMAGE, _START_OF_SCAN = b"\xff\xd8", b"\xff\xd9", 0xDA
_START_OF_FRAME = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


def check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise HarnessError(f"{path} is {width} x {height}, over the limit of {MAX_PIXELS // 10**6} megapixels.")


def read_image(path: Path) -> np.ndarray:
    """H x W x 3 uint8 RGB, whatever the file's channels and depth."""
    import cv2

    # Annotations refer to the pixels as stored, so an EXIF rotation is not applied.
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
    image = cv2.imdecode(np.frombuffer(_checked(path)[0], np.uint8), flags)
    if image is None:
        raise _damaged(path)
    return image


def image_size(path: Path) -> tuple[int, int]:
    """Width and height, without decoding."""
    return _checked(path)[1]


def _damaged(path: Path) -> HarnessError:
    return HarnessError(f"{path} is not a whole image: it is truncated or damaged.")


def _checked(path: Path) -> tuple[bytes, tuple[int, int]]:
    try:
        encoded = path.read_bytes()
    except OSError as error:
        raise HarnessError(f"{path} cannot be read: {error.strerror}.") from None
    size = _whole_jpeg_size(encoded) if encoded.startswith(_START_OF_IMAGE) else _declared_size(path, encoded)
    if size is None:
        raise _damaged(path)
    check_size(path, *size)
    return encoded, size


def _whole_jpeg_size(encoded: bytes) -> tuple[int, int] | None:
    """None if the picture's end marker is missing, where OpenCV may fill in grey without a word."""
    size, position = None, 2
    while 0 <= (position := encoded.find(0xFF, position)) < len(encoded) - 9:
        marker, length, _, height, width = struct.unpack_from(">xBHBHH", encoded, position)
        if marker == _START_OF_SCAN:  # a thumbnail's end marker lies before this one
            return size if encoded.rfind(_END_OF_IMAGE, position) > 0 else None
        if marker in _START_OF_FRAME:
            size = width, height
        position += 1 if marker in (0, 0xFF) else 2 + length
    return None


def _declared_size(path: Path, encoded: bytes) -> tuple[int, int] | None:
    from PIL import Image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            return Image.open(io.BytesIO(encoded), formats=["PNG", "BMP", "TIFF", "WEBP", "PPM"]).size
    except Image.DecompressionBombError:
        raise HarnessError(f"{path} is over the limit of {MAX_PIXELS // 10**6} megapixels.") from None
    except (OSError, ValueError):
        return None
