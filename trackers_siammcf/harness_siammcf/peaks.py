"""Section 4.2, "Testing": from three scales' prediction maps to one scale and one displacement."""

import torch
from torch.nn import functional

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

    def __call__(self, maps: torch.Tensor) -> torch.Tensor:
        """From N x (1 or 3) maps, the unchanged scale first, to rows of (scale index, flat position, peak)."""
        fine = (self._upsample @ maps @ self._upsample.T).flatten(2)
        lows, peaks = fine.aminmax(dim=2)
        # Heights are taken from the lowest score, since a penalty would reward negative ones.
        heights = peaks - lows.amin(dim=1, keepdim=True)
        scale = (heights * self._penalties[: maps.shape[1]]).argmax(dim=1, keepdim=True)
        chosen = fine.take_along_dim(scale[..., None], dim=1)[:, 0] - lows.gather(1, scale)
        shares = self._map_weight / chosen.sum(dim=1, keepdim=True).clamp(min=1e-6)
        position = torch.addcmul(self._window, chosen, shares).argmax(dim=1, keepdim=True)
        return torch.cat([scale, position, peaks.gather(1, scale)], dim=1)

    def displacement(self, position: float) -> tuple[int, int]:
        """In pixels of the crop, x first."""
        row, column = divmod(int(position), self.side)
        return column - self.side // 2, row - self.side // 2
