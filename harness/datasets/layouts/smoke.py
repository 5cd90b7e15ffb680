"""`smoke`: four tiny videos, drawn the same way every time, for tests and CI."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from harness.datasets.layout import Layout
from harness.datasets.sequence import Sequence
from harness.geometry.mask import Mask
from harness.geometry.regions import Code, Regions
from harness.geometry.shapes import Box, Polygon, Region
from harness.media.channels import CHANNELS
from harness.media.frames import Frames

WIDTH, HEIGHT, LENGTH = 256, 160, 24
JUMP_FRAME = 6
_GROUND, _PILLAR = -1, -2
_CHANNEL_LEVELS = {"depth": (4000, 1000, 2000), "infrared": (60, 30, 220)}
"""Of the ground, the pillar and the targets."""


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
    text: str
    poses: list[Callable[[int], Pose]]
    """For each target, by frame."""
    tags: dict[str, range]
    pillar: slice | None = None
    """Columns that hide what passes behind them."""
    length: int = LENGTH
    has_masks: bool = False
    """Its targets are round, and their truth is the pixels that show."""

    def layers(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """For each pixel, the number of the target that it shows, and its place within that target from 0 to 1."""
        owners, places = np.full((HEIGHT, WIDTH), _GROUND), np.zeros((2, HEIGHT, WIDTH))
        for number, pose in enumerate(path(index) for path in self.poses):
            dx, dy = np.meshgrid(np.arange(WIDTH) + 0.5 - pose.x, np.arange(HEIGHT) + 0.5 - pose.y)
            cos, sin = math.cos(pose.angle), math.sin(pose.angle)
            u, v = (dx * cos + dy * sin) / pose.w + 0.5, (dy * cos - dx * sin) / pose.h + 0.5
            inside = (u >= 0) & (u < 1) & (v >= 0) & (v < 1)
            if self.has_masks:
                inside &= (u - 0.5) ** 2 + (v - 0.5) ** 2 < 0.25
            owners[inside], places[:, inside] = number, (v[inside], u[inside])
        if self.pillar:
            owners[:, self.pillar] = _PILLAR
        return owners, places

    def regions(self, index: int) -> list[Region]:
        """For each target."""
        if not self.has_masks:
            return [path(index).region() for path in self.poses]
        owners, _ = self.layers(index)
        return [Mask.of(owners == number) for number in range(len(self.poses))]


SCENES = {
    "spin": Scene(
        1,
        "the chequered card that turns and grows",
        [lambda t: Pose(90 + 2 * t, 70 + t, 40 + t / 2, 28 + t / 3, 0.2 + 0.02 * t)],
        {"size_change": range(LENGTH)},
    ),
    "pillar": Scene(
        2,
        "the chequered card that passes behind the pillar",
        [lambda t: Pose(80 + 4 * t, 84 - t / 2, 32, 40)],
        {"occlusion": range(8, 18)},
        slice(124, 134),
    ),
    "jump": Scene(
        3,
        "the small chequered square",
        [lambda t: Pose(24 + t, 30, 20, 20) if t < JUMP_FRAME else Pose(236 - t, 130, 20, 20)],
        {"motion_change": range(JUMP_FRAME, JUMP_FRAME + 2)},
    ),
    "pair": Scene(
        4,
        "the chequered ball and the chequered egg",
        [lambda t: Pose(84 + 3 * t, 48, 28, 28), lambda t: Pose(36 + t, 120 - t / 2, 44, 30)],
        {"occlusion": range(5, 36)},
        slice(112, 176),
        length=40,
        has_masks=True,
    ),
}


@functools.cache
def _textures(seed: int, targets: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.RandomState(seed)  # the one generator whose stream numpy never changes
    tiles = random.randint(90, 140, (HEIGHT // 16, WIDTH // 16, 3)).repeat(16, axis=0).repeat(16, axis=1)
    background = tiles + random.randint(-6, 7, (HEIGHT, WIDTH, 1))
    return background.astype(np.uint8), random.randint(0, 256, (targets, 5, 5, 3)).astype(np.uint8)


@dataclass(frozen=True)
class SmokeFrames(Frames):
    name: str
    channel: str | None = None

    def __len__(self) -> int:
        return SCENES[self.name].length

    def read(self, index: int) -> np.ndarray:
        scene = SCENES[self.name]
        owners, places = scene.layers(index)
        if self.channel:
            ground, pillar, target = _CHANNEL_LEVELS[self.channel]
            levels = np.select([owners == _GROUND, owners == _PILLAR], [ground, pillar], target)
            return levels.astype(np.uint16) if self.channel == "depth" else np.dstack([levels] * 3).astype(np.uint8)
        background, targets = _textures(scene.seed, len(scene.poses))
        image, shown = background.copy(), owners >= 0
        rows, columns = (places[:, shown] * targets.shape[1]).astype(int)
        image[shown] = targets[owners[shown], rows, columns]
        image[owners == _PILLAR] = 70
        return image


class SmokeLayout(Layout):
    def names(self) -> list[str]:
        return list(SCENES)

    def sequence(self, name: str) -> Sequence:
        scene = SCENES[name]
        # This code means an absent target both to VOTS and to the long-term scores.
        truths = [
            Regions.of(region if region.is_valid else Code.INITIALISED for region in regions)
            for regions in zip(*map(scene.regions, range(scene.length)), strict=True)
        ]
        tags = {tag: np.isin(np.arange(scene.length), frames) for tag, frames in scene.tags.items()}
        targets = {str(number): truth for number, truth in enumerate(truths, 1)} if len(truths) > 1 else {}
        return Sequence(
            name, truths[0], (WIDTH, HEIGHT), tags=tags, targets=targets, channels=CHANNELS, text=scene.text
        )

    def frames(self, name: str) -> Frames:
        return SmokeFrames(name)

    def channel(self, name: str, channel: str) -> Frames:
        return SmokeFrames(name, channel)
