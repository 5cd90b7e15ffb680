"""Augmented pairs of crops (section 4.2, "Training"). Pair n is the same whatever came before it."""

import functools
import math
import zlib
from typing import NamedTuple

import cv2
import numpy as np
import torch

from harness import Box
from harness.media.images import read_image
from harness_siammcf.geometry import CENTRE_OFFSET, CROP_CELLS, CROP_SIDE, STRIDE, crop_span, exemplar_cells
from harness_siammcf.training.recipes import Recipe
from harness_siammcf.training.sources import Track

MOST_FRAMES_APART = 100
LARGEST_SHIFT = 8 * STRIDE
_GREY = np.array([0.299, 0.587, 0.114])
_cached_image = functools.lru_cache(128)(read_image)


class Pair(NamedTuple):
    exemplar: torch.Tensor
    instance: torch.Tensor
    shift: torch.Tensor
    """Of the target from the instance's middle cell, in pixels, x first."""


def hold_out(tracks: list[Track]) -> tuple[list[Track], list[Track]]:
    """Training and validation tracks: every eighth video and every sixteenth still validates."""
    held = set()
    for is_video, every in ((True, 8), (False, 16)):
        groups = {track.group for track in tracks if (len(track.images) > 1) == is_video}
        held |= set(sorted(groups, key=lambda group: (zlib.crc32(group.encode()), group))[1::every])
    return [track for track in tracks if track.group not in held], [track for track in tracks if track.group in held]


class Pairs(torch.utils.data.Dataset[Pair]):
    def __init__(self, tracks: list[Track], recipe: Recipe) -> None:
        self.videos = [track for track in tracks if len(track.images) > 1]
        self.stills = [track for track in tracks if len(track.images) == 1]
        self.recipe = recipe

    def __getitem__(self, index: int) -> Pair:
        random, recipe = np.random.default_rng([self.recipe.seed, index]), self.recipe
        from_video = not self.stills or (self.videos and random.random() < recipe.video_share)
        tracks = self.videos if from_video else self.stills
        track = tracks[random.integers(len(tracks))]
        first = int(random.integers(len(track.images)))
        second = random.choice(np.flatnonzero(np.abs(track.frames - track.frames[first]) <= MOST_FRAMES_APART))

        flip = np.diag([random.choice([-1, 1]), 1])
        motion = _motion(random, 0 if from_video else recipe.still_warp)
        resize = math.exp(random.uniform(-recipe.resize, recipe.resize))
        # Off centre, or the padded convolutions would learn where targets usually are.
        shift = random.uniform(-LARGEST_SHIFT, LARGEST_SHIFT, 2)
        exemplar = _crop(track, first, flip, np.zeros(2), exemplar_cells(recipe.feature_crop)[0])
        warp = resize * motion @ flip
        instance = _crop(track, second, warp, shift, CROP_CELLS)
        if not from_video and random.random() < recipe.still_paste:
            scene = _crop(self.stills[random.integers(len(self.stills))], 0, flip * 2, -shift, CROP_CELLS)
            mask = _soft_mask(Box(*track.boxes[second]), warp, shift)
            instance = cv2.blendLinear(instance, scene, mask, 1 - mask)
        blur = 0 if from_video else recipe.still_blur
        exemplar, instance = (_blur(x, random) if random.random() < blur else x for x in (exemplar, instance))
        is_grey = random.random() < 0.1
        crops = (torch.from_numpy(_recolour(crop, random, is_grey)) for crop in (exemplar, instance))
        return Pair(next(crops), next(crops), torch.from_numpy(shift).float())


def _motion(random: np.random.Generator, strength: float) -> np.ndarray:
    angle, stretch, shear = strength * random.normal(0, [0.25, 0.12, 0.1])
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos, -sin], [sin, cos]]) @ np.array([[math.exp(stretch), shear], [0, math.exp(-stretch)]])


def _crop(track: Track, row: int, warp: np.ndarray, shift: np.ndarray, cells: int) -> np.ndarray:
    image, box, side = _cached_image(track.folder / track.images[row]), Box(*track.boxes[row]), cells * STRIDE
    linear = warp * CROP_SIDE / crop_span(box.w, box.h)
    # OpenCV counts from the middle of the first pixel.
    offset = side / 2 - CENTRE_OFFSET - 0.5 + shift - linear @ np.subtract(box.centre, 0.5)
    return cv2.warpAffine(image, np.column_stack([linear, offset]), (side, side), borderValue=cv2.mean(image))


def _soft_mask(box: Box, warp: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """1 on the target in an instance crop, fading to 0 at the ellipse inside its box."""
    half_sides = np.array([box.w, box.h]) / 2 * CROP_SIDE / crop_span(box.w, box.h)
    to_box = (np.linalg.inv(warp) / half_sides[:, None]).astype(np.float32)
    xs, ys = (np.arange(CROP_SIDE) - (CROP_CELLS // 2 * STRIDE + shift[:, None])).astype(np.float32)
    u, v = (row[0] * xs + row[1] * ys[:, None] for row in to_box)
    return np.clip(5 * (1.1 - np.hypot(u, v)), 0, 1)


def _blur(crop: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """As a small or fast target looks."""
    return cv2.GaussianBlur(crop, (0, 0), random.uniform(0.5, 3), sigmaY=random.uniform(0.5, 3))


def _recolour(crop: np.ndarray, random: np.random.Generator, is_grey: bool) -> np.ndarray:
    saturation = 0 if is_grey else random.uniform(0.7, 1.3)
    gains = random.uniform(0.7, 1.3) * (np.ones(3) if is_grey else random.uniform(0.93, 1.07, 3))
    mixing = gains[:, None] * (saturation * np.eye(3) + (1 - saturation) * _GREY)
    return cv2.transform(crop, np.column_stack([mixing, np.full(3, random.uniform(-20, 20))]))
