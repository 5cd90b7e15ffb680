"""Where a circular response is highest, between its samples."""

import math

import torch


class PeakFinder:
    def __init__(self, shape: tuple[int, ...], device: torch.device) -> None:
        """For responses of this shape, flattened, whose first sample stands for no shift."""
        axes, index = range(len(shape)), torch.arange(math.prod(shape)).reshape(shape)
        shifts = torch.meshgrid(*((torch.arange(n) + n // 2) % n - n // 2 for n in shape), indexing="ij")
        self._shifts = torch.stack(shifts, -1).flatten(0, -2).float().to(device)
        neighbours = [index.roll(step, axis) for step in (1, -1) for axis in axes]
        self._neighbours = torch.stack(neighbours, -1).flatten(0, -2).to(device)

    def __call__(self, response: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The shift along each axis, by a parabola through three samples, and the height."""
        top, at = response.max(-1)
        drop_before, drop_after = (top[..., None] - response.gather(-1, self._neighbours[at])).chunk(2, -1)
        total = (drop_before + drop_after).clamp(min=1e-12)
        return torch.addcdiv(self._shifts[at], drop_before - drop_after, total, value=0.5), top
