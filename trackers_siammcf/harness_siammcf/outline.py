"""Measures how a target has grown and widened, on features that the search has computed anyway."""

import torch
from torch.nn import functional

STEP = 1.15
"""The ratio between the sides of a stretched sample and of the plain one."""
_CELLS = 6
_CONTEXT = 1.3
"""A sample's side in target sizes: the outline is what shows a size."""


class OutlineSampler:
    def __init__(self, device: torch.device) -> None:
        stretches = STEP ** torch.tensor([[0, 0], [1, 1], [1, -1], [-1, -1], [-1, 1]], device=device)
        cells = ((torch.arange(_CELLS, device=device) + 0.5) / _CELLS - 0.5) * _CONTEXT
        self._points = stretches[:, None] * torch.cartesian_prod(cells, cells)

    def __call__(self, features: torch.Tensor, centre: torch.Tensor, size: torch.Tensor) -> torch.Tensor:
        """N x 3 x numbers: the box's features, and how they change as it grows and as it widens.

        `centre` and `size` are N x 2, where the outermost cells lie at -1 and 1.
        """
        grid = torch.addcmul(centre[:, None, None], self._points, size[:, None, None])
        samples = functional.grid_sample(features, grid, padding_mode="border", align_corners=True)
        samples = functional.normalize(samples.transpose(1, 2).flatten(2), dim=-1)
        return torch.cat([samples[:, :1], samples[:, 1:3] - samples[:, 3:]], 1)


def steps_between(known: torch.Tensor, seen: torch.Tensor) -> torch.Tensor:
    """N x 2: by how many `STEP`s the target has grown and widened, each from -1 to 1.

    One Gauss-Newton step. Taking a slope from each outline keeps what only one of them shows out of the answer.
    """
    products = known @ seen.mT
    curvature = products.diagonal(dim1=1, dim2=2)[:, 1:].clamp(min=1e-3)
    return ((products[:, 0, 1:] - products[:, 1:, 0]) / curvature).clamp(-1, 1)
