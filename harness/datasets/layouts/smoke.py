"""`smoke`: three tiny videos, drawn the same way every time, for tests and CI."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from harness.datasets.layout import Layout
from harness.datasets.sequence import Sequence
from harness.geometry.regions import Regions
from harness.geometry.shapes import Box, Polygon, Region
from harness.media.frames import Frames

WIDTH, HEIGHT, LENGTH = 256, 160, 24
JUMP_FRAME = 6


class Pose(NamedTuple):
    x: float
    y: float
    w: float
    h: float
    angle: float = 0.0

    def region(self) -> Region:
        if not self.angle:
            return Box.around(self.x, self.y, self.w, self.h)
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        corners = Box.around(0, 0, self.w, self.h).points
        # Rounded, so that the annotations do not depend on the platform's last digit.
        return Polygon(
            tuple((round(self.x + u * cos - v * sin, 2), round(self.y + u * sin + v * cos, 2)) for u, v in corners)
        )


@dataclass(frozen=True)
class Scene:
    seed: int
    pose: Callable[[int], Pose]
    tags: dict[str, range]
    pillar: slice | None = None
    """Columns that hide what passes behind them."""


SCENES = {
    "spin": Scene(
        1,
        lambda t: Pose(90 + 2 * t, 70 + t, 40 + t / 2, 28 + t / 3, 0.2 + 0.02 * t),
        {"size_change": range(LENGTH)},
    ),
    "pillar": Scene(2, lambda t: Pose(80 + 4 * t, 84 - t / 2, 32, 40), {"occlusion": range(8, 18)}, slice(124, 134)),
    "jump": Scene(
        3,
        lambda t: Pose(24 + t, 30, 20, 20) if t < JUMP_FRAME else Pose(236 - t, 130, 20, 20),
        {"motion_change": range(JUMP_FRAME, JUMP_FRAME + 2)},
    ),
}


@functools.cache
def _textures(seed: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.RandomState(seed)  # the one generator whose stream numpy never changes
    tiles = random.randint(90, 140, (HEIGHT // 16, WIDTH // 16, 3)).repeat(16, axis=0).repeat(16, axis=1)
    background = tiles + random.randint(-6, 7, (HEIGHT, WIDTH, 1))
    return background.astype(np.uint8), random.randint(0, 256, (5, 5, 3)).astype(np.uint8)


@dataclass(frozen=True)
class SmokeFrames(Frames):
    name: str

    def __len__(self) -> int:
        return LENGTH

    def read(self, index: int) -> np.ndarray:
        scene = SCENES[self.name]
        background, target = _textures(scene.seed)
        pose = scene.pose(index)
        dx, dy = np.meshgrid(np.arange(WIDTH) + 0.5 - pose.x, np.arange(HEIGHT) + 0.5 - pose.y)
        cos, sin = math.cos(pose.angle), math.sin(pose.angle)
        u, v = (dx * cos + dy * sin) / pose.w + 0.5, (dy * cos - dx * sin) / pose.h + 0.5
        inside = (u >= 0) & (u < 1) & (v >= 0) & (v < 1)
        image = background.copy()
        image[inside] = target[(v[inside] * len(target)).astype(int), (u[inside] * len(target)).astype(int)]
        if scene.pillar:
            image[:, scene.pillar] = 70
        return image


class SmokeLayout(Layout):
    def names(self) -> list[str]:
        return list(SCENES)

    def sequence(self, name: str) -> Sequence:
        scene = SCENES[name]
        truth = Regions.of(scene.pose(index).region() for index in range(LENGTH))
        tags = {tag: np.isin(np.arange(LENGTH), frames) for tag, frames in scene.tags.items()}
        return Sequence(name, truth, (WIDTH, HEIGHT), tags=tags)

    def frames(self, name: str) -> Frames:
        return SmokeFrames(name)
