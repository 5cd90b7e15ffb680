"""How good a channel is: equations 4 to 8. Features are ... x channels x H x W."""

import math

import torch

_COMMON_SCALE = 20


def apoz(shares_of_zeros: torch.Tensor) -> torch.Tensor:
    """Equation 4: each channel's share of zeros over all examples, from its SPoZ in each (the first axis)."""
    return shares_of_zeros.mean(0)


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


def to_unit_power(features: torch.Tensor) -> torch.Tensor:
    """Scaled to a mean square of 1, so that lambda means the same for every layer, backbone and contrast."""
    norm = torch.linalg.vector_norm(features, dim=(-3, -2, -1), keepdim=True)
    return features / (norm.clamp(min=1e-6) / math.sqrt(math.prod(features.shape[-3:])))


def on_common_scale(unit_features: torch.Tensor) -> torch.Tensor:
    """For equation 7, whose 1 would outweigh the background in torchvision's VGG, where activations are small."""
    return unit_features * _COMMON_SCALE


def coverage(centres: torch.Tensor, sizes: torch.Tensor, cells: int) -> torch.Tensor:
    """How much of each cell a box covers. Its centre, from the middle, and size are ... x 2 shares of the grid."""
    offsets = torch.arange(cells, device=centres.device) - (cells - 1) / 2 - centres[..., None] * cells
    half = sizes[..., None] * (cells / 2)
    across, down = (torch.minimum(offsets + 0.5, half) - torch.maximum(offsets - 0.5, -half)).clamp(min=0).unbind(-2)
    return down[..., :, None] * across[..., None, :]
