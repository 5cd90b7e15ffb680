"""Figure 1a: the backbone, with an adapter on each chosen level."""

from collections.abc import Sequence

import torch
from torch import nn

from harness.torchkit.layers import as_float
from harness.torchkit.weights import Weights
from harness_siammcf.backbone import Backbone
from harness_siammcf.heads import Heads
from harness_siammcf.matching import unit_length


class Network(nn.Module):
    def __init__(self, backbone: Weights, heads: Heads, levels: Sequence[int]) -> None:
        super().__init__()
        self.backbone = Backbone(backbone, max(levels))
        self.adapters = nn.ModuleDict({str(level): heads.adapter(level) for level in levels})

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        """N x levels x 64 x cells x cells."""
        features = self.backbone(crops)
        adapted = [as_float(adapter(features[int(level)])) for level, adapter in self.adapters.items()]
        return unit_length(torch.stack(adapted, dim=1))
