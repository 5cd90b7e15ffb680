"""Runs the backbone on a dataset's targets, cut as the tracker cuts them, and measures every channel."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from harness import HarnessError
from harness.datasets.dataset import Dataset
from harness.progress_bar import with_progress
from harness.torchkit import int8, weights
from harness.torchkit.crops import Cropper, Window
from harness.torchkit.device import choose_device
from harness_dat.activations import (
    activation_ratio,
    average_activation_ratio,
    coverage,
    on_common_scale,
    spoz,
    to_unit_power,
)
from harness_dat.architectures import layers_of
from harness_dat.backbone import Vgg, load_weights
from harness_dat.selection import Selection, threshold_for
from harness_dat.settings import DatSettings, default_keep
from harness_dat.target import CROP_SIDE, Target

_RANGE_EXAMPLES = 32
"""How many examples, spread over the dataset, the ranges are the median of."""


@dataclass(frozen=True)
class Example:
    crop: torch.Tensor
    """1 x 3 x side x side, as the network takes it."""
    extent: torch.Tensor
    """The target's width and height, as shares of the crop's. It lies in the middle."""


@dataclass(frozen=True)
class Survey:
    backbone: str
    weights: str
    source: str
    network: Vgg
    example: Example
    """The first."""
    ranges: dict[str, float]
    """By layer: how large its activations get, which int8 needs."""
    spoz: dict[str, torch.Tensor]
    """By layer: examples x channels."""
    ratios: dict[str, torch.Tensor]
    """By layer: each channel's average activation ratio."""

    def selection(self, keep: dict[str, float]) -> Selection:
        """`keep` is the share of its channels that a layer keeps, where that is not the default."""
        ratios = {name: [_rounded(ratio) for ratio in values.tolist()] for name, values in self.ratios.items()}
        shares = {name: keep.get(name, default_keep(self.backbone, name)) for name in ratios}
        return Selection(
            self.backbone,
            self.weights,
            self.source,
            {name: threshold_for(ratios[name], shares[name]) for name in ratios},
            {name: _rounded(largest) for name, largest in self.ranges.items()},
            ratios,
        )


@torch.inference_mode()
def survey(
    dataset: Dataset,
    sequences: Sequence[str] | None,
    frames: int,
    backbone: str,
    backbone_weights: Path | None,
    device: str,
) -> Survey:
    """Measure on up to `frames` evenly spaced frames of each sequence."""
    names, chosen_device = dataset.select(sequences), choose_device(device)
    state, layers = load_weights(backbone, backbone_weights), list(layers_of(backbone))
    network = Vgg(backbone, state, [(layer, None) for layer in layers]).to(chosen_device)
    # Plain numbers: a small tensor that is kept between passes stops the heap from reusing the activations' memory.
    zeros, ratios, peaks = ({layer: array("f") for layer in layers} for _ in range(3))
    first, count = None, 0
    for place, name in enumerate(with_progress(names, len(names), "Measuring channels")):
        for example in _examples(dataset, name, frames, chosen_device):
            first, count = first or example, count + 1
            for layer, [features] in zip(layers, network(example.crop), strict=True):
                foreground = coverage(torch.zeros_like(example.extent), example.extent, features.shape[-1])
                zeros[layer].extend(spoz(features).tolist())
                ratios[layer].extend(activation_ratio(on_common_scale(to_unit_power(features)), foreground).tolist())
                if len(peaks[layer]) < (place + 1) * _RANGE_EXAMPLES / len(names):
                    peaks[layer].append(float(features.max()))
    if first is None:
        raise HarnessError("No frame of these sequences has a target.")

    def by_example(values: Sequence[float]) -> torch.Tensor:
        return torch.frombuffer(values, dtype=torch.float32).view(count, -1)

    return Survey(
        backbone,
        weights.digest(state),
        f"{count} frames of {len(names)} sequences of {dataset.benchmark.name}",
        network,
        first,
        {layer: int8.range_of(peaks[layer]) for layer in layers},
        {layer: by_example(zeros[layer]) for layer in layers},
        {layer: average_activation_ratio(by_example(ratios[layer])) for layer in layers},
    )


def _examples(dataset: Dataset, name: str, count: int, device: torch.device) -> Iterator[Example]:
    sequence, frames = dataset.load(name)
    cropper = Cropper(CROP_SIDE, device, pad_with_mean=False)
    tile, placement = np.zeros((cropper.tile_side, cropper.tile_side, 3), np.uint8), np.zeros((1, 2, 4), np.float32)
    usable = np.flatnonzero(sequence.has_truth)
    for index in usable[np.linspace(0, len(usable) - 1, min(count, len(usable))).round().astype(int)].tolist():
        box, image = sequence.truth.region(index).area_preserving_box(), frames.read(index)
        target = Target.first_seen(box, image, DatSettings())
        cropper.pack(Window(image, [target.window]), tile, placement)
        tiles, placements = (torch.from_numpy(array)[None].to(device) for array in (tile, placement))
        yield Example(cropper.cut(tiles, placements, torch.float32), torch.tensor(target.extent, device=device))


def _rounded(value: float) -> float:
    return float(f"{value:.5g}")
