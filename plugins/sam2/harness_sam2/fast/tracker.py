"""The tracker: segment a window around where the target is expected, and look more widely when it is not there."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch

from harness import Box, Mask, Prediction
from harness.geometry.shapes import Region
from harness.geometry.vot.since_2020 import as_mask
from harness.torchkit.crops import Window
from harness.torchkit.stepper import Memory
from harness.torchkit.tracker import TorchTracker
from harness_sam2.checkpoint import load_model
from harness_sam2.fast.answers import Margins
from harness_sam2.fast.motion import Motion
from harness_sam2.fast.network import Network, Sighting
from harness_sam2.fast.windows import Size, corners_in, cut_mask, paste_mask, window_around, without_specks
from harness_sam2.settings import FastSettings

OUTLINE_CONTEXT = 2.5
BOX_WEIGHT = 2.0
"""What filling the first box adds to a mask's rating."""
LEAST_FILL = 0.25
SPECK_SHARE = 0.2
WIDER = 2.0
WIDE_QUALITY = 0.5


@dataclass
class Target:
    bank: Memory
    motion: Motion
    margins: Margins | None
    """None if it was started from a mask, and so is answered with masks."""
    last_answer: Region
    frames_remembered: int = 0


class Look(NamedTuple):
    """What one window showed."""

    mask: Mask
    presence: float
    quality: float
    bank: Memory

    @property
    def has_target(self) -> bool:
        return self.presence > 0 and self.mask.is_valid


class Sam2Fast(TorchTracker[Target]):
    first_region = "annotated"
    takes_bfloat16 = True

    def __init__(self, device: str = "auto", **parameters: Any) -> None:
        self.settings = settings = FastSettings(**parameters)
        model, digest = load_model(settings)
        network = Network(model, settings.side)
        super().__init__(network, digest, None, device, settings.precision)
        self._outline, self._memorise, self._search = (
            self.stepper(compute, settings.side, pad_with_mean=False)
            for compute in (network.outline, network.memorise, network.search)
        )

    def start(self, image: np.ndarray, box: Region) -> Target:
        mask = box if isinstance(box, Mask) else self._first_mask(image, box)
        tight = mask.enclosing_box()
        window = window_around(tight, self.settings.context, _size(image))
        pixels = torch.from_numpy(cut_mask(mask, window, self.settings.side) >= 0.5).to(self.device, self.dtype)
        _, (bank,) = self._memorise([Window(image, [window])], memories=[(pixels[None],)])
        return Target(bank, Motion(tight), None if isinstance(box, Mask) else Margins(box, mask), box)

    def step(self, states: Sequence[Target], images: Sequence[np.ndarray]) -> list[Prediction]:
        looks = self._look(states, images, [1.0] * len(states))
        lost = [i for i, look in enumerate(looks) if not look.has_target]
        widenings = [WIDER ** (1 + states[i].motion.frames_lost % 3) for i in lost]
        for i, wide in zip(
            lost, self._look([states[i] for i in lost], [images[i] for i in lost], widenings), strict=True
        ):
            if wide.has_target and wide.quality >= WIDE_QUALITY:
                looks[i] = wide
        return list(map(self._follow, states, looks))

    def _first_mask(self, image: np.ndarray, region: Region) -> Mask:
        box, filled = region.enclosing_box(), as_mask(region, _size(image))
        window = window_around(box, OUTLINE_CONTEXT, _size(image))
        (row,), _ = self._outline([Window(image, [window])], [[*corners_in(window, box), BOX_WEIGHT]])
        found = paste_mask(without_specks(Sighting.of(row).logits, SPECK_SHARE), window).in_frame(_size(image))
        return found if found.area >= LEAST_FILL * filled.area else filled

    def _look(self, targets: Sequence[Target], images: Sequence[np.ndarray], widenings: Sequence[float]) -> list[Look]:
        settings, windows, numbers = self.settings, [], []
        for target, image, widening in zip(targets, images, widenings, strict=True):
            expected = target.motion.expected()
            window = window_around(expected, settings.context * widening, _size(image))
            replaces_newest = target.frames_remembered % settings.memory_interval > 0
            windows.append(Window(image, [window]))
            numbers.append([*corners_in(window, expected), settings.motion_weight, replaces_newest])
        rows, banks = self._search(windows, numbers, [target.bank for target in targets])
        return [
            Look(paste_mask(without_specks(logits, SPECK_SHARE), Box(*window.boxes[0])), presence, quality, bank)
            for (presence, quality, logits), window, bank in zip(map(Sighting.of, rows), windows, banks, strict=True)
        ]

    def _follow(self, target: Target, look: Look) -> Prediction:
        values = {"confidence": look.quality / (1 + math.exp(min(-look.presence, 50)))}
        if not look.has_target:
            target.motion.miss()
            is_held = target.margins and target.motion.frames_lost <= self.settings.patience
            return Prediction(target.last_answer if is_held else None, values)
        target.motion.see(look.mask.enclosing_box())
        if look.quality >= self.settings.least_quality:
            target.bank = look.bank
            target.frames_remembered += 1
        target.last_answer = target.margins.around(look.mask) if target.margins else look.mask
        return Prediction(target.last_answer, values, look.mask if target.margins else None)


def _size(image: np.ndarray) -> Size:
    return image.shape[1], image.shape[0]
