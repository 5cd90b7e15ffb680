"""One level's head in its trainable form, with batch norms."""

import torch
from torch import nn

from harness.torchkit.layers import fold_batch_norm
from harness.torchkit.weights import Weights
from harness_siammcf.backbone import CHANNELS, DILATIONS
from harness_siammcf.matching import central, correlate, unit_length
from harness_siammcf.training.projection import Moments

OUTPUTS = 64


class Head(nn.Module):
    mean: torch.Tensor
    deviation: torch.Tensor

    def __init__(self, level: int, residual: bool, filter_cells: int) -> None:
        super().__init__()
        wide, narrow, dilation = CHANNELS[level], CHANNELS[level] // 4, DILATIONS[level]
        self.filter_cells, self.reach = filter_cells, 1 + dilation * residual
        self.unit = nn.Sequential(
            nn.Conv2d(wide, narrow, 1, bias=False), nn.BatchNorm2d(narrow), nn.ReLU(),
            nn.Conv2d(narrow, narrow, 3, 1, dilation, dilation, bias=False), nn.BatchNorm2d(narrow), nn.ReLU(),
            nn.Conv2d(narrow, wide, 1),
        ) if residual else None  # fmt: skip
        # The batch norm after the unit keeps the statistics of the start, so that it folds away.
        self.register_buffer("mean", torch.zeros(wide, 1, 1))
        self.register_buffer("deviation", torch.ones(wide, 1, 1))
        self.embed = nn.Conv2d(wide, OUTPUTS, 3, padding=1)
        self.score = nn.BatchNorm2d(1)  # gamma and beta of equation 2
        nn.init.constant_(self.score.bias, -1.5)

    @torch.no_grad()
    def start(self, moments: Moments, from_projection: bool) -> None:
        """Standardise the features and, if asked, begin as their closed-form projection."""
        self.mean.copy_(moments.mean[:, None, None])
        self.deviation.copy_(moments.deviation[:, None, None])
        if from_projection:
            for parameter in [*self.embed.parameters(), *(self.unit[-1].parameters() if self.unit else [])]:
                parameter.zero_()
            self.embed.weight[..., 1, 1] = moments.projection(OUTPUTS)

    def _embedding(self) -> tuple[torch.Tensor, torch.Tensor]:
        assert self.embed.bias is not None
        weight = self.embed.weight / self.deviation
        return weight, self.embed.bias - (weight * self.mean).sum(dim=(1, 2, 3))

    def _adapt(self, features: torch.Tensor) -> torch.Tensor:
        if self.unit:
            features = torch.addcmul(features, self.unit(features), self.deviation.to(features.dtype)).relu()
        return unit_length(torch.conv2d(features, *self._embedding(), padding=1))

    def forward(self, exemplars: torch.Tensor, instances: torch.Tensor) -> torch.Tensor:
        """Equation 2."""
        # Only these cells of the exemplar reach the filter.
        seen = central(exemplars, min(self.filter_cells + 2 * self.reach, exemplars.shape[-1]))
        filters, instances = central(self._adapt(seen), self.filter_cells), self._adapt(instances)
        with torch.autocast(instances.device.type, enabled=False):
            return self.score(correlate(instances, filters)[:, None])[:, 0]

    @torch.no_grad()
    def folded(self) -> Weights:
        """The same function as plain convolutions."""
        state = self.state_dict()
        one = torch.ones_like(state["score.weight"]).view(1, 1, 1, 1)
        layers = {"embed": self._embedding(), "score": fold_batch_norm(one, state, "score")}
        if self.unit:
            layers["reduce"] = fold_batch_norm(state["unit.0.weight"], state, "unit.1")
            layers["spatial"] = fold_batch_norm(state["unit.3.weight"], state, "unit.4")
            layers["expand"] = (
                state["unit.6.weight"] * self.deviation[..., None],
                state["unit.6.bias"] * self.deviation.flatten(),
            )
        return {
            f"{name}.{part}": tensor
            for name, pair in layers.items()
            for part, tensor in zip(("weight", "bias"), pair, strict=True)
        }
