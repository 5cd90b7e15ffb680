"""Tells the target from its surroundings by colour, which VGG's deep layers all but ignore.

This is the histogram score of "Staple: Complementary Learners for Real-Time Tracking".
"""

import torch

from harness_dat.target import CROP_SIDE

_BINS = 16
_LARGEST_VALUE = 2.7
"""Of a pixel after ImageNet's normalisation, which puts the smallest above its negative."""
_LEARNING_RATE = 0.04


class ColourModel:
    """A target's memory is 2 x bins: each colour's share of the box, and of the rest of the window."""

    def __init__(self, side: int, weight: float, device: torch.device) -> None:
        """For responses of `side` x `side` samples, whose first stands for no shift."""
        stride, self._weight = max(CROP_SIDE // side, 1), weight
        self._pixels = slice(stride // 2, None, stride)
        self._axis = (torch.arange(CROP_SIDE, device=device)[self._pixels] + 0.5) / CROP_SIDE - 0.5
        shifts = torch.fft.fftfreq(side, device=device)[:, None]
        self._nearness = 0.5 - (self._axis - shifts).abs() * len(self._axis)
        self._middle_bin = torch.full((1,), _BINS / 2, device=device)
        self._digits = _BINS ** torch.arange(3, device=device)[:, None, None]
        self._is_box = torch.tensor([[True], [False]], device=device)

    def learn(self, crops: torch.Tensor, extent: torch.Tensor) -> torch.Tensor:
        """From a window with the target in its middle."""
        return self._histograms(self._bins(crops), torch.zeros_like(extent), extent)

    def prior(
        self, crops: torch.Tensor, extent: torch.Tensor, known: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """How far a box at each shift falls short of the one with the target's colours, and the pixels' bins."""
        bins = self._bins(crops)
        likelihood = (known[:, 0] / (known.sum(1) + 1e-4)).gather(1, bins)
        cover = self._nearness.add(extent[..., None, None], alpha=len(self._axis) / 2).clamp(0, 1)
        across, down = (cover / cover[..., :1, :].sum(-1, keepdim=True)).unbind(1)
        score = (down @ likelihood.unflatten(1, (len(self._axis), -1)) @ across.mT).flatten(1)
        return (score - score.amax(1, keepdim=True)) * self._weight, bins

    def update(
        self, bins: torch.Tensor, shift: torch.Tensor, extent: torch.Tensor, known: torch.Tensor
    ) -> torch.Tensor:
        return known.lerp(self._histograms(bins, shift, extent), _LEARNING_RATE)

    def _bins(self, crops: torch.Tensor) -> torch.Tensor:
        """Targets x pixels."""
        levels = self._middle_bin.add(crops[..., self._pixels, self._pixels], alpha=_BINS / 2 / _LARGEST_VALUE).long()
        return (levels * self._digits).sum(1).flatten(1)

    def _histograms(self, bins: torch.Tensor, shift: torch.Tensor, extent: torch.Tensor) -> torch.Tensor:
        across, down = ((self._axis - shift[..., None]).abs() * 2 < extent[..., None]).split(1, 1)
        # Whole counts, so that the order in which a GPU adds them cannot matter.
        parts = ((down.mT & across).flatten(1)[:, None] == self._is_box).float()
        counts = parts.new_zeros(len(bins), 2, _BINS**3).scatter_add_(2, bins[:, None].expand_as(parts), parts)
        return counts / parts.sum(2, keepdim=True).clamp(min=1)
