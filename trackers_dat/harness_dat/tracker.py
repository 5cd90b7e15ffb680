"""The three trackers: one network pass a frame, to find the target and then to learn from it."""

import hashlib
import math
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from harness import Box, Prediction, UsageError
from harness.torchkit import weights
from harness.torchkit.crops import Window
from harness.torchkit.stepper import Memory
from harness.torchkit.tracker import TorchTracker
from harness_dat import scale
from harness_dat.architectures import layers_of
from harness_dat.backbone import Vgg, load_weights
from harness_dat.colour import ColourModel
from harness_dat.position import PositionFilters
from harness_dat.recovery import WIDENING, Point, Sighting, Watch, sightings
from harness_dat.selection import SHIPPED, Selection
from harness_dat.settings import DatSettings, HcfSettings, OnlineSettings
from harness_dat.target import CROP_SIDE, Target

_UNCALIBRATED = ("none", "online")
_NOWHERE = (10, 10)
"""An offset, in windows, that no wide search reaches."""


@dataclass
class State:
    target: Target
    watch: Watch


class Dat(TorchTracker[State]):
    settings_type = DatSettings

    def __init__(self, device: str = "auto", **parameters: Any) -> None:
        self.settings = settings = self.settings_type(**parameters)
        is_calibrated = settings.selection not in _UNCALIBRATED
        is_own = is_calibrated and settings.selection != "shipped"
        selection = Selection.load(Path(settings.selection) if is_own else SHIPPED)
        if is_calibrated and selection.backbone != settings.backbone:
            raise _unfit(settings, f"{selection.backbone}, not {settings.backbone}")
        state = load_weights(settings.backbone, settings.backbone_weights)
        digest = weights.digest(state)
        if is_calibrated and selection.weights != digest:
            raise _unfit(settings, f"other {settings.backbone} weights")

        layers = layers_of(settings.backbone)
        taps = [
            (name, selection.channels(name, share) if is_calibrated else None)
            for name, share in zip(settings.chosen_layers, settings.shares, strict=True)
        ]
        channels = [len(kept) if kept else layers[name].channels for name, kept in taps]
        has_scale = settings.scale_rate > 0 or settings.aspect_rate > 0
        network = Vgg(settings.backbone, state, [*taps, (scale.LAYER, None)] if has_scale else taps)
        ranges = selection.ranges if selection.weights == digest else None
        self.tried_on_gpu = is_calibrated and not (has_scale or settings.doubt_below or settings.colour_weight)
        super().__init__(network, digest, ranges, device, settings.precision)
        self._selection_digest = hashlib.sha256(repr((taps, ranges)).encode()).hexdigest()

        self._position = PositionFilters(settings, channels, self.device)
        self._scale = scale.ScaleFilters(layers[scale.LAYER].channels, self.device) if has_scale else None
        side, weight = self._position.response_side, settings.colour_weight
        self._colour = ColourModel(side, weight, self.device) if weight else None
        self._first = self.stepper(self._learn, CROP_SIDE, pad_with_mean=False)
        self._next = self.stepper(self._track, CROP_SIDE, pad_with_mean=False)
        self._wide = self.stepper(self._sight, CROP_SIDE * WIDENING, pad_with_mean=False)

    def fingerprint(self) -> Mapping[str, str]:
        return {**super().fingerprint(), "selection": self._selection_digest}

    def start(self, image: np.ndarray, box: Box) -> State:
        target = Target.first_seen(box, image, self.settings)
        _, (memory,) = self._first([Window(image, [target.window])], [self._numbers(target)])
        target = replace(target, memory=memory)
        return State(target, Watch(target))

    def step(self, states: Sequence[State], images: Sequence[np.ndarray]) -> list[Prediction]:
        for state, image in zip(states, images, strict=True):
            state.target = state.watch.recover(state.target, image, self._look)
        targets = [state.target for state in states]
        windows = [Window(image, [target.window]) for target, image in zip(targets, images, strict=True)]
        rows, memories = self._next(windows, list(map(self._numbers, targets)), [target.memory for target in targets])
        return list(map(self._move, states, images, rows, memories))

    def _numbers(self, target: Target) -> tuple[float, ...]:
        """The target's width and height and the label's sigma, as shares of the window, and the learning rate."""
        settings = self.settings
        early_rate = 1 / (settings.warm_up + target.frames_seen) if settings.warm_up else 0
        return *target.extent, self._sigma(target), max(settings.learning_rate, early_rate)

    def _sigma(self, target: Target) -> float:
        return self.settings.label_sigma / math.sqrt(math.prod(target.spread))

    def _learn(self, crops: torch.Tensor, numbers: torch.Tensor) -> tuple[torch.Tensor, Memory]:
        """A target's memory is that of its position filters, its scale filters and its colours, in this order."""
        maps, extent = self.network(crops), numbers[:, :2]
        scale_memory = self._scale.learn(maps.pop(), extent) if self._scale else ()
        colours = (self._colour.learn(crops, extent),) if self._colour else ()
        return extent.clone(), (*self._position.learn(maps, extent), *scale_memory, *colours)

    def _track(self, crops: torch.Tensor, numbers: torch.Tensor, *memory: torch.Tensor) -> tuple[torch.Tensor, Memory]:
        maps, (extent, sigma, rate) = self.network(crops), numbers.split([2, 1, 1], 1)
        layers, split = len(self.settings.chosen_layers), self._position.memory_size
        prior, bins = self._colour.prior(crops, extent, memory[-1]) if self._colour else (None, None)
        shift, height, learnt = self._position.track(maps[:layers], extent, sigma, rate, memory[:split], prior)
        row = [shift, height[:, None]]
        if self._scale:
            steps, scale_learnt = self._scale.track(maps[layers], shift, extent, memory[split : split + 2])
            row, learnt = [*row, steps], (*learnt, *scale_learnt)
        if self._colour and bins is not None:
            learnt = *learnt, self._colour.update(bins, shift, extent, memory[-1])
        return torch.cat(row, 1), learnt

    def _sight(self, crops: torch.Tensor, numbers: torch.Tensor, *memory: torch.Tensor) -> tuple[torch.Tensor, Memory]:
        maps, (extent, sigma, ignored) = self.network(crops), numbers.split([2, 1, 2], 1)
        layers, split = len(self.settings.chosen_layers), self._position.memory_size
        return sightings(self._position.wide_response(maps[:layers], sigma, memory[:split]), extent, ignored), ()

    def _move(self, state: State, image: np.ndarray, row: list[float], memory: Memory) -> Prediction:
        (dx, dy, peak, *steps), settings = row, self.settings
        confidence = self._confidence(state.target, peak)
        target = state.target.shifted(dx, dy, image)
        if settings.doubt_below:
            state.watch.observe(target, image, confidence, settings.doubt_below)
        if steps and not state.watch.is_hidden(confidence):
            growth, widening = steps[0] * settings.scale_rate, steps[1] * settings.aspect_rate
            target = target.resized(scale.STEP**growth, scale.STEP**widening, image)
        state.target = replace(target, memory=memory, frames_seen=target.frames_seen + 1)
        if settings.fusion == "peak":  # the peak is then near 1 whatever is in the window
            return Prediction(target.box)
        return Prediction(target.box, {"confidence": confidence})

    def _look(self, target: Target, image: np.ndarray, ignored: Point | None) -> Sighting:
        (x, y), (_, _, w, h) = target.box.centre, target.window
        offset = ((ignored[0] - x) / w, (ignored[1] - y) / h) if ignored else _NOWHERE
        window = Window(image, [Box.around(x, y, w * WIDENING, h * WIDENING)])
        (row,), _ = self._wide([window], [(*target.extent, self._sigma(target), *offset)], [target.memory])
        followed, found = (target.shifted(dx, dy, image).box.centre for dx, dy in (row[:2], row[2:4]))
        return Sighting(followed, found, *(self._confidence(target, height) for height in row[4:]))

    def _confidence(self, target: Target, height: float) -> float:
        """A response's height as a share of the label's."""
        return height * 2 * math.pi * self._sigma(target) ** 2


class Hcf(Dat):
    settings_type = HcfSettings


class DatOnline(Dat):
    settings_type = OnlineSettings


def _unfit(settings: DatSettings, made_for: str) -> UsageError:
    file = f" --backbone-weights {shlex.quote(str(settings.backbone_weights))}" if settings.backbone_weights else ""
    return UsageError(
        f"selection={settings.selection} was made for {made_for}. Run `harness dat calibrate --dataset NAME "
        f"--backbone {settings.backbone}{file} --out FILE` and add selection=FILE."
    )
