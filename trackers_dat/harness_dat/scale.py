"""Follows the target's size and aspect ratio, each with a correlation filter along that one axis.

This is the scale filter of "Accurate Scale Estimation for Robust Visual Tracking", with its samples
read from a feature map that the search has computed anyway.
"""

import math

import torch
from torch.nn import functional

from harness.torchkit.stepper import Memory
from harness_dat import filters
from harness_dat.peaks import PeakFinder

LAYER = "conv4_1"
STEP = 1.04
"""The ratio between the sides of neighbouring samples."""
_SAMPLES = 17
_CELLS = 6
_CONTEXT = 1.3
"""A sample's side in target sizes: the outline is what shows a size."""
_LABEL_SIGMA = 1.0
_REGULARISATION = 0.01
_LEARNING_RATE = 0.025
_TRUST = 0.5
"""How much of a measured change is taken as one. The rest is learnt as a new look of the target."""


class ScaleFilters:
    def __init__(self, channels: int, device: torch.device) -> None:
        steps = torch.arange(_SAMPLES, device=device) - _SAMPLES // 2
        factors = STEP**steps
        sizes = torch.cat([torch.stack([factors, factors], 1), torch.stack([factors, 1 / factors], 1)])
        cells = ((torch.arange(_CELLS, device=device) + 0.5) * 2 / _CELLS - 1) * _CONTEXT
        self._points = sizes[:, None] * torch.cartesian_prod(cells, cells)
        self._hann = torch.cos(steps * math.pi / (_SAMPLES + 1))[:, None] ** 2
        self._frequencies = 2 * math.pi * torch.fft.rfftfreq(_SAMPLES, device=device)[None]
        self._label = filters.label_spectrum(_LABEL_SIGMA, self._frequencies.square())
        self._mix = torch.ones(1, channels * _CELLS**2, device=device)
        self._peaks = PeakFinder((_SAMPLES,), device)

    def learn(self, features: torch.Tensor, extent: torch.Tensor) -> Memory:
        spectrum = self._spectrum(features, torch.zeros_like(extent), extent)
        return spectrum, filters.spectral_energy(spectrum, self._mix)

    def track(
        self, features: torch.Tensor, shift: torch.Tensor, extent: torch.Tensor, memory: Memory
    ) -> tuple[torch.Tensor, Memory]:
        """By how many steps the target has grown and has widened, and the memory after learning from it."""
        template, energy = memory
        search = self._spectrum(features, shift, extent)
        gain = filters.filter_gain(self._label, energy, _REGULARISATION * energy.mean(-1, keepdim=True) + 1e-9)
        response = torch.fft.irfft(filters.response_spectrum(gain, template, search, self._mix), _SAMPLES)
        steps, _ = self._peaks(response[..., 0, :])
        template = filters.blend(template, filters.recentred(search, steps * _TRUST, self._frequencies), _LEARNING_RATE)
        return steps[..., 0], (template, energy.lerp(filters.spectral_energy(search, self._mix), _LEARNING_RATE))

    def _spectrum(self, features: torch.Tensor, shift: torch.Tensor, extent: torch.Tensor) -> torch.Tensor:
        """Targets x (size, aspect ratio) x numbers in a sample x frequencies."""
        grid = torch.addcmul(2 * shift[:, None, None], self._points, extent[:, None, None])
        samples = functional.grid_sample(features, grid, padding_mode="border", align_corners=False)
        samples = functional.normalize(samples.transpose(1, 2).flatten(2), dim=-1).unflatten(1, (2, _SAMPLES))
        samples = (samples - samples.mean(2, keepdim=True)) * self._hann
        return torch.fft.rfft(samples.transpose(2, 3)).contiguous()
