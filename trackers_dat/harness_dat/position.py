"""Finds the target in its window, with a correlation filter for each layer."""

import math
from collections.abc import Sequence

import torch
from torch.nn import functional

from harness.torchkit.stepper import Memory
from harness_dat import filters
from harness_dat.activations import activation_ratio, coverage, on_common_scale, to_unit_power
from harness_dat.architectures import layers_of
from harness_dat.peaks import PeakFinder
from harness_dat.recovery import WIDENING
from harness_dat.selection import kept_count
from harness_dat.settings import DatSettings, default_keep
from harness_dat.target import CROP_SIDE


class PositionFilters:
    """A target's memory is its template's spectrum, each layer's energy, and online each channel's ratio.

    `extent` is the target's width and height, and a shift its x and y, as shares of the window's.
    """

    def __init__(self, settings: DatSettings, channels: Sequence[int], device: torch.device) -> None:
        self._settings, self._channels, layers = settings, list(channels), settings.chosen_layers
        # The finest layer's grid, whatever the target's size, but fine enough to hold the label.
        self._cells = cells = CROP_SIDE // min(8, *(layers_of(settings.backbone)[name].stride for name in layers))
        self.response_side = 2 * cells
        self._is_online = settings.selection == "online"
        self._kept = [
            kept_count(count, share or default_keep(settings.backbone, name))
            for name, count, share in zip(layers, channels, settings.shares, strict=True)
        ]
        self.memory_size = 3 if self._is_online else 2
        self._mix = torch.block_diag(*(torch.full((1, count), 1 / count) for count in channels)).to(device)
        self._weights = torch.tensor(settings.chosen_weights, device=device) / sum(settings.chosen_weights)
        hann = torch.sin((torch.arange(cells, device=device) + 0.5) * math.pi / cells) ** 2
        self._hann = torch.outer(hann, hann)
        across, down = (frequencies(cells, 1 / cells) for frequencies in (torch.fft.rfftfreq, torch.fft.fftfreq))
        self._frequencies = 2 * math.pi * torch.cartesian_prod(down, across).flip(1).T.to(device)
        self._squared_frequencies = self._frequencies.square().sum(0)
        self._peaks = PeakFinder((self.response_side,) * 2, device)

    def learn(self, maps: Sequence[torch.Tensor], extent: torch.Tensor) -> Memory:
        """From a window with the target in its middle."""
        features = self._features(maps, self._cells)
        spectrum = self._spectrum(features)
        ratios = (self._ratios(features, torch.zeros_like(extent), extent),) if self._is_online else ()
        return spectrum, filters.spectral_energy(spectrum, self._selected(*ratios)), *ratios

    def track(
        self,
        maps: Sequence[torch.Tensor],
        extent: torch.Tensor,
        sigma: torch.Tensor,
        rate: torch.Tensor,
        memory: Memory,
        prior: torch.Tensor | None = None,
    ) -> tuple[torch.Tensor, torch.Tensor, Memory]:
        """The target's shift, the height of its peak, and the memory after learning from it at `rate`.

        `prior` is added to the response at each shift, as a share of its highest value. Its own highest is 0.
        """
        template, energy, *ratios = memory
        features = self._features(maps, self._cells)
        search, mix = self._spectrum(features), self._selected(*ratios)
        gain = self._gain(sigma, energy)
        response = self._fused(filters.response_spectrum(gain, template, search, mix))
        if prior is not None:
            response = torch.addcmul(response, prior, response.amax(-1, keepdim=True))
        half_cells, height = self._peaks(response)
        shift = half_cells.flip(-1) / self.response_side

        # The same features serve for learning, once they are moved to where the target was found.
        template = filters.blend(template, filters.recentred(search, shift, self._frequencies), rate[..., None])
        energy = energy.lerp(filters.spectral_energy(search, mix), rate[..., None])
        # Equation 8, as a running average over this target's own frames.
        ratios = [old.lerp(self._ratios(features, shift, extent), rate) for old in ratios]
        return shift, height, (template, energy, *ratios)

    def wide_response(self, maps: Sequence[torch.Tensor], sigma: torch.Tensor, memory: Memory) -> torch.Tensor:
        """The fused response at every cell of a larger window at the same scale, with no shift at index 0."""
        template, energy, *ratios = memory
        mix = self._selected(*ratios) * self._weights[:, None]
        used = mix.sum(-2).topk(sum(self._kept) if self._is_online else mix.shape[-1]).indices.expand(len(sigma), -1)
        spectra = (template * (mix.mT @ self._gain(sigma, energy))).take_along_dim(used[..., None], 1)
        # The Hann window moves from the search features to the filters, so that it travels with them.
        kernels = torch.fft.irfft2(spectra.unflatten(-1, (self._cells, -1)), norm="ortho") * self._hann
        features = self._features(maps, self._cells * WIDENING).take_along_dim(used[..., None, None], 1)
        kernels = functional.pad(kernels, [(features.shape[-1] - self._cells) // 2] * 4)
        return torch.fft.irfft2((torch.fft.rfft2(features) * torch.fft.rfft2(kernels).conj()).sum(1))

    def _gain(self, sigma: torch.Tensor, energy: torch.Tensor) -> torch.Tensor:
        label = filters.label_spectrum(sigma[..., None], self._squared_frequencies)
        return filters.filter_gain(label, energy, self._settings.regularisation)

    def _features(self, maps: Sequence[torch.Tensor], cells: int) -> torch.Tensor:
        layers = (to_unit_power(layer.sqrt() if self._settings.root else layer) for layer in maps)
        return torch.cat([_on_grid(layer, cells) for layer in layers], 1).contiguous()

    def _spectrum(self, features: torch.Tensor) -> torch.Tensor:
        return torch.fft.rfft2(features * self._hann, norm="ortho").flatten(-2)

    def _ratios(self, features: torch.Tensor, shift: torch.Tensor, extent: torch.Tensor) -> torch.Tensor:
        return activation_ratio(on_common_scale(features), coverage(shift, extent, self._cells))

    def _selected(self, ratios: torch.Tensor | None = None) -> torch.Tensor:
        """The mix of every channel, or of those with the best ratios."""
        if ratios is None:
            return self._mix
        layers = zip(ratios.split(self._channels, 1), self._kept, strict=True)
        chosen = [torch.zeros_like(own).scatter_(1, own.topk(k).indices, own.shape[1] / k) for own, k in layers]
        return self._mix * torch.cat(chosen, 1)[:, None]

    def _fused(self, spectra: torch.Tensor) -> torch.Tensor:
        """The weighted sum of the layers' responses, interpolated to half cells by padding their spectra."""
        low, high = spectra.unflatten(-1, (self._cells, -1)).chunk(2, -2)
        padded = torch.cat([low, low.new_zeros(*low.shape[:-2], self._cells, low.shape[-1]), high], -2)
        responses = torch.fft.irfft2(padded, (self.response_side,) * 2, norm="forward").flatten(-2)
        if self._settings.fusion == "peak":
            responses = responses / responses.amax(-1, keepdim=True).clamp(min=1e-12)
        return self._weights @ responses


def _on_grid(layer: torch.Tensor, cells: int) -> torch.Tensor:
    if layer.shape[-1] == cells:
        return layer
    # CUDA's other kernel walks through the channels one by one.
    return functional.interpolate(layer.contiguous(memory_format=torch.channels_last), cells, mode="bilinear")
