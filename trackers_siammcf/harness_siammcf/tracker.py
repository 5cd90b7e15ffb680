"""The paper's tracker: match the first frame's exemplar in each new frame, at three scales."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from harness import Box, Prediction
from harness.torchkit.stepper import Memory
from harness_siammcf.geometry import STRIDE, exemplar_cells
from harness_siammcf.matching import central, fused_prediction
from harness_siammcf.peaks import PeakFinder
from harness_siammcf.settings import Settings
from harness_siammcf.siamese import Siamese
from harness_siammcf.target import Target


class SiamMcf(Siamese[Target]):
    def __init__(self, device: str = "auto", **parameters: Any) -> None:
        self.settings = settings = Settings(**parameters)
        super().__init__(device, settings, settings.feature_crop)
        self._factors: tuple[float, ...] = 1, 1 / settings.scale_step, settings.scale_step
        self._exemplar_cells, self._filter_cells = exemplar_cells(settings.feature_crop)
        self._peaks = PeakFinder(settings.search_cells, settings.window_weight, settings.scale_penalty, self.device)
        self._embed = self.stepper(self._exemplar_filters, self._exemplar_cells * STRIDE, pad_with_mean=True)
        self._searches = {
            factors: self.stepper(self._find_peaks, settings.search_cells * STRIDE, pad_with_mean=True)
            for factors in (self._factors, self._factors[:1])
        }

    def start(self, image: np.ndarray, box: Box) -> Target:
        target = Target(box)
        _, (target.memory,) = self._embed([target.window(image, self._exemplar_cells)])
        return target

    def step(self, states: Sequence[Target], images: Sequence[np.ndarray]) -> list[Prediction]:
        peaks: dict[int, list[float]] = {}
        for factors, search in self._searches.items():
            due = [i for i, target in enumerate(states) if self._factors_for(target) == factors]
            windows = [states[i].window(images[i], self.settings.search_cells, factors) for i in due]
            rows, _ = search(windows, memories=[states[i].memory for i in due])
            peaks.update(zip(due, rows, strict=True))
        return [self._move(target, images[i], peaks[i]) for i, target in enumerate(states)]

    def _factors_for(self, target: Target) -> tuple[float, ...]:
        return self._factors[:1] if target.frames_seen % self.settings.scale_interval else self._factors

    def _exemplar_filters(self, crops: torch.Tensor, _: torch.Tensor) -> tuple[torch.Tensor, Memory]:
        filters = central(self.features(crops), self._filter_cells).contiguous()
        return filters.flatten(1)[:, :1], (filters,)

    def _find_peaks(self, crops: torch.Tensor, _: torch.Tensor, filters: torch.Tensor) -> tuple[torch.Tensor, Memory]:
        for_each_crop = filters[:, None].expand(-1, len(crops) // len(filters), *filters.shape[1:]).flatten(0, 1)
        maps = fused_prediction(self.features(crops), for_each_crop, self.gammas, self.beta)
        return self._peaks(maps.unflatten(0, (len(filters), -1))), ()

    def _move(self, target: Target, image: np.ndarray, peak: list[float]) -> Prediction:
        scale, position, score = peak
        factor, (dx, dy) = self._factors[int(scale)], self._peaks.displacement(position)
        target.move(image, dx * factor, dy * factor, growth=1 + self.settings.scale_rate * (factor - 1))
        return Prediction(target.box, {"confidence": score})
