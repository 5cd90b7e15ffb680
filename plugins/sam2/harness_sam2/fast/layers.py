"""Small parts that the image encoder and the memory share."""

import torch
from torch import nn
from torch.nn import functional


def attend(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    """On a CPU two products are three times as fast as the fused kernel, which also wants equal widths."""
    if query.is_cuda and value.shape == key.shape:
        return functional.scaled_dot_product_attention(query, key, value)
    return (query * query.shape[-1] ** -0.5 @ key.mT).softmax(dim=-1) @ value


def as_linear(*convolutions: nn.Conv2d) -> nn.Linear:
    """One layer on the last axis that does what these 1 x 1 convolutions do in turn."""
    weight, bias = torch.eye(convolutions[0].in_channels), torch.zeros(convolutions[0].in_channels)
    for layer in convolutions:
        weight, bias = layer.weight.flatten(1) @ weight, functional.linear(bias, layer.weight.flatten(1), layer.bias)
    return linear_of(weight, bias)


def linear_of(weight: torch.Tensor, bias: torch.Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], len(weight), device="meta")
    layer.weight, layer.bias = nn.Parameter(weight, False), nn.Parameter(bias, False)
    return layer
