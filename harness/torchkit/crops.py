"""Square network inputs cut from frames.

The host copies only the bytes that a window covers into a tile of fixed size, shrinking a large
window on the way, and the device resamples the tile. So the cost depends on neither the frame's
size nor the target's, and every shape on the device is constant.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch.nn import functional

_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Window(NamedTuple):
    """What to cut from one frame."""

    image: np.ndarray
    boxes: Sequence[Sequence[float]]
    """x, y, w, h of each crop. They may reach outside the frame."""


def sampling_grid(axes: torch.Tensor) -> torch.Tensor:
    """From ... x 2 x n coordinates, x first, to the ... x n x n x 2 points that `grid_sample` takes."""
    xs, ys = axes.unbind(-2)
    return torch.stack(torch.broadcast_tensors(xs[..., None, :], ys[..., :, None]), dim=-1)


class Cropper:
    def __init__(self, side: int, device: torch.device, pad_with_mean: bool) -> None:
        """Outside the frame lies its mean colour, or else its edge repeated."""
        self.side, self.device, self.pad_with_mean = side, device, pad_with_mean
        self.tile_side = side * 3 // 2
        self._pixel_centres = torch.arange(side, device=device) + 0.5
        mean, std = (torch.tensor(values, device=device) for values in (_IMAGENET_MEAN, _IMAGENET_STD))
        self._gain, self._offset = (1 / (255 * std))[:, None, None], (-mean / std)[:, None, None]

    def pack(self, window: Window, tile: np.ndarray, placement: np.ndarray) -> None:
        """Fill a tile, and `placement` (crops x 2 axes x 4) with where each crop lies in it."""
        image, spans = window.image, []
        for axis in (0, 1):
            length = image.shape[1 - axis]
            low = math.floor(min(box[axis] for box in window.boxes)) - 1
            high = math.ceil(max(box[axis] + box[axis + 2] for box in window.boxes)) + 1
            first = min(max(low, 0), length - 1)
            last = max(min(high, length), first + 1)
            spans.append((first, last, min(last - first, self.tile_side - 2), low < 0 or high > length))
        (left, right, width, leaves_x), (top, bottom, height, leaves_y) = spans

        source, inner = image[top:bottom, left:right], tile[1 : height + 1, 1 : width + 1]
        if source.shape == inner.shape:
            inner[...] = source
        else:
            cv2.resize(source, (width, height), dst=inner)
        border = int(self.pad_with_mean and (leaves_x or leaves_y))
        if border:
            colour = np.round(cv2.mean(cv2.resize(image, (32, 32), interpolation=cv2.INTER_NEAREST_EXACT))[:3])
            tile[0 : height + 2 : height + 1, : width + 2] = tile[: height + 2, 0 : width + 2 : width + 1] = colour

        unit = 2 / self.tile_side  # grid_sample counts from -1 to 1 across the tile
        for axis, (first, last, size, _) in enumerate(spans):
            shrink = size / (last - first)
            # A hair inside, so that rounding never reaches what an earlier frame left in the tile.
            limits = (1.501 - border) * unit - 1, (size + 0.499 + border) * unit - 1
            for crop, box in enumerate(window.boxes):
                origin, step = (box[axis] - first) * shrink + 1, box[axis + 2] * shrink / self.side
                placement[crop, axis] = origin * unit - 1, step * unit, *limits

    def cut(self, tiles: torch.Tensor, placements: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
        """(windows x crops) x 3 x side x side, normalised, channels last."""
        origin, step, low, high = placements[..., None].unbind(-2)
        grid = sampling_grid(torch.addcmul(origin, step, self._pixel_centres).clamp_(low, high))
        crops = functional.grid_sample(tiles.permute(0, 3, 1, 2).float(), grid.flatten(1, 2), align_corners=False)
        return self.normalise(crops.unflatten(2, (-1, self.side)).transpose(1, 2), dtype)

    def normalise(self, pixels: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
        """From ... x 3 x H x W values of 0 to 255 to a batch as ImageNet networks expect it."""
        shape = *pixels.shape[:-3], *pixels.shape[-2:], 3
        batch = torch.empty(shape, dtype=dtype, device=pixels.device).movedim(-1, -3)
        return torch.addcmul(self._offset, pixels, self._gain, out=batch).flatten(0, -4)
