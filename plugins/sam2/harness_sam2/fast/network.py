"""The tensor code of a start and of a step. Each keeps `Compute`'s contract, so that it can be one CUDA graph."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from transformers import Sam2VideoModel

from harness import HarnessError
from harness.torchkit.stepper import Memory
from harness_sam2.fast.image_encoder import Features, ImageEncoder
from harness_sam2.fast.memory import Bank, MemoryReader, MemoryWriter


class Candidates(NamedTuple):
    logits: torch.Tensor
    """B x candidates x side / 4 x side / 4."""
    qualities: torch.Tensor
    """The overlap with the truth that the network expects of each."""
    tokens: torch.Tensor
    presence: torch.Tensor
    """B x 1: the logit that the target is in view."""


class Sighting(NamedTuple):
    """A row of results: the chosen candidate."""

    presence: float
    quality: float
    logits: np.ndarray

    @classmethod
    def of(cls, row: list[float]) -> "Sighting":
        numbers = np.fromiter(row, np.float32, len(row))
        if not np.isfinite(numbers).all():  # it would pass for an absent target
            raise HarnessError("The network's output is not finite. Try precision=float32.")
        return cls(row[0], row[1], numbers[2:].reshape(math.isqrt(len(row) - 2), -1))


class Network(nn.Module):
    image_positions: torch.Tensor
    no_points: torch.Tensor
    no_memory: torch.Tensor

    def __init__(self, model: Sam2VideoModel, side: int) -> None:
        super().__init__()
        cells = side // 16
        self.encode, self.read, self.write = ImageEncoder(model, side), MemoryReader(model, cells), MemoryWriter(model)
        self.prompts, self.decoder = model.prompt_encoder, model.mask_decoder
        self.shrink_mask, self.point_at = model.mask_downsample, model.object_pointer_proj
        self.slots, self.pointers = model.num_maskmem, model.config.max_object_pointers_in_encoder
        self.prompts.image_embedding_size = cells, cells
        self.register_buffer("image_positions", model.get_image_wide_positional_embeddings())
        self.register_buffer("no_points", self.prompts.not_a_point_embed.weight.repeat(1, 1, 2, 1))
        self.register_buffer("no_memory", model.no_memory_embedding.view(1, -1, 1, 1))
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):  # as the features lie, or each call would convert
                layer.weight.data = layer.weight.to(memory_format=torch.channels_last)

    def outline(self, crops: torch.Tensor, numbers: torch.Tensor) -> tuple[torch.Tensor, Memory]:
        """Segment what is in a box. `numbers` are as `choose` takes them."""
        coarse, fine = self.encode(crops)
        corners, _ = self.prompts(None, None, numbers[:, None, :4] * self.prompts.input_image_size, None)
        features = Features(coarse + self.no_memory, fine)
        one, three = (self.decode(features, corners, several=several) for several in (False, True))
        logits, qualities, tokens = (torch.cat(parts, dim=1) for parts in zip(one[:3], three[:3], strict=True))
        return _rows(choose(Candidates(logits, qualities, tokens, one.presence), numbers)), ()

    def memorise(self, crops: torch.Tensor, _: torch.Tensor, masks: torch.Tensor) -> tuple[torch.Tensor, Memory]:
        """A bank with this frame and its mask in every place, so that none has to be masked out."""
        features = self.encode(crops)
        found = self.decode(features, mask_prompt=self.prompts.mask_embed(self.shrink_mask(masks)))
        pointer = self.point_at(_pick(found, found.qualities).tokens)
        frame = self.write(features.coarse, masks)[:, None]
        return found.presence.float(), Bank(frame.repeat(1, self.slots, 1, 1), pointer.repeat(1, self.pointers, 1))

    def search(self, crops: torch.Tensor, numbers: torch.Tensor, *memory: torch.Tensor) -> tuple[torch.Tensor, Memory]:
        """Find the target, and give the bank as it would be with this frame in it.

        `numbers` are those of `choose`, and then 1 if the frame is to replace the bank's newest.
        """
        bank, (coarse, fine) = Bank(*memory), self.encode(crops)
        best = choose(self.decode(Features(self.read(coarse, bank), fine)), numbers)
        masks = functional.interpolate(best.logits, crops.shape[2:], mode="bilinear").sigmoid()
        return _rows(best), bank.with_newest(
            self.write(coarse, masks), self.point_at(best.tokens[:, 0]), numbers[:, 5] > 0
        )

    def decode(
        self,
        features: Features,
        points: torch.Tensor | None = None,
        mask_prompt: torch.Tensor | None = None,
        several: bool = True,
    ) -> Candidates:
        points = self.no_points.expand(len(features.coarse), -1, -1, -1) if points is None else points
        dense = self.prompts.no_mask_embed.weight[..., None, None] if mask_prompt is None else mask_prompt
        outputs = self.decoder(features.coarse, self.image_positions, points, dense, several, features.fine)
        return Candidates(*(output[:, 0] for output in outputs))


def choose(candidates: Candidates, numbers: torch.Tensor) -> Candidates:
    """The best by the network's own rating and by overlap with where the target is expected.

    `numbers` start with that box's left, top, right and bottom, from 0 to 1, and the weight of the overlap.
    """
    is_set = candidates.logits > 0
    cells = is_set.shape[-1]
    is_covered = torch.stack([is_set.any(dim=2), is_set.any(dim=3)], dim=2)
    edges = torch.arange(cells, device=numbers.device) / cells
    low, high = torch.where(is_covered, edges, 1.0).amin(-1), torch.where(is_covered, edges + 1 / cells, 0.0).amax(-1)
    expected_low, expected_high = numbers[:, None, :2], numbers[:, None, 2:4]
    shared = _area(torch.maximum(low, expected_low), torch.minimum(high, expected_high))
    overlaps = shared / (_area(low, high) + _area(expected_low, expected_high) - shared).clamp(min=1e-6)
    return _pick(candidates, candidates.qualities + numbers[:, 4:5] * overlaps)


def _area(low: torch.Tensor, high: torch.Tensor) -> torch.Tensor:
    sides = (high - low).clamp(min=0)
    return sides[..., 0] * sides[..., 1]


def _pick(candidates: Candidates, ratings: torch.Tensor) -> Candidates:
    best = ratings.argmax(dim=1)
    logits, qualities, tokens = (
        part.gather(1, best.view(-1, *[1] * (part.ndim - 1)).expand(-1, 1, *part.shape[2:])) for part in candidates[:3]
    )
    return Candidates(logits, qualities, tokens, candidates.presence)


def _rows(best: Candidates) -> torch.Tensor:
    return torch.cat([best.presence, best.qualities, best.logits.flatten(1)], dim=1).float()
