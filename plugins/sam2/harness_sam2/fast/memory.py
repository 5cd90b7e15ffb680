"""SAM 2's memory as a bank of fixed size: writing a frame into it, and reading it for a new frame."""

from typing import Any, NamedTuple

import torch
from torch import nn
from transformers import Sam2VideoModel
from transformers.models.sam2_video.modeling_sam2_video import get_1d_sine_pe

from harness_sam2.fast.layers import as_linear, attend, linear_of


class Bank(NamedTuple):
    """In both parts the first frame's entry comes first, and then the others from the oldest to the newest."""

    frames: torch.Tensor
    """B x slots x cells x 64."""
    pointers: torch.Tensor
    """B x pointers x 256."""

    def with_newest(self, frame: torch.Tensor, pointer: torch.Tensor, replaces_newest: torch.Tensor) -> "Bank":
        """For each target, the frame takes the place of the newest one or else pushes out the oldest."""
        kept = torch.where(replaces_newest[:, None, None, None], self.frames[:, 1:-1], self.frames[:, 2:])
        return Bank(
            torch.cat([self.frames[:, :1], kept, frame[:, None]], dim=1),
            torch.cat([self.pointers[:, :1], self.pointers[:, 2:], pointer[:, None]], dim=1),
        )


class MemoryWriter(nn.Module):
    def __init__(self, model: Sam2VideoModel) -> None:
        super().__init__()
        encoder, self.config = model.memory_encoder, model.config
        self.downsampler, self.fuser = encoder.mask_downsampler, encoder.memory_fuser
        self.project_features, self.project = as_linear(encoder.feature_projection), as_linear(encoder.projection)

    def forward(self, coarse: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
        """B x cells x 64, from a frame's features and B x 1 x side x side masks of 0 to 1."""
        masks = masks * self.config.sigmoid_scale_for_mem_enc + self.config.sigmoid_bias_for_mem_enc
        features = self.project_features(coarse.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
        return self.project(self.fuser(features + self.downsampler(masks)).flatten(2).mT)


class MemoryReader(nn.Module):
    feature_positions: torch.Tensor
    bank_positions: torch.Tensor

    def __init__(self, model: Sam2VideoModel, cells: int) -> None:
        """`cells` along each side."""
        super().__init__()
        attention, slots = model.memory_attention, model.num_maskmem
        pointer_positions = _pointer_positions(model)
        grid = _sine_positions(model.memory_encoder.position_encoding, cells)
        ages = model.memory_temporal_positional_encoding[:, 0].flip(0)  # its last row is for the first frame
        self.register_buffer("bank_positions", torch.cat([(grid + ages).flatten(0, 1), pointer_positions]))
        self.register_buffer(
            "feature_positions", 0.1 * _sine_positions(model.vision_encoder.neck.position_encoding, cells)
        )

        steps = torch.arange(cells)
        cos, sin = (part[0, :, ::2] for part in attention.rotary_emb(grid, torch.cartesian_prod(steps, steps).flip(1)))
        unturned = torch.zeros(len(pointer_positions), cos.shape[1])
        self.turn_features = _Rotation(cos, sin)
        self.turn_bank = _Rotation(torch.cat([*[cos] * slots, unturned + 1]), torch.cat([*[sin] * slots, unturned]))
        self.layers, self.norm = nn.ModuleList(map(_Layer, attention.layers)), attention.layer_norm

    def forward(self, coarse: torch.Tensor, bank: Bank) -> torch.Tensor:
        """A frame's features, conditioned on what the bank holds."""
        values = torch.cat([part.reshape(len(part), -1, bank.frames.shape[-1]) for part in bank], dim=1)[:, None]
        keys, x = values + self.bank_positions, (coarse.flatten(2).mT + self.feature_positions)[:, None]
        for layer in self.layers:
            x = layer(x, keys, values, self.turn_features, self.turn_bank)
        return self.norm(x)[:, 0].mT.unflatten(2, coarse.shape[2:])


class _Rotation(nn.Module):
    """Rotary position encoding of vectors that hold their pairs as two halves, which takes fewer kernels."""

    cos: torch.Tensor
    sin: torch.Tensor

    def __init__(self, cos: torch.Tensor, sin: torch.Tensor) -> None:
        super().__init__()
        self.register_buffer("cos", torch.cat([cos, cos], dim=-1))
        self.register_buffer("sin", torch.cat([-sin, sin], dim=-1))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.addcmul(x * self.cos, torch.cat(x.chunk(2, dim=-1)[::-1], dim=-1), self.sin)


class _Layer(nn.Module):
    """A layer of memory attention, which has one head."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        self.layer = layer
        own, cross = layer.self_attn, layer.cross_attn_image
        self.own_query, self.own_key, self.query, self.key = map(
            _pairs_as_halves, (own.q_proj, own.k_proj, cross.q_proj, cross.k_proj)
        )

    def forward(
        self, x: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, turn: _Rotation, turn_bank: _Rotation
    ) -> torch.Tensor:
        layer = self.layer
        own, cross = layer.self_attn, layer.cross_attn_image
        normed = layer.layer_norm1(x)
        x = x + own.o_proj(attend(turn(self.own_query(normed)), turn(self.own_key(normed)), own.v_proj(normed)))
        query = turn(self.query(layer.layer_norm2(x)))
        # The weights sum to one, so the narrow values can be mixed first and widened after.
        x = x + cross.o_proj(cross.v_proj(attend(query, turn_bank(self.key(keys)), values)))
        return x + layer.linear2(layer.activation(layer.linear1(layer.layer_norm3(x))))


def _pairs_as_halves(projection: nn.Linear) -> nn.Linear:
    order = torch.arange(projection.out_features).view(-1, 2).T.flatten()
    return linear_of(projection.weight[order], projection.bias[order])


def _sine_positions(encoding: nn.Module, cells: int) -> torch.Tensor:
    return encoding(torch.Size([1, 1, cells, cells]), "cpu", torch.float32)[0].flatten(1).T.contiguous()


def _pointer_positions(model: Sam2VideoModel) -> torch.Tensor:
    """The first frame counts as one step older than the oldest of the others. A pointer is read in several pieces."""
    count = model.config.max_object_pointers_in_encoder
    ages = get_1d_sine_pe(torch.arange(count, 0, -1) / (count - 1), model.hidden_dim)
    positions = model.temporal_positional_encoding_projection_layer(ages)
    return positions.repeat_interleave(model.hidden_dim // model.mem_dim, dim=0)
