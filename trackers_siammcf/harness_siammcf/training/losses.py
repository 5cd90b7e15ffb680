"""Equations 4 and 5."""

import torch
from torch.nn import functional

from harness_siammcf.geometry import CROP_CELLS, STRIDE

POSITIVE_RADIUS = 16


def positives(shifts: torch.Tensor) -> torch.Tensor:
    """N x 31 x 31 labels: 1 within 16 px of each target."""
    cells = (torch.arange(CROP_CELLS, device=shifts.device) - CROP_CELLS // 2) * STRIDE
    dx, dy = (cells - shifts[..., None]).unbind(1)
    return (torch.hypot(dx[:, None, :], dy[:, :, None]) <= POSITIVE_RADIUS).float()


def balancing_weights(labels: torch.Tensor) -> torch.Tensor:
    """Equation 5."""
    return 0.5 * labels / labels.sum((1, 2), keepdim=True) + 0.5 * (1 - labels) / (1 - labels).sum((1, 2), keepdim=True)


def level_loss(maps: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Equation 4, averaged over the pairs."""
    weights = balancing_weights(labels)
    return functional.binary_cross_entropy_with_logits(maps, labels, weights, reduction="sum") / len(maps)
