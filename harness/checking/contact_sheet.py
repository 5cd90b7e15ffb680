"""Each sequence's first regions on their frame, many to a picture."""

import math
from itertools import cycle
from pathlib import Path

import numpy as np
from PIL import Image

from harness import written
from harness.checking.inspection import Inspection
from harness.reporting.overlays import drawing
from harness.reporting.styles import Style

TILES_PER_SHEET = 48
_COLUMNS, _WIDTH, _HEIGHT, _GAP, _TEXT_SIZE = 6, 320, 240, 4, 13
_LINE_HEIGHT = round(1.5 * _TEXT_SIZE)
_TARGET_STYLES = [Style(colour, (), "") for colour in ("#00c853", "#e600c8", "#ff8f00", "#00a0ff", "#8c50ff")]
_RED, _GREY = (198, 40, 40), 110


def sheet_paths(path: Path, sequences: int) -> list[Path]:
    """One sheet is `path` itself, and several are numbered."""
    count = math.ceil(sequences / TILES_PER_SHEET)
    numbered = [path.with_stem(f"{path.stem}-{number:0{len(str(count))}d}") for number in range(1, count + 1)]
    return numbered if count > 1 else [path]


def tile(inspection: Inspection) -> np.ndarray:
    """The name stands above the frame, where it hides no region."""
    found, picture = inspection.findings, _picture(inspection)
    whole = np.full((_LINE_HEIGHT + _HEIGHT, _WIDTH, 3), 255, np.uint8)
    whole[:_LINE_HEIGHT] = ground = _RED if found.problems else drawing.INK
    whole[_LINE_HEIGHT:][: len(picture), : picture.shape[1]] = picture
    asides = [f"#{found.first_frame}"] * ((found.first_frame or 1) > 1) + ["(no frame)"] * (inspection.image is None)
    title = drawing.shortened(" ".join([found.name, *asides]), _TEXT_SIZE, _WIDTH - _TEXT_SIZE)
    drawing.draw_captions(whole, [(title, ground)], _TEXT_SIZE)
    return np.pad(whole, [(0, _GAP), (0, _GAP), (0, 0)], constant_values=255)


def _picture(inspection: Inspection) -> np.ndarray:
    """Without a frame, grey of its size. Without that either, grey with the regions in its middle."""
    image = inspection.image
    width, height = image.shape[1::-1] if image is not None else inspection.findings.size or _room_for(inspection)
    scale = min(_WIDTH / width, _HEIGHT / height)
    if image is None:
        picture = np.full((max(round(height * scale), 1), max(round(width * scale), 1), 3), _GREY, np.uint8)
    else:
        picture = drawing.resized(image, max(int(width * scale), 1))[:_HEIGHT]
    layers = [(style, dict([item])) for style, item in zip(cycle(_TARGET_STYLES), inspection.regions.items())]
    drawing.draw_layers(picture, layers, 20, picture.shape[1] / width)
    return picture


def _room_for(inspection: Inspection) -> tuple[float, float]:
    boxes = np.array([region.enclosing_box().numbers for region in inspection.regions.values()]).reshape(-1, 4)
    zoom = ((2 * boxes[:, :2].clip(0) + boxes[:, 2:]) / [_WIDTH, _HEIGHT]).max(initial=0) or 1
    return zoom * _WIDTH, zoom * _HEIGHT


def write_sheet(path: Path, tiles: list[np.ndarray]) -> None:
    columns = min(len(tiles), _COLUMNS)
    filled = tiles + [np.full_like(tiles[0], 255)] * (-len(tiles) % columns)
    rows = [np.hstack(filled[start : start + columns]) for start in range(0, len(filled), columns)]
    with written.replacing(path) as scratch:
        Image.fromarray(np.vstack(rows)[:-_GAP, :-_GAP]).save(scratch, quality=90, subsampling=0, compress_level=1)
