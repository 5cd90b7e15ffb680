"""Eight-bit convolutions on x86 CPUs, through oneDNN."""

import platform
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping

import torch
from torch import nn

from harness.torchkit.layers import Activation, Conv, Quantised, as_float

# Seven bits, since AVX2 sums pairs of products in 16 bits. Every CPU then gets the same weights.
_LARGEST_WEIGHT = 63
_LARGEST_INPUT = 2.65
"""Of a pixel after ImageNet's normalisation."""


def is_available() -> bool:
    """The operators are private to PyTorch, and a release may lack or change them, so they are tried."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return False
    conv, ones = Int8Conv(Conv(torch.ones(1, 1, 1, 1), torch.zeros(1)), 4), torch.ones(1, 1, 2, 2)
    try:
        return torch.allclose(as_float(conv(ones, conv(ones))), 2 * ones, atol=0.1)
    except (AttributeError, RuntimeError, TypeError):
        return False


def range_of(peaks: Iterable[float]) -> float:
    """A layer's range, from its largest magnitude in each batch."""
    return max(statistics.median_low(peaks), 1e-3)


@torch.inference_mode()
def measure_ranges(network: nn.Module, batches: Iterable[torch.Tensor]) -> dict[str, float]:
    """How large each `Conv`'s output gets: the median over the batches of its largest magnitude."""
    peaks = defaultdict(list)
    hooks = [
        layer.register_forward_hook(lambda _, __, y, name=name: peaks[name].append(y.abs().max()))
        for name, layer in network.named_modules()
        if isinstance(layer, Conv)
    ]
    for batch in batches:
        network(batch)
    for hook in hooks:
        hook.remove()
    return {name: range_of(map(float, values)) for name, values in peaks.items()}


def quantise(network: nn.Module, ranges: Mapping[str, float]) -> None:
    """Swap each `Conv` for its eight-bit form, in place."""
    for name, layer in list(network.named_modules()):
        if isinstance(layer, Conv):
            parent, _, child = name.rpartition(".")
            setattr(network.get_submodule(parent), child, Int8Conv(layer, ranges[name]))


class Int8Conv(nn.Module):
    def __init__(self, conv: Conv, largest_output: float) -> None:
        super().__init__()
        self.geometry, self.bias = conv.geometry, conv.bias
        self.after = "relu" if conv.relu else "none"
        self.scale, self.zero = (largest_output / 255, 0) if conv.relu else (largest_output / 127, 128)
        self.weight_scales = conv.weight.abs().amax(dim=(1, 2, 3)).clamp(min=1e-12) / _LARGEST_WEIGHT
        self.weight_zeros = torch.zeros(len(conv.weight), dtype=torch.long)
        self.weight = (conv.weight / self.weight_scales[:, None, None, None]).round().to(torch.int8).contiguous()
        self.packed: dict[torch.Size, torch.Tensor] = {}

    def forward(self, x: Activation, shortcut: Quantised | None = None) -> Quantised:
        if not isinstance(x, Quantised):
            scale = _LARGEST_INPUT / 127
            x = Quantised((x / scale).add_(128.5).clamp_(0, 255).to(torch.uint8), scale, 128)
        shape = x.values.shape
        if shape not in self.packed:  # the best layout of the weights depends on the input's shape
            self.packed[shape] = torch.ops.onednn.qconv_prepack(
                self.weight, self.weight_scales, x.scale, x.zero, *self.geometry, list(shape)
            )
        operands = *x, self.packed[shape], self.weight_scales, self.weight_zeros
        settings = self.bias, *self.geometry, self.scale, self.zero, None
        if shortcut is None:
            y = torch.ops.onednn.qconv2d_pointwise(*operands, *settings, self.after, [], "")
        else:
            total = shortcut.values.clone()  # oneDNN sums in place
            y = torch.ops.onednn.qconv2d_pointwise.binary(
                *operands, total, *settings, shortcut.scale, shortcut.zero, "sum", 1.0, self.after, [], ""
            )
        return Quantised(y, self.scale, self.zero)
