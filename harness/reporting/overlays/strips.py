"""Frames side by side with their regions, above a legend."""

from collections.abc import Iterable, Mapping

import numpy as np
from PIL import Image

from harness.errors import UsageError
from harness.reporting.overlays import drawing
from harness.reporting.overlays.scene import Scene
from harness.reporting.styles import Style

MOST_TILES = 200
_TILE_WIDTH, _TEXT_SIZE, _GAP = 480, 24, 6


def legend(styles: Mapping[str, Style], width: int, text_size: int) -> np.ndarray:
    return drawing.legend([("Ground truth", drawing.TRUTH), *styles.items()], width, text_size)


def tiles(scene: Scene, numbers: list[int]) -> list[np.ndarray]:
    """The first has the sequence's name."""
    name, first, last = scene.sequence.name, scene.first_number, scene.first_number + len(scene.sequence) - 1
    if outside := [number for number in numbers if not first <= number <= last]:
        raise UsageError(f"{name} has frames {first} to {last}, and no frame {outside[0]}.")
    return [
        scene.picture(n - first, _TILE_WIDTH, _TEXT_SIZE, "" if column else name) for column, n in enumerate(numbers)
    ]


def strip(rows: Iterable[list[np.ndarray]], styles: Mapping[str, Style]) -> Image.Image:
    joined = [np.hstack([_padded(tile, max(map(len, row)), _TILE_WIDTH, _GAP) for tile in row]) for row in rows]
    width = max(row.shape[1] for row in joined)
    grid = np.vstack([_padded(row, len(row), width, 0) for row in joined])[:, :-_GAP]
    return Image.fromarray(np.vstack([grid, legend(styles, grid.shape[1], max(grid.shape[1] // 70, 16))]))


def _padded(image: np.ndarray, height: int, width: int, gap: int) -> np.ndarray:
    margins = [(0, height + gap - image.shape[0]), (0, width + gap - image.shape[1]), (0, 0)]
    return np.pad(image, margins, constant_values=255)
