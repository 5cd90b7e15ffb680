"""SAM 2's image encoder for one small size, with what is constant worked out once."""

import math
from typing import Any, NamedTuple

import torch
from torch import nn
from torch.nn import functional
from transformers import Sam2VideoModel

from harness_sam2.fast.layers import as_linear, attend


class Features(NamedTuple):
    coarse: torch.Tensor
    """At stride 16."""
    fine: list[torch.Tensor]
    """At strides 4 and 8, for the mask's outline."""


class ImageEncoder(nn.Module):
    positions: torch.Tensor

    def __init__(self, model: Sam2VideoModel, side: int) -> None:
        super().__init__()
        self.hiera, decoder = model.vision_encoder.backbone, model.mask_decoder
        self.register_buffer("positions", self.hiera._get_pos_embed((side // 4, side // 4)).contiguous())
        stride_32, stride_16, stride_8, stride_4 = model.vision_encoder.neck.convs
        chains = [stride_4, decoder.conv_s0], [stride_8, decoder.conv_s1], [stride_16], [stride_32]
        self.necks = nn.ModuleList(as_linear(*chain) for chain in chains)

    def forward(self, crops: torch.Tensor) -> Features:
        x, stages = self.hiera.patch_embed(crops) + self.positions, []
        for number, block in enumerate(self.hiera.blocks):
            x = _run_block(block, x)
            if number in self.hiera.stage_ends:
                stages.append(x)
        *fine, coarse, coarsest = (neck(x).permute(0, 3, 1, 2) for neck, x in zip(self.necks, stages, strict=True))
        return Features(coarse + functional.interpolate(coarsest, scale_factor=2.0), fine)


def _run_block(block: Any, x: torch.Tensor) -> torch.Tensor:
    """A Hiera block on B x H x W x C. Its own `forward` pads the grid, and works out a softmax that it never uses."""
    normed = block.layer_norm1(x)
    if block.dim != block.dim_out:
        x = _pooled(block.proj(normed)) if block.query_stride else block.proj(normed)
    across = _windows_across(normed.shape[1], block.window_size, bool(block.query_stride))
    query, key, value = block.attn.qkv(_split(normed, across)).chunk(3, dim=-1)
    query = _pooled(query) if block.query_stride else query
    heads = (
        part.flatten(1, 2).unflatten(-1, (block.attn.num_attention_heads, -1)).transpose(1, 2)
        for part in (query, key, value)
    )
    attended = attend(*heads).transpose(1, 2).reshape(query.shape)
    x = x + _joined(block.attn.proj(attended), across)
    return x + block.mlp(block.layer_norm2(x))


def _windows_across(cells: int, trained_size: int, is_pooled: bool) -> int:
    """Windows that tile the grid and are nearest in size to the trained ones, which would be mostly padding."""
    sizes = [size for size in range(1, cells + 1) if cells % size == 0 and not (is_pooled and size % 2)]
    return cells // min(sizes, key=lambda size: abs(math.log(size / (trained_size or cells))))


def _split(x: torch.Tensor, across: int) -> torch.Tensor:
    return x.unflatten(2, (across, -1)).unflatten(1, (across, -1)).transpose(2, 3).flatten(0, 2)


def _joined(windows: torch.Tensor, across: int) -> torch.Tensor:
    return windows.unflatten(0, (-1, across, across)).transpose(2, 3).flatten(3, 4).flatten(1, 2)


def _pooled(x: torch.Tensor) -> torch.Tensor:
    rows = torch.maximum(x[:, ::2], x[:, 1::2])
    return torch.maximum(rows[:, :, ::2], rows[:, :, 1::2])
