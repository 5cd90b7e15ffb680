"""Decodes one image file, and refuses one that is cut short or absurdly large."""

import io
import struct
import warnings
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import simplejpeg

from harness.digests import read_marked
from harness.errors import HarnessError
from harness.media.levels import FULL_RANGE, to_bytes

MAX_PIXELS = 100_000_000
_START_OF_IMAGE, _END_OF_IMAGE, _START_OF_SCAN, _METADATA = b"\xff\xd8", b"\xff\xd9", 0xDA, 0xE1
_SEGMENT = struct.Struct(">xBHBHH")
_START_OF_FRAME = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_TIFF, _BIG_TIFF = (b"II*\0", b"MM\0*"), (b"II+\0", b"MM\0+")
_WIDTH_TAG, _HEIGHT_TAG, _ORIENTATION_TAG = 256, 257, 274
_ORIENTATION_ENTRIES = [struct.pack(order, _ORIENTATION_TAG, kind) for order in ("<HH", ">HH") for kind in (3, 4)]
"""The tag's number and its type, a short or a long."""
_TURNS = {2: (0, True), 3: (2, False), 4: (2, True), 5: (3, True), 6: (3, False), 7: (1, True), 8: (1, False)}
"""What sets each EXIF orientation upright: quarter turns to the left, and then a mirroring."""
_INVERSES = {6: 8, 8: 6}
_EXIF_ERRORS = (OSError, ValueError, SyntaxError, TypeError, struct.error)


class Header(NamedTuple):
    stored_size: tuple[int, int]
    orientation: int | None
    """EXIF's number, unless the picture is stored upright."""

    def size(self, upright: bool) -> tuple[int, int]:
        width, height = self.stored_size
        return (height, width) if upright and self.orientation and self.orientation > 4 else (width, height)


def check_size(path: Path | str, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise HarnessError(f"{path} is {width} x {height}, over the limit of {MAX_PIXELS // 10**6} megapixels.")


def read_image(path: Path) -> np.ndarray:
    """H x W x 3 uint8 RGB, as stored. With no sequence to take levels from, 16 bits keep their top 8."""
    image = read_pixels(path, upright=False)
    return image if image.dtype == np.uint8 else to_bytes(image, FULL_RANGE)


def decode_image(encoded: bytes, name: str) -> np.ndarray:
    """The same, of a JPEG that has no file of its own."""
    _checked_header(name, encoded, needs_orientation=False)
    return _decoded(name, encoded)


def read_pixels(path: Path | str, upright: bool, marks: dict[str, bytes] | None = None) -> np.ndarray:
    """H x W x 3 RGB, in the file's own type of number. The file's mark is put into `marks`."""
    encoded, header, mark = _checked(path, needs_orientation=upright)
    if marks is not None:
        marks[str(path)] = mark
    image = _decoded(path, encoded)
    # OpenCV turns a TIFF upright whatever it is told.
    if header.orientation is None or upright == encoded.startswith(_TIFF + _BIG_TIFF):
        return image
    turns, is_mirrored = _TURNS[
        header.orientation if upright else _INVERSES.get(header.orientation, header.orientation)
    ]
    import cv2

    if turns:
        image = cv2.rotate(image, (cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_CLOCKWISE)[turns - 1])
    return cv2.flip(image, 1) if is_mirrored else image


def _decoded(path: Path | str, encoded: bytes) -> np.ndarray:
    is_jpeg = encoded.startswith(_START_OF_IMAGE)
    if is_jpeg:
        with suppress(ValueError):  # it takes only flawless files, and gives OpenCV's pixels in a fifth less time
            return simplejpeg.decode_jpeg(encoded, fastdct=False, fastupsample=False)

    import cv2

    flags = cv2.IMREAD_COLOR if is_jpeg else cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
    image = cv2.imdecode(np.frombuffer(encoded, np.uint8), flags | cv2.IMREAD_IGNORE_ORIENTATION)
    if image is None:
        raise _damaged(path)
    return cv2.merge([image] * 3 if image.ndim == 2 else cv2.split(image)[2::-1])


def read_header(path: Path) -> Header:
    """Without decoding."""
    return _checked(path, needs_orientation=True)[1]


def _damaged(path: Path | str) -> HarnessError:
    return HarnessError(f"{path} is not a whole image: it is truncated or damaged.")


def _checked(path: Path | str, needs_orientation: bool) -> tuple[bytes, Header, bytes]:
    try:
        encoded, mark = read_marked(path)
    except OSError as error:
        raise HarnessError(f"{path} cannot be read: {error.strerror}.") from None
    return encoded, _checked_header(path, encoded, needs_orientation), mark


def _checked_header(path: Path | str, encoded: bytes, needs_orientation: bool) -> Header:
    is_jpeg = encoded.startswith(_START_OF_IMAGE)
    header = _whole_jpeg_header(encoded, needs_orientation) if is_jpeg else _declared_header(path, encoded)
    if header is None:
        raise _damaged(path)
    check_size(path, *header.stored_size)
    return header


def _whole_jpeg_header(encoded: bytes, needs_orientation: bool) -> Header | None:
    """None if the picture's end marker is missing, where OpenCV may fill in grey without a word."""
    size, orientation, position = None, None, 2
    while 0 <= (position := encoded.find(0xFF, position)) < len(encoded) - 9:
        marker, length, _, height, width = _SEGMENT.unpack_from(encoded, position)
        if marker == _START_OF_SCAN:  # a thumbnail's end marker lies before this one
            return Header(size, orientation) if size and encoded.rfind(_END_OF_IMAGE, position) > 0 else None
        if marker in _START_OF_FRAME:
            size = width, height
        elif marker == _METADATA and needs_orientation and encoded.startswith(b"Exif\0\0", position + 4):
            orientation = _exif_orientation(encoded[position + 4 : position + 2 + length])
        position += 1 if marker in (0, 0xFF) else 2 + length
    return None


def _declared_header(path: Path | str, encoded: bytes) -> Header | None:
    from PIL import Image

    # Pillow opens no TIFF of doubles or of coloured floats, but it reads their tags.
    tags = _tags(encoded) if encoded.startswith(_TIFF) else {}
    try:
        if not tags:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", Image.DecompressionBombWarning)
                image = Image.open(io.BytesIO(encoded), formats=["PNG", "BMP", "TIFF", "WEBP", "PPM"])
            if image.format != "TIFF":
                check_size(path, *image.size)
                if image.format == "PNG" and "exif" not in image.info and b"eXIf" in encoded:
                    image.load()  # the chunk follows the pixels
                return Header(image.size, _exif_orientation(image.info.get("exif", b"")))
            tags = dict(image.getexif())
        return Header((int(tags[_WIDTH_TAG]), int(tags[_HEIGHT_TAG])), _orientation(tags))
    except Image.DecompressionBombError:
        raise HarnessError(f"{path} is over the limit of {MAX_PIXELS // 10**6} megapixels.") from None
    except (KeyError, *_EXIF_ERRORS):
        return None


def _tags(exif: bytes) -> dict[int, int]:
    """Those that decoding needs. Viewers pass over a block that they cannot parse, and so does this."""
    from PIL import Image

    tags = Image.Exif()
    try:
        tags.load(exif)
        return {tag: tags[tag] for tag in (_WIDTH_TAG, _HEIGHT_TAG, _ORIENTATION_TAG) if tag in tags}
    except _EXIF_ERRORS:
        return {}


def _exif_orientation(exif: bytes) -> int | None:
    """Parsing a block takes a tenth as long as decoding, so one that lacks the tag's number is passed over."""
    return _orientation(_tags(exif)) if any(entry in exif for entry in _ORIENTATION_ENTRIES) else None


def _orientation(tags: dict[int, int]) -> int | None:
    return tags[_ORIENTATION_TAG] if tags.get(_ORIENTATION_TAG) in _TURNS else None
