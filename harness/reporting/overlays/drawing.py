"""Outlines, masks, captions and legends on RGB arrays."""

import functools
from collections.abc import Iterable

import cv2
import matplotlib
import numpy as np
import shapely
from PIL import Image, ImageDraw, ImageFont

from harness.geometry.mask import Mask
from harness.geometry.shapes import Box, Region
from harness.reporting.styles import Style

Colour = tuple[int, int, int]
WHITE, INK = (255, 255, 255), (25, 25, 25)
TRUTH = Style("#ffffff", (), "")
_SUBPIXEL_BITS = 4
_TINT = 0.35


def resized(image: np.ndarray, width: int) -> np.ndarray:
    height = max(round(image.shape[0] * width / image.shape[1]), 1)
    return cv2.resize(
        image, (width, height), interpolation=cv2.INTER_AREA if width < image.shape[1] else cv2.INTER_CUBIC
    )


def text_size(width: int) -> int:
    return max(width // 42, 11)


def draw_layers(
    image: np.ndarray, layers: list[tuple[Style, dict[str, Region]]], size: int, scale: float = 1.0
) -> None:
    """Each style's regions, and on top of them all their keys as tags, such as a target's id."""
    marks = [(tag, region, style) for style, own in layers for tag, region in own.items() if region.is_valid]
    for _, region, style in marks:
        draw_region(image, region, style, scale)
    for tag, region, style in marks:
        if tag:
            _draw_tag(image, tag, region, style, max(round(0.6 * size), 9), scale)


def draw_region(image: np.ndarray, region: Region, style: Style, scale: float = 1.0) -> None:
    """A mask is tinted too, but for the truth's, which would pale all others. An invalid region is not drawn."""
    if not region.is_valid:
        return
    thickness = max(round(max(image.shape[:2]) / 320), 2)
    if isinstance(region, Mask):
        pixels, thickness = _mask_pixels(region, image, scale), thickness // 2  # a mask has finer detail
        if style is not TRUTH:
            inside = pixels.view(bool)
            image[inside] = (1 - _TINT) * image[inside] + np.multiply(_TINT, style.rgb)
        rings = [ring[:, 0] for ring in cv2.findContours(pixels, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]]
        lines = [np.vstack([ring, ring[:1]]) for ring in rings]
    else:
        lines = _visible_outline(region, image, scale, thickness)
    if style.dashes:
        pattern = np.multiply(style.dashes, 2 * thickness)
        lines = [dash for line in lines for dash in _dashed(shapely.LineString(line), pattern)]
    points = [np.round(line * 2**_SUBPIXEL_BITS).astype(np.int32) for line in lines]
    if style is TRUTH:  # white needs a dark edge to show on snow
        cv2.polylines(image, points, False, INK, thickness + 2, cv2.LINE_AA, _SUBPIXEL_BITS)
    cv2.polylines(image, points, False, style.rgb, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def _mask_pixels(mask: Mask, image: np.ndarray, scale: float) -> np.ndarray:
    """0 or 1 for each pixel of the image, which is the frame at that scale."""
    height, width = image.shape[:2]
    pixels = np.asarray(mask.in_frame((round(width / scale), round(height / scale))), np.uint8)
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)


def _visible_outline(region: Region, image: np.ndarray, scale: float, margin: int) -> list[np.ndarray]:
    height, width = image.shape[:2]
    # OpenCV puts whole numbers at pixel centres, and we put them at pixel corners.
    outline = shapely.LineString(np.array([*region.points, region.points[0]]) * scale - 0.5)
    visible = shapely.clip_by_rect(outline, -margin, -margin, width + margin, height + margin)
    return [shapely.get_coordinates(part) for part in shapely.get_parts(visible)]


def _draw_tag(image: np.ndarray, tag: str, region: Region, style: Style, size: int, scale: float) -> None:
    """Above a region's top point, or for the truth below its bottom one, so that neither hides the other."""
    if isinstance(region, Mask):
        row, left, right = region.spans[:, -1 if style is TRUTH else 0]
        x, y = (left + right) / 2, float(row)
    else:
        x, y = (max if style is TRUTH else min)(region.points, key=lambda point: point[::-1])
    patch = _text(tag, size, INK if style is TRUTH else WHITE, style.rgb)
    corner = [y * scale - len(patch) * (style is not TRUTH), x * scale - patch.shape[1] / 2]
    top, left = np.clip(corner, 0, np.maximum(np.subtract(image.shape[:2], patch.shape[:2]), 0)).astype(int)
    _paste(image, patch, left, top)


def absence(targets: list[str]) -> str:
    """A caption's words. A sequence's only target has no id."""
    return f"{', '.join(targets)} absent".strip()


def _dashed(line: shapely.LineString, pattern: np.ndarray) -> list[np.ndarray]:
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
        name = _text(shortened(label, size, width - 4 * size), size, INK, WHITE)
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


def shortened(label: str, size: int, room: int) -> str:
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
