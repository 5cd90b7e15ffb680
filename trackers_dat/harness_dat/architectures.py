"""The layers of each VGG, named as the paper names them. This module imports no torch."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from harness.errors import unknown

Backbone = Literal["vgg16", "vgg19"]
_BLOCK_DEPTHS = {"vgg16": (2, 2, 3, 3, 3), "vgg19": (2, 2, 4, 4, 4)}
_BLOCK_WIDTHS = 64, 128, 256, 512, 512

HCF_LAYERS = {"vgg16": ("conv3_3", "conv4_3", "conv5_3"), "vgg19": ("conv3_4", "conv4_4", "conv5_4")}
DAT_LAYERS = {"vgg16": ("conv4_3", "conv5_1", "conv5_3"), "vgg19": ("conv4_4", "conv5_2", "conv5_4")}


class Layer(NamedTuple):
    key: str
    """Its name in torchvision's and timm's weights."""
    channels: int
    stride: int


def layers_of(backbone: str) -> dict[str, Layer]:
    """The convolutions, from the shallowest."""
    layers: dict[str, Layer] = {}
    for block, (depth, width) in enumerate(zip(_BLOCK_DEPTHS[backbone], _BLOCK_WIDTHS, strict=True)):
        for place in range(depth):
            # The numbering counts each ReLU and each pooling too.
            layers[f"conv{block + 1}_{place + 1}"] = Layer(f"features.{2 * len(layers) + block}", width, 2**block)
    return layers


def check_layers(backbone: str, names: Iterable[str]) -> None:
    for name in names:
        if name not in layers_of(backbone):
            raise unknown(f"{backbone} layer", name, layers_of(backbone))
