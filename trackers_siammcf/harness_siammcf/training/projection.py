"""A closed-form start for a head: the principal components of targets' features."""

import torch

from harness_siammcf.matching import central

_TARGET_CELLS = 7


class Moments:
    """Sums over one level's features on the targets."""

    def __init__(self, channels: int, device: torch.device) -> None:
        self.count = 0
        self.total = torch.zeros(channels, device=device)
        self.squares = torch.zeros(channels, channels, device=device)

    def add(self, exemplars: torch.Tensor) -> None:
        cells = central(exemplars, _TARGET_CELLS).float().movedim(1, -1).flatten(0, 2)
        self.count += len(cells)
        self.total += cells.sum(dim=0)
        self.squares += cells.T @ cells

    @property
    def mean(self) -> torch.Tensor:
        return self.total / self.count

    @property
    def covariance(self) -> torch.Tensor:
        return self.squares / self.count - torch.outer(self.mean, self.mean)

    @property
    def deviation(self) -> torch.Tensor:
        variance = self.covariance.diagonal()
        return (variance + 0.01 * variance.mean()).sqrt()  # channels that never fire stay harmless

    def projection(self, outputs: int) -> torch.Tensor:
        """outputs x channels, to be applied to standardised features. The outputs' mean variance is 1."""
        variances, directions = torch.linalg.eigh(self.covariance)
        return directions[:, -outputs:].T * self.deviation / variances[-outputs:].mean().sqrt()
