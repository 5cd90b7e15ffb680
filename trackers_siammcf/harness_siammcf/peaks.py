"""Section 4.2, "Testing": from three scales' prediction maps to one scale and one displacement."""

import torch
from torch.nn import functional

from harness.torchkit.crops import sampling_grid
from harness_siammcf.geometry import STRIDE


class PeakFinder:
    def __init__(self, cells: int, window_weight: float, scale_penalty: float, device: torch.device) -> None:
        self.side = (cells - 1) * STRIDE + 1
        # Bicubic upsampling is separable, so it is this matrix applied from both sides.
        identity = torch.eye(cells, device=device)[None, None]
        self._upsample = functional.interpolate(identity, (self.side, cells), mode="bicubic", align_corners=True)[0, 0]
        hann = torch.hann_window(self.side, periodic=False, device=device)
        self._window = (torch.outer(hann, hann) / hann.sum() ** 2 * window_weight).flatten()
        self._map_weight = 1 - window_weight
        self._penalties = torch.tensor([1, scale_penalty, scale_penalty], device=device)
        self._places = sampling_grid(torch.linspace(-1, 1, self.side, device=device).expand(2, -1)).flatten(0, 1)

    def __call__(self, maps: torch.Tensor) -> torch.Tensor:
        """From N x (1 or 3) maps, the unchanged scale first, to rows of (scale index, flat position, peak)."""
        fine = self._upsampled(maps)
        lows, peaks = fine.aminmax(dim=2)
        # Heights are taken from the lowest score, since a penalty would reward negative ones.
        heights = peaks - lows.amin(dim=1, keepdim=True)
        scale = (heights * self._penalties[: maps.shape[1]]).argmax(dim=1, keepdim=True)
        chosen = fine.take_along_dim(scale[..., None], dim=1)[:, 0] - lows.gather(1, scale)
        return torch.cat([scale, self._position(chosen)[:, None], peaks.gather(1, scale)], dim=1)

    def place(self, maps: torch.Tensor) -> torch.Tensor:
        """From N maps to the x and y of their peaks, where the outermost cells lie at -1 and 1."""
        fine = self._upsampled(maps)
        return self._places.index_select(0, self._position(fine - fine.amin(dim=1, keepdim=True)))

    def displacement(self, position: float) -> tuple[int, int]:
        """In pixels of the crop, x first."""
        row, column = divmod(int(position), self.side)
        return column - self.side // 2, row - self.side // 2

    def _upsampled(self, maps: torch.Tensor) -> torch.Tensor:
        return (self._upsample @ maps @ self._upsample.T).flatten(-2)

    def _position(self, heights: torch.Tensor) -> torch.Tensor:
        shares = self._map_weight / heights.sum(dim=1, keepdim=True).clamp(min=1e-6)
        return torch.addcmul(self._window, heights, shares).argmax(dim=1)
