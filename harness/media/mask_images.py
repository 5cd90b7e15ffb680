"""PNG files of masks."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from harness.errors import HarnessError, SequenceFault
from harness.formats.frame_names import image_names
from harness.geometry.exact import Size
from harness.geometry.label_images import Labels
from harness.geometry.mask_rows import MOST_SPANS
from harness.media.images import MAX_PIXELS, check_size

if TYPE_CHECKING:
    from PIL.Image import Image

Reading = Callable[["Image"], np.ndarray]
"""Gives each pixel's label."""
WHITE = VOID = 255
"""Among indices, it marks pixels that are no object's."""
PLAIN_INDICES = 64
"""Higher values may well be the greys of a soft edge."""
COLOURED = 1 << 24
"""A colour's label is this plus 0xRRGGBB."""


class _NotIndexed(Exception):
    pass


def indices(image: "Image") -> np.ndarray:
    """As DAVIS reads them, whatever colours the palette gives."""
    if len(image.getbands()) > 1:
        raise _NotIndexed
    return np.asarray(image).astype(np.uint8) if image.mode == "1" else np.asarray(image)


def shades(image: "Image") -> np.ndarray:
    """For masks from any program: a palette's indices, else the grey levels or colours that are not transparent."""
    if image.mode == "1" or (image.mode == "P" and _is_black_and_white(image)):
        return np.asarray(image.convert("RGBA"))[..., 0]
    if len(image.getbands()) == 1:
        return np.asarray(image)
    red, green, blue, alpha = (np.asarray(band) for band in image.convert("RGBA").split())
    labels = red
    if (is_coloured := (red != green) | (red != blue)).any():
        labels = np.where(is_coloured, COLOURED | red.astype(np.int32) << 16 | green.astype(np.int32) << 8 | blue, red)
    if alpha.min() == WHITE:
        return labels
    visible = labels[alpha > 0]
    return alpha if (visible == visible[:1]).all() else labels * (alpha > 0)


def _is_black_and_white(image: "Image") -> bool:
    """Programs that shrink files write such a palette, and may put white first."""
    palette = image.getpalette() or []
    return palette[:6] in ([0] * 3 + [WHITE] * 3, [WHITE] * 3 + [0] * 3) and not any(palette[6:])


def brightness(image: "Image") -> np.ndarray:
    """White from half way up. Where some of the image is transparent, its opacity counts instead."""
    if image.mode.startswith("I"):
        return (np.asarray(image) >= 2**15) * np.uint8(WHITE)
    *colours, alpha = (np.asarray(band) for band in image.convert("RGBA").split())
    return ((alpha if alpha.min() < WHITE else np.maximum.reduce(colours)) >= 128) * np.uint8(WHITE)


def read_masks(paths: Iterable[Path], size: Size | None = None, reading: Reading = indices) -> Iterator[Labels]:
    """Each must be of this size, or else of the first one's. That is checked before it is decoded."""
    from PIL import Image

    spans = 0
    for path in paths:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", Image.DecompressionBombWarning)
                with Image.open(path, formats=["PNG"]) as image:
                    check_size(path, *image.size)
                    if image.size != (size := size or image.size):
                        sizes = "is {} x {}, but its sequence is {} x {}".format(*image.size, *size)
                        raise HarnessError(f"{path} {sizes}.")
                    labels = Labels.of(reading(image))
        except Image.DecompressionBombError:
            raise SequenceFault(f"{path} is over the limit of {MAX_PIXELS // 10**6} megapixels.") from None
        except _NotIndexed:
            raise SequenceFault(f"{path} holds colours, not object indices. Save it with a palette.") from None
        except HarnessError as error:
            raise SequenceFault(str(error)) from None
        except (OSError, ValueError, SyntaxError) as error:
            cause = getattr(error, "strerror", None) or "it is damaged, or no PNG"
            raise SequenceFault(f"{path} cannot be read: {cause}.") from None
        if (spans := spans + len(labels.values)) > MOST_SPANS:
            raise SequenceFault(f"The masks up to {path} are over the limit of {MOST_SPANS:,} spans.")
        yield labels


def has_masks(folder: Path) -> bool:
    return any(match[2].lower() == "png" for match in image_names(folder))


def numbered_masks(folder: Path) -> dict[int, Path]:
    """By the last number in their names."""
    found: dict[int, Path] = {}
    for match in image_names(folder):
        if match[2].lower() == "png" and (other := found.setdefault(int(match[1]), folder / match[0])).name != match[0]:
            raise SequenceFault(f"{other} and {match[0]} are both the mask of frame {int(match[1])}. Remove one.")
    return dict(sorted(found.items()))


def write_mask(path: Path, labels: np.ndarray) -> None:
    from PIL import Image

    image = Image.fromarray(labels)
    image.putpalette(_PALETTE)
    image.save(path)


_PALETTE = bytes(
    sum((index >> (3 * bit + channel) & 1) << (7 - bit) for bit in range(3))
    for index in range(256)
    for channel in range(3)
)
"""PASCAL VOC's, whose first colours DAVIS uses: an index's bits are dealt out to red, green and blue."""
