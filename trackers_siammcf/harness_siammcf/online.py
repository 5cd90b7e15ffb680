"""The online tracker: one crop a frame, to find the target, measure it and learn its present look."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

from harness import Box, Prediction
from harness.torchkit.crops import sampling_grid
from harness.torchkit.stepper import Memory
from harness_siammcf import outline
from harness_siammcf.geometry import STRIDE, exemplar_cells
from harness_siammcf.matching import fused_prediction
from harness_siammcf.peaks import PeakFinder
from harness_siammcf.settings import OnlineSettings
from harness_siammcf.siamese import Siamese
from harness_siammcf.target import Target

_FIRST_EXEMPLAR_SHARE, _FIRST_OUTLINE_SHARE = 0.5, 0.15
"""What the first frame keeps for good, so that errors do not pile up."""
_SHAPE_RECOVERY = 0.02
"""The share of a changed aspect ratio that is undone each frame, for the same reason."""
_USUAL_RATE = 0.03


class Look(NamedTuple):
    exemplar: torch.Tensor
    pooled: torch.Tensor
    """The mean of the features in the box."""
    outline: torch.Tensor


@dataclass
class WatchedTarget(Target):
    """Its memory is its first exemplar and outline, then its running `Look`."""

    usual_match: float = 0


class SiamMcfOnline(Siamese[WatchedTarget]):
    """On the device, places and sizes are in half crops: the outermost cells lie at -1 and 1."""

    tried_on_gpu = False

    def __init__(self, device: str = "auto", **parameters: Any) -> None:
        self.settings = settings = OnlineSettings(**parameters)
        super().__init__(device, settings, feature_crop=True)
        cells, (_, taps) = settings.search_cells, exemplar_cells(feature_crop=True)
        self._reach = cells // 2
        self._axis = torch.linspace(-1, 1, cells, device=self.device)
        self._taps = sampling_grid(self._axis[self._reach - taps // 2 :][:taps].expand(2, -1))
        self._peaks = PeakFinder(cells, settings.window_weight, 1, self.device)
        self._outline = outline.OutlineSampler(self.device)
        self._first = self.stepper(self._learn, cells * STRIDE, pad_with_mean=True)
        self._next = self.stepper(self._track, cells * STRIDE, pad_with_mean=True)

    def start(self, image: np.ndarray, box: Box) -> WatchedTarget:
        target = WatchedTarget(box)
        _, (target.memory,) = self._first([target.window(image, self.settings.search_cells)], [self._numbers(target)])
        return target

    def step(self, states: Sequence[WatchedTarget], images: Sequence[np.ndarray]) -> list[Prediction]:
        cells = self.settings.search_cells
        windows = [target.window(image, cells) for target, image in zip(states, images, strict=True)]
        rows, memories = self._next(windows, list(map(self._numbers, states)), [target.memory for target in states])
        return list(map(self._move, states, images, rows, memories))

    def _numbers(self, target: WatchedTarget) -> tuple[float, float, float]:
        """The box's width and height, and the weakest match that is trusted."""
        half_crop = self._reach * STRIDE * target.pixel
        return target.box.w / half_crop, target.box.h / half_crop, self.settings.trust_above * target.usual_match

    def _learn(self, crops: torch.Tensor, numbers: torch.Tensor) -> tuple[torch.Tensor, Memory]:
        size = numbers[:, :2]
        look = self._look(self.features(crops).flatten(1, 2), torch.zeros_like(size), size)
        return size.clone(), (look.exemplar, look.outline, *look)

    def _track(self, crops: torch.Tensor, numbers: torch.Tensor, *memory: torch.Tensor) -> tuple[torch.Tensor, Memory]:
        levels, (size, weakest) = self.features(crops), numbers.split([2, 1], 1)
        features = levels.flatten(1, 2)
        (first_exemplar, first_outline), running = memory[:2], Look(*memory[2:])
        filters = running.exemplar.lerp(first_exemplar, _FIRST_EXEMPLAR_SHARE).unflatten(1, levels.shape[1:3])
        matches = fused_prediction(levels, filters, self.gammas, beta=0)
        pooled = self._pooled_match(features, running.pooled, size)
        centre = self._peaks.place(matches.add(pooled, alpha=self.settings.pooled_weight))

        seen = self._look(features, centre, size)
        match = functional.grid_sample(matches[:, None], centre[:, None, None], align_corners=True).flatten(1)
        is_trusted = (match >= weakest).float()
        steps = outline.steps_between(running.outline.lerp(first_outline, _FIRST_OUTLINE_SHARE), seen.outline)
        rate = is_trusted * self.settings.learning_rate
        learnt = (old.lerp(new, rate.view(-1, *[1] * (old.ndim - 1))) for old, new in zip(running, seen, strict=True))
        return torch.cat([centre, steps * is_trusted, match], 1), (first_exemplar, first_outline, *learnt)

    def _look(self, features: torch.Tensor, centre: torch.Tensor, size: torch.Tensor) -> Look:
        grid = self._taps + centre[:, None, None]
        exemplar = functional.grid_sample(features, grid, align_corners=True)
        across, down = self._box_weights(centre[..., None], size).unbind(1)
        pooled = (down.mT * across).flatten(1)[:, None] @ features.flatten(2).mT
        return Look(exemplar, pooled, self._outline(features, centre, size))

    def _pooled_match(self, features: torch.Tensor, pooled: torch.Tensor, size: torch.Tensor) -> torch.Tensor:
        """How much of the target's mean feature a box at each cell holds. It outlasts a turn or a change of pose."""
        likeness = pooled @ features.flatten(2) / pooled.square().sum(2, keepdim=True).clamp(min=1e-6)
        across, down = self._box_weights(self._axis, size).unbind(1)
        return down @ likeness.view_as(down) @ across.mT

    def _box_weights(self, centres: torch.Tensor, size: torch.Tensor) -> torch.Tensor:
        """N x 2 axes x centres x cells: what each cell counts for in the mean over a box."""
        side = size[..., None, None] * self._reach
        distance = (self._axis - centres[..., None]).abs()
        return (side / 2 + 0.5).sub(distance, alpha=self._reach).clamp(0, 1) / side.clamp(min=1)

    def _move(self, target: WatchedTarget, image: np.ndarray, row: list[float], memory: Memory) -> Prediction:
        (dx, dy, grown, widened, match), settings, half_crop = row, self.settings, self._reach * STRIDE
        box, first = target.box, target.first_box
        recovery = (box.h / box.w * first.w / first.h) ** (_SHAPE_RECOVERY / 2)
        growth, widening = (
            outline.STEP ** (grown * settings.scale_rate),
            outline.STEP ** (widened * settings.aspect_rate),
        )
        target.move(image, dx * half_crop, dy * half_crop, growth, widening * recovery)
        usual = target.usual_match or match
        target.memory, target.usual_match = memory, usual + (match - usual) * _USUAL_RATE
        return Prediction(target.box, {"confidence": match + self.beta})
