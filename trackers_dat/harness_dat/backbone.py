"""VGG's convolutions, as far as the deepest layer that is asked for."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import nn

from harness import UsageError
from harness.torchkit import weights
from harness.torchkit.layers import Activation, Conv, Quantised, as_float, max_pool
from harness_dat.architectures import layers_of


def load_weights(backbone: str, path: Path | None) -> weights.Weights:
    path = path or weights.fetch(f"timm/{backbone}.tv_in1k")
    state, _ = weights.read(path, "features.")
    shapes: dict[str, tuple[int, ...]] = {}
    inputs = 3
    for key, channels, _ in layers_of(backbone).values():
        shapes |= {f"{key}.weight": (channels, inputs, 3, 3), f"{key}.bias": (channels,)}
        inputs = channels
    if {name: tuple(tensor.shape) for name, tensor in state.items()} != shapes:
        raise UsageError(f"{path} does not hold the weights of {backbone}, as torchvision and timm name them.")
    return state


class Vgg(nn.Module):
    def __init__(self, backbone: str, state: weights.Weights, taps: Sequence[tuple[str, Sequence[int] | None]]) -> None:
        """Each tap is a layer to return and which of its channels, or None for all."""
        super().__init__()
        layers = layers_of(backbone)
        self.taps = [name for name, _ in taps]
        deepest = max(self.taps, key=list(layers).index)
        kept = [None if channels is None else torch.tensor(channels) for _, channels in taps]
        for name, layer in layers.items():
            weight, bias = state[f"{layer.key}.weight"], state[f"{layer.key}.bias"]
            if name == deepest and self.taps.count(name) == 1 and (rows := kept[self.taps.index(name)]) is not None:
                # No later layer needs the pruned channels, so they are never computed.
                weight, bias, kept[self.taps.index(name)] = weight[rows], bias[rows], None
            self.add_module(name, Conv(weight, bias))
            if name == deepest:
                break
        for tap, channels in enumerate(kept):
            self.register_buffer(f"kept_{tap}", channels)

    def forward(self, x: Activation) -> list[torch.Tensor]:
        """Each tap's activations after the ReLU, in float32."""
        outputs = {}
        for name, conv in self.named_children():
            if name.endswith("_1") and name != "conv1_1":
                x = max_pool(x, 2, 2)
            x = conv(x)
            if name in self.taps:
                outputs[name] = x
        return [_channels(outputs[name], getattr(self, f"kept_{tap}")) for tap, name in enumerate(self.taps)]


def _channels(x: Activation, kept: torch.Tensor | None) -> torch.Tensor:
    if kept is not None:
        x = x._replace(values=x.values[:, kept]) if isinstance(x, Quantised) else x[:, kept]
    return as_float(x)
