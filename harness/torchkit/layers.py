"""The few layers that frozen networks are built from, so that one place can make them all fast.

Between these layers an activation may be a `Quantised`. Read it with `as_float`.
"""

import functools
from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional


class Quantised(NamedTuple):
    values: torch.Tensor
    scale: float
    zero: int


Activation = torch.Tensor | Quantised


class Conv(nn.Module):
    """A same-padded convolution with a bias, then an optional sum with a shortcut, then an optional ReLU."""

    weight: torch.Tensor
    bias: torch.Tensor

    def __init__(
        self, weight: torch.Tensor, bias: torch.Tensor, stride: int = 1, dilation: int = 1, relu: bool = True
    ) -> None:
        super().__init__()
        self.register_buffer("weight", weight.detach().contiguous(memory_format=torch.channels_last))
        self.register_buffer("bias", bias.detach())
        reach = weight.shape[-1] // 2
        # Stride, padding, dilation and groups, in the order that every backend takes them.
        self.geometry = [stride] * 2, [dilation * reach] * 2, [dilation if reach else 1] * 2, 1
        self.relu = relu

    def forward(self, x: torch.Tensor, shortcut: torch.Tensor | None = None) -> torch.Tensor:
        if x.is_cuda and x.dtype == torch.float16 and self.relu and not torch.version.hip:
            if shortcut is None:
                return torch.cudnn_convolution_relu(x, self.weight, self.bias, *self.geometry)
            return torch.cudnn_convolution_add_relu(x, self.weight, shortcut, 1.0, self.bias, *self.geometry)
        y = torch.conv2d(x, self.weight, self.bias, *self.geometry)
        if shortcut is not None:
            y += shortcut
        return y.relu_() if self.relu else y


def fold_batch_norm(
    weight: torch.Tensor, state: dict[str, torch.Tensor], norm: str
) -> tuple[torch.Tensor, torch.Tensor]:
    """The weight and bias of a convolution together with the batch norm named `norm` in `state`."""
    gain = state[f"{norm}.weight"] * torch.rsqrt(state[f"{norm}.running_var"] + 1e-5)
    return weight * gain[:, None, None, None], state[f"{norm}.bias"] - gain * state[f"{norm}.running_mean"]


def as_float(x: Activation) -> torch.Tensor:
    if isinstance(x, Quantised):
        return x.values.float().sub_(x.zero).mul_(x.scale)
    return x.float()


def max_pool(x: Activation, size: int, stride: int, padding: int = 0) -> Activation:
    """Of a ReLU's output. Maxima of shifted views are quicker than torch's pooling, which also finds indices."""
    values = functional.pad(_values(x), [padding] * 4) if padding else _values(x)
    for axis in (2, 3):
        values = functools.reduce(torch.maximum, values.unfold(axis, size, stride).unbind(-1))
    return _like(x, values)


def subsample(x: Activation, stride: int) -> Activation:
    return _like(x, _values(x)[..., ::stride, ::stride])


def _values(x: Activation) -> torch.Tensor:
    return x.values if isinstance(x, Quantised) else x


def _like(x: Activation, values: torch.Tensor) -> Activation:
    values = values.contiguous(memory_format=torch.channels_last)
    return x._replace(values=values) if isinstance(x, Quantised) else values
