"""How good a channel is: equations 4 to 8. Features are ... x channels x H x W."""

import torch


def apoz(features: torch.Tensor) -> torch.Tensor:
    """Equation 4: each channel's share of zeros over all examples, which lie along the first axis."""
    return spoz(features).mean(0)


def spoz(features: torch.Tensor) -> torch.Tensor:
    """Equation 5: the share of zeros in each single feature map."""
    return (features == 0).float().mean((-2, -1))


def energy(features: torch.Tensor, area: torch.Tensor) -> torch.Tensor:
    """Equation 6: the mean activation in an area, which is ... x H x W: the share of each cell that it covers."""
    return torch.einsum("...chw,...hw->...c", features, area) / area.sum((-2, -1))[..., None].clamp(min=1e-6)


def activation_ratio(features: torch.Tensor, foreground: torch.Tensor) -> torch.Tensor:
    """Equation 7: how much more each channel responds to the target than to its background."""
    return energy(features, foreground) / (1 + energy(features, 1 - foreground))


def average_activation_ratio(ratios: torch.Tensor) -> torch.Tensor:
    """Equation 8: the mean of equation 7 over the examples, which lie along the first axis."""
    return ratios.mean(0)


def coverage(centres: torch.Tensor, sizes: torch.Tensor, cells: int) -> torch.Tensor:
    """How much of each cell a box covers. Centres and sizes are ... x 2 (x, y), in cells from the grid's middle."""
    offsets = torch.arange(cells, device=centres.device) - (cells - 1) / 2 - centres[..., None]
    half = sizes[..., None] / 2
    across, down = (torch.minimum(offsets + 0.5, half) - torch.maximum(offsets - 0.5, -half)).clamp(min=0).unbind(-2)
    return down[..., :, None] * across[..., None, :]
