"""The tracker: match the first frame's exemplar in each new frame, at three scales."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from harness import Box, Prediction, UsageError
from harness.torchkit import weights
from harness.torchkit.crops import Window
from harness.torchkit.stepper import Memory
from harness.torchkit.tracker import TorchTracker
from harness_siammcf.backbone import load_backbone_weights, signature
from harness_siammcf.geometry import CROP_SIDE, STRIDE, crop_box, crop_span, exemplar_cells
from harness_siammcf.heads import SHIPPED, Heads
from harness_siammcf.matching import central, centred, fused_prediction
from harness_siammcf.network import Network
from harness_siammcf.peaks import PeakFinder
from harness_siammcf.settings import Settings

SMALLEST_SIDE = 10


@dataclass
class Target:
    box: Box
    filters: Memory
    smallest_area: float
    frames_seen: int = 0


class SiamMcf(TorchTracker[Target]):
    def __init__(self, device: str = "auto", **parameters: Any) -> None:
        self.settings = settings = Settings(**parameters)
        heads = _load_heads(settings)
        backbone = load_backbone_weights(settings.backbone_weights)
        if signature(backbone) != heads.backbone:
            raise UsageError(
                "These heads were trained on other ResNet-50 weights. Use those, or run "
                "`harness siammcf train --data DIR --backbone-weights FILE --out HEADS` and add weights=HEADS."
            )
        network = Network(backbone, heads, settings.levels)
        super().__init__(network, weights.digest(backbone, heads.tensors), heads.ranges, device, settings.precision)

        gammas, betas = zip(*map(heads.gamma_and_beta, settings.levels), strict=True)
        self._gammas, self._beta = torch.tensor(gammas, device=self.device), sum(betas) / len(betas)
        self._factors: tuple[float, ...] = 1, 1 / settings.scale_step, settings.scale_step
        self._exemplar_cells, self._filter_cells = exemplar_cells(settings.feature_crop)
        self._peaks = PeakFinder(settings.search_cells, settings.window_weight, settings.scale_penalty, self.device)
        self._embed = self.stepper(self._exemplar_filters, self._exemplar_cells * STRIDE, pad_with_mean=True)
        self._searches = {
            factors: self.stepper(self._find_peaks, settings.search_cells * STRIDE, pad_with_mean=True)
            for factors in (self._factors, self._factors[:1])
        }

    def start(self, image: np.ndarray, box: Box) -> Target:
        _, (filters,) = self._embed([_window(image, box, [1], self._exemplar_cells)])
        return Target(box, filters, min(box.w * box.h, SMALLEST_SIDE**2))

    def step(self, states: Sequence[Target], images: Sequence[np.ndarray]) -> list[Prediction]:
        peaks: dict[int, list[float]] = {}
        for factors, search in self._searches.items():
            due = [i for i, target in enumerate(states) if self._factors_for(target) == factors]
            windows = [_window(images[i], states[i].box, factors, self.settings.search_cells) for i in due]
            rows, _ = search(windows, memories=[states[i].filters for i in due])
            peaks.update(zip(due, rows, strict=True))
        return [self._move(target, images[i], peaks[i]) for i, target in enumerate(states)]

    def _factors_for(self, target: Target) -> tuple[float, ...]:
        return self._factors[:1] if target.frames_seen % self.settings.scale_interval else self._factors

    def _features(self, crops: torch.Tensor) -> torch.Tensor:
        features = self.network(crops)
        # Without the feature crop, an exemplar has no surroundings.
        return centred(features) if self.settings.centre and self.settings.feature_crop else features

    def _exemplar_filters(self, crops: torch.Tensor, _: torch.Tensor) -> tuple[torch.Tensor, Memory]:
        filters = central(self._features(crops), self._filter_cells).contiguous()
        return filters.flatten(1)[:, :1], (filters,)

    def _find_peaks(self, crops: torch.Tensor, _: torch.Tensor, filters: torch.Tensor) -> tuple[torch.Tensor, Memory]:
        for_each_crop = filters[:, None].expand(-1, len(crops) // len(filters), *filters.shape[1:]).flatten(0, 1)
        maps = fused_prediction(self._features(crops), for_each_crop, self._gammas, self._beta)
        return self._peaks(maps.unflatten(0, (len(filters), -1))), ()

    def _move(self, target: Target, image: np.ndarray, peak: list[float]) -> Prediction:
        scale, position, score = peak
        box, factor, (height, width) = target.box, self._factors[int(scale)], image.shape[:2]
        pixel = crop_span(box.w, box.h) / CROP_SIDE * factor
        (x, y), (dx, dy) = box.centre, self._peaks.displacement(position)
        growth = 1 + self.settings.scale_rate * (factor - 1)
        is_too_large = growth > 1 and box.w > width and box.h > height
        if is_too_large or box.w * box.h * growth**2 < target.smallest_area:
            growth = 1
        x, y = min(max(x + dx * pixel, 0), width), min(max(y + dy * pixel, 0), height)
        target.box = Box.around(x, y, box.w * growth, box.h * growth)
        target.frames_seen += 1
        return Prediction(target.box, {"confidence": score})


def _window(image: np.ndarray, box: Box, factors: Sequence[float], cells: int) -> Window:
    span = crop_span(box.w, box.h)
    return Window(image, [crop_box(*box.centre, span * factor, cells) for factor in factors])


def _load_heads(settings: Settings) -> Heads:
    heads = Heads.load(settings.weights or SHIPPED)
    is_alike = (heads.feature_crop, heads.residual) == (settings.feature_crop, settings.residual)
    if not is_alike or not set(settings.levels) <= set(heads.levels):
        flags = " --no-feature-crop" * (not settings.feature_crop) + " --no-residual" * (not settings.residual)
        raise UsageError(
            f"These heads have levels={'+'.join(map(str, heads.levels))}, feature_crop={heads.feature_crop} and "
            f"residual={heads.residual}. For other settings, run `harness siammcf train --data DIR{flags} --out FILE` "
            "and add weights=FILE."
        )
    return heads
