"""Outlines, captions and legends on RGB arrays."""

import functools
from collections.abc import Iterable

import cv2
import matplotlib
import numpy as np
import shapely
from PIL import Image, ImageDraw, ImageFont

from harness.geometry.shapes import Box, Region
from harness.reporting.styles import Style

Colour = tuple[int, int, int]
WHITE, INK = (255, 255, 255), (25, 25, 25)
TRUTH = Style("#ffffff", (), "")
_SUBPIXEL_BITS = 4


def resized(image: np.ndarray, width: int) -> np.ndarray:
    height = max(round(image.shape[0] * width / image.shape[1]), 1)
    return cv2.resize(
        image, (width, height), interpolation=cv2.INTER_AREA if width < image.shape[1] else cv2.INTER_CUBIC
    )


def text_size(width: int) -> int:
    return max(width // 42, 11)


def draw_region(image: np.ndarray, region: Region, style: Style, scale: float = 1.0) -> None:
    """An invalid region is not drawn."""
    if not region.is_valid:
        return
    height, width = image.shape[:2]
    thickness = max(round(max(height, width) / 320), 2)
    # OpenCV puts whole numbers at pixel centres, and we put them at pixel corners.
    outline = shapely.LineString(np.array([*region.points, region.points[0]]) * scale - 0.5)
    visible = shapely.get_parts(
        shapely.clip_by_rect(outline, -thickness, -thickness, width + thickness, height + thickness)
    )
    lines = [dash for part in visible for dash in _dashed(part, np.multiply(style.dashes, 2 * thickness))]
    points = [np.round(line * 2**_SUBPIXEL_BITS).astype(np.int32) for line in lines]
    if style is TRUTH:  # white needs a dark edge to show on snow
        cv2.polylines(image, points, False, INK, thickness + 2, cv2.LINE_AA, _SUBPIXEL_BITS)
    cv2.polylines(image, points, False, style.rgb, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def _dashed(line: shapely.LineString, pattern: np.ndarray) -> list[np.ndarray]:
    if not len(pattern):
        return [shapely.get_coordinates(line)]
    ends = np.cumsum([0, *np.tile(pattern, int(line.length / pattern.sum()) + 1)])[:-1].reshape(-1, 2)
    return [shapely.get_coordinates(line.interpolate(np.linspace(a, b, 5))) for a, b in ends if a < line.length]


def draw_captions(image: np.ndarray, captions: Iterable[tuple[str, Colour]], size: int) -> None:
    """White lines of text, each on its own colour, down from the top left corner."""
    top = 0
    for text, ground in captions:
        patch = _text(text, size, WHITE, ground)
        _paste(image, patch, 0, top)
        top += len(patch)


def legend(styles: Iterable[tuple[str, Style]], width: int, size: int) -> np.ndarray:
    """A white band with a sample and a name for each style, on as many lines as they need."""
    lines: list[list[np.ndarray]] = [[]]
    for label, style in styles:
        name = _text(_shortened(label, size, width - 4 * size), size, INK, WHITE)
        sample = np.full((len(name), round(2.6 * size), 3), 255, np.uint8)
        draw_region(sample, Box(0.7 * size, 0.35 * size, 1.7 * size, 0.8 * size), style)
        item = np.hstack([sample, name])
        if lines[-1] and sum(other.shape[1] for other in [*lines[-1], item]) > width:
            lines.append([])
        lines[-1].append(item)
    step, margin = len(lines[0][0]), size // 4
    band = np.full((step * len(lines) + 2 * margin, width, 3), 255, np.uint8)
    for number, line in enumerate(map(np.hstack, lines)):
        _paste(band, line, max(width - line.shape[1], 0) // 2, margin + number * step)
    return band


def _shortened(label: str, size: int, room: int) -> str:
    """Cut in the middle, since variants of a tracker differ at the end."""
    text, kept = label, min(len(label), room) // 2
    while kept > 1 and _font(size).getlength(text) > room:
        kept -= 1
        text = f"{label[:kept]}…{label[-kept:]}"
    return text


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    # The report's font. OpenCV's own have no accented letters.
    return ImageFont.truetype(f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf", size)


def _text(text: str, size: int, colour: Colour, ground: Colour) -> np.ndarray:
    text, font = " ".join(text.split()), _font(size)
    patch = Image.new("RGB", (round(font.getlength(text) + 0.6 * size), round(1.5 * size)), ground)
    ImageDraw.Draw(patch).text((patch.width / 2, patch.height / 2), text, colour, font, anchor="mm")
    return np.asarray(patch)


def _paste(image: np.ndarray, patch: np.ndarray, x: int, y: int) -> None:
    window = image[y : y + patch.shape[0], x : x + patch.shape[1]]
    window[:] = patch[: window.shape[0], : window.shape[1]]
