"""ResNet-50 with an output stride of 8 (section 3.2), frozen, with its batch norms folded."""

from pathlib import Path

import torch
from torch import nn

from harness import UsageError
from harness.torchkit import weights
from harness.torchkit.layers import Activation, Conv, fold_batch_norm, max_pool, subsample

REPOSITORY = "timm/resnet50.tv_in1k"
CHANNELS = {1: 256, 2: 512, 3: 1024, 4: 2048}
DILATIONS = {1: 1, 2: 1, 3: 2, 4: 4}
_UNITS = {1: 3, 2: 4, 3: 6, 4: 3}


def load_backbone_weights(file: Path | None) -> weights.Weights:
    path = file or weights.fetch(REPOSITORY)
    state, _ = weights.read(path, ("conv1", "bn1", "layer"))
    if "layer3.5.conv3.weight" not in state or "layer3.6.conv1.weight" in state:
        raise UsageError(f"{path} does not hold a ResNet-50 with torchvision's names.")
    return state


def signature(state: weights.Weights) -> str:
    """Tells one training of ResNet-50 from another, whether it is stored in float32 or float16."""
    return weights.digest({name: state[name].half() for name in ("conv1.weight", "layer4.2.conv3.weight")})


class Bottleneck(nn.Module):
    def __init__(self, reduce: Conv, spatial: Conv, expand: Conv, shortcut: Conv | None = None) -> None:
        super().__init__()
        self.reduce, self.spatial, self.expand, self.shortcut = reduce, spatial, expand, shortcut

    def forward(self, x: Activation) -> Activation:
        return self.expand(self.spatial(self.reduce(x)), self.shortcut(x) if self.shortcut else x)


class Backbone(nn.Module):
    def __init__(self, state: weights.Weights, depth: int = 4) -> None:
        """The first `depth` blocks."""
        super().__init__()
        self.stem = Conv(*fold_batch_norm(state["conv1.weight"], state, "bn1"), stride=2)
        self.blocks = nn.ModuleList(
            nn.Sequential(*(_unit(state, level, index) for index in range(_UNITS[level])))
            for level in range(1, depth + 1)
        )

    def forward(self, crops: torch.Tensor) -> dict[int, Activation]:
        """Each level's features, all at stride 8."""
        x, levels = max_pool(self.stem(crops), 3, 2, 1), {}
        for level, block in enumerate(self.blocks, 1):
            x = block(x)
            levels[level] = subsample(x, 2) if level == 1 else x
        return levels


def _unit(state: weights.Weights, level: int, index: int) -> Bottleneck:
    def folded(conv: str, norm: str) -> tuple[torch.Tensor, torch.Tensor]:
        unit = f"layer{level}.{index}"
        return fold_batch_norm(state[f"{unit}.{conv}.weight"], state, f"{unit}.{norm}")

    is_first = index == 0
    stride = 2 if is_first and level == 2 else 1
    # A first unit's 3x3 convolution was trained on the grid of the block before.
    dilation = DILATIONS[max(level - 1, 1) if is_first else level]
    return Bottleneck(
        Conv(*folded("conv1", "bn1")),
        Conv(*folded("conv2", "bn2"), stride, dilation),
        Conv(*folded("conv3", "bn3")),
        Conv(*folded("downsample.0", "downsample.1"), stride, relu=False) if is_first else None,
    )
