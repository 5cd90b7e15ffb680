"""Equation 6: momentum SGD on the sum of the levels' losses, in mixed precision where it is quick."""

import os
from collections.abc import Iterator
from dataclasses import asdict, replace

import torch
from torch import nn

from harness import UsageError
from harness.torchkit import int8
from harness.torchkit.crops import Cropper
from harness.torchkit.device import choose_precision
from harness.torchkit.layers import as_float
from harness.torchkit.weights import Weights
from harness_siammcf.backbone import CHANNELS, Backbone, signature
from harness_siammcf.geometry import CROP_SIDE, exemplar_cells
from harness_siammcf.heads import Heads
from harness_siammcf.network import Network
from harness_siammcf.training.losses import level_loss, positives
from harness_siammcf.training.model import Head
from harness_siammcf.training.pairs import Pair, Pairs, hold_out
from harness_siammcf.training.projection import Moments
from harness_siammcf.training.recipes import Recipe
from harness_siammcf.training.sources import Track

Features = dict[int, torch.Tensor]


class Trainer:
    def __init__(self, recipe: Recipe, tracks: list[Track], backbone: Weights, device: torch.device) -> None:
        torch.manual_seed(recipe.seed)
        self.recipe, self.device, self._backbone_weights = recipe, device, backbone
        training, validation = hold_out(tracks)
        if not validation:
            raise UsageError("Training needs at least two videos or two stills, since one is held out to validate.")
        self._training, self._validation = Pairs(training, recipe), Pairs(validation, recipe)
        on_gpu = device.type == "cuda"
        has_bfloat16 = torch.cuda.is_bf16_supported(False) if on_gpu else torch.cpu._is_avx512_bf16_supported()
        self.dtype = torch.bfloat16 if has_bfloat16 else torch.float32
        self._loaders = min((os.cpu_count() or 1) - 1, 12) if on_gpu else 0
        self._cropper = Cropper(CROP_SIDE, device, pad_with_mean=True)
        self._backbone = Backbone(backbone, max(recipe.levels))
        self._is_int8 = choose_precision("auto", device, has_ranges=True) == "int8"
        if self._is_int8:
            int8.quantise(self._backbone, self._ranges(self._backbone))
        else:
            self._backbone.to(device, self.dtype)
        filter_cells = exemplar_cells(recipe.feature_crop)[1]
        self._heads = {level: Head(level, recipe.residual, filter_cells) for level in recipe.levels}
        self.model = nn.ModuleList(self._heads.values()).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimiser = torch.optim.SGD(self.model.parameters(), 0, momentum=0.9, weight_decay=recipe.weight_decay)

    def _batches(self, pairs: Pairs, steps: range) -> Iterator[Pair]:
        size = self.recipe.pairs
        indices = range(steps.start * size, steps.stop * size)
        on_gpu = self.device.type == "cuda"
        workers = self._loaders if len(indices) > 512 else 0
        for batch in torch.utils.data.DataLoader(pairs, size, sampler=indices, num_workers=workers, pin_memory=on_gpu):
            yield Pair(*(tensor.to(self.device, non_blocking=True) for tensor in batch))

    def _normalised(self, crops: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
        return self._cropper.normalise(crops.permute(0, 3, 1, 2), dtype)

    @torch.no_grad()
    def _features(self, crops: torch.Tensor) -> Features:
        if not self._is_int8:
            return self._backbone(self._normalised(crops, self.dtype))
        # One crop at a time stays in the CPU's cache.
        singles = [self._backbone(crop) for crop in self._normalised(crops, torch.float32).split(1)]
        return {level: torch.cat([as_float(x[level]).to(self.dtype) for x in singles]) for level in self._heads}

    def _ranges(self, network: nn.Module) -> dict[str, float]:
        """Each layer's largest output in a batch: the median over a few batches."""
        largest = []
        for batch in self._batches(self._training, range(min(self.recipe.start_steps, 3))):
            # Crop by crop, since a whole batch in float32 needs more memory than training does.
            crops = self._normalised(batch.instance, torch.float32).split(1)
            ranges = [int8.measure_ranges(network, [crop]) for crop in crops]
            largest.append({name: max(one[name] for one in ranges) for name in ranges[0]})
        return {name: int8.range_of(one[name] for one in largest) for name in largest[0]}

    def _maps(self, batch: Pair) -> list[torch.Tensor]:
        exemplars, instances = self._features(batch.exemplar), self._features(batch.instance)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16):
            return [head(exemplars[level], instances[level]) for level, head in self._heads.items()]

    def start_heads(self) -> Iterator[None]:
        """Fit the starting point, yielding after each batch."""
        recipe = self.recipe
        moments = {level: Moments(CHANNELS[level], self.device) for level in self._heads}
        for batch in self._batches(self._training, range(recipe.steps, recipe.steps + recipe.start_steps)):
            exemplars = self._features(batch.exemplar)
            for level, sums in moments.items():
                sums.add(exemplars[level])
            yield
        for level, head in self._heads.items():
            head.start(moments[level], recipe.start_from_projection)

    def train(self, first_step: int) -> Iterator[torch.Tensor]:
        """Yield each step's loss, as a mean over the levels."""
        steps = range(first_step, self.recipe.steps)
        for step, batch in zip(steps, self._batches(self._training, steps), strict=True):
            self.model.train()
            labels = positives(batch.shift)
            loss = torch.stack([level_loss(maps, labels) for maps in self._maps(batch)]).sum()
            self.optimiser.param_groups[0]["lr"] = self.recipe.rate(step)
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
            yield loss.detach() / len(self._heads)

    @torch.no_grad()
    def validate(self) -> tuple[float, float]:
        """The loss on held-out pairs, and the share whose fused peak is within two cells of the truth."""
        self.model.eval()
        losses, hits = [], []
        for batch in self._batches(self._validation, range(-(-self.recipe.start_steps // 2))):
            labels, maps = positives(batch.shift), self._maps(batch)
            losses += [level_loss(level, labels) for level in maps]
            hits.append(labels.flatten(1).gather(1, torch.stack(maps).mean(dim=0).flatten(1).argmax(1, keepdim=True)))
        return float(torch.stack(losses).mean()), float(torch.cat(hits).mean())

    def heads(self) -> Heads:
        recipe = self.recipe
        tensors = {f"{level}.{name}": x for level, head in self._heads.items() for name, x in head.folded().items()}
        heads = Heads(tensors, list(recipe.levels), recipe.feature_crop, recipe.residual, {}, asdict(recipe))
        network = Network(self._backbone_weights, heads, recipe.levels).to(self.device)
        return replace(heads, ranges=self._ranges(network), backbone=signature(self._backbone_weights))
