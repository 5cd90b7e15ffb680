"""Equations 1 to 3: from two sets of features to a prediction map."""

import torch
from torch.nn import functional


def unit_length(features: torch.Tensor) -> torch.Tensor:
    """Each position's vector scaled to length 1, so that matching is by cosine."""
    return functional.normalize(features.float(), dim=-3, eps=1e-6)


def centred(features: torch.Tensor) -> torch.Tensor:
    """Less their mean over the crop, so that what a target shares with its surroundings does not count."""
    return features - features.mean(dim=(-2, -1), keepdim=True)


def central(features: torch.Tensor, cells: int) -> torch.Tensor:
    """The feature crop of section 3.2, which gives each level its own amount of context."""
    margin = (features.shape[-1] - cells) // 2
    return features[..., margin : margin + cells, margin : margin + cells]


def correlate(instances: torch.Tensor, filters: torch.Tensor) -> torch.Tensor:
    """Equation 1, zero-padded: N x C x H x H with N x C x K x K gives N x H x H, per filter cell.

    One matrix product compares all cells with all taps, and a strided view sums its diagonals.
    That is far quicker on a GPU than a convolution with a group for each pair.
    """
    count, side, taps = len(instances), instances.shape[-1], filters.shape[-1]
    products = filters.flatten(2).mT @ instances.flatten(2)
    padded = functional.pad(products.view(count, taps, taps, side, side), [taps // 2] * 4)
    pair, tap_row, tap_column, row, column = padded.stride()
    diagonals = padded.as_strided(
        (*products.shape[:1], taps, taps, side, side), (pair, tap_row + row, tap_column + column, row, column)
    )
    return diagonals.mean(dim=(1, 2))


def fused_prediction(instances: torch.Tensor, filters: torch.Tensor, gammas: torch.Tensor, beta: float) -> torch.Tensor:
    """Equations 2 and 3 for N x levels x C x ... features, with `beta` the levels' mean.

    Correlation is linear, so the mean of the levels' maps is one correlation over all their channels.
    """
    weighted = filters * (gammas / len(gammas))[:, None, None, None]
    return correlate(instances.flatten(1, 2), weighted.flatten(1, 2)) + beta
