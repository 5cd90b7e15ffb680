"""The tracker: segment a window around where the target is expected, and look more widely when it is not there."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch

from harness import Box, Mask, Prediction
from harness.geometry.exact import Size
from harness.geometry.shapes import Region
from harness.torchkit.crops import Window
from harness.torchkit.stepper import Memory
from harness.torchkit.tracker import TorchTracker
from harness_sam2.checkpoint import load_model
from harness_sam2.fast.answers import BoxFitter, part_in_frame
from harness_sam2.fast.motion import Motion
from harness_sam2.fast.network import Network, Sighting
from harness_sam2.fast.search import Search
from harness_sam2.fast.windows import (
    context_for,
    corners_in,
    cut_mask,
    paste_mask,
    pixels_of,
    window_around,
    without_specks,
)
from harness_sam2.settings import FastSettings

OUTLINE_CONTEXT = 2.5
BOX_WEIGHT = 2.0
"""What filling the first box adds to a mask's rating."""
LEAST_FILL = 0.25
"""A first mask that covers less of its box is of something else, and the whole box is taken."""
SURE_QUALITY = 0.6
"""From here on a mask is believed wherever it lies."""
LEAST_AGREEMENT = 0.2
"""The overlap with the expected box that a poorer one needs."""
DOUBTFUL_QUALITY = 0.4
"""Below this a second look is taken."""
MOST_GROWTH = 1.5
"""A mask whose box suddenly has more area than this has probably spilled onto a neighbour."""


@dataclass
class Target:
    bank: Memory
    motion: Motion
    fitter: BoxFitter | None
    """None if it was started from a mask, and so is answered with masks."""
    held: Box | None
    """What is answered for a while if it is lost."""
    search: Search = field(default_factory=Search)
    frames_remembered: int = 0


class Look(NamedTuple):
    """What one window showed."""

    mask: Mask
    box: Box
    presence: float
    quality: float
    agreement: float
    bank: Memory

    @property
    def has_something(self) -> bool:
        return self.presence > 0 and self.mask.is_valid

    @property
    def is_believed(self) -> bool:
        return self.has_something and (self.quality >= SURE_QUALITY or self.agreement >= LEAST_AGREEMENT)

    @property
    def is_doubtful(self) -> bool:
        return not self.is_believed or self.quality < DOUBTFUL_QUALITY


class Sam2Fast(TorchTracker[Target]):
    first_region = "annotated"
    takes_bfloat16 = True
    tried_on_gpu = False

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
        filled = pixels_of(box, _size(image))
        mask = filled if isinstance(box, Mask) else self._first_mask(image, box.enclosing_box(), filled)
        given, tight = box.enclosing_box(), mask.enclosing_box()
        window = window_around(*self._surroundings(tight, image))
        pixels = torch.from_numpy(cut_mask(mask, window, self.settings.side) >= 0.5).to(self.device, self.dtype)
        _, (bank,) = self._memorise([Window(image, [window])], memories=[(pixels[None],)])
        if isinstance(box, Mask):
            return Target(bank, Motion(tight), None, None)
        return Target(bank, Motion(tight), BoxFitter(part_in_frame(given, _size(image)), tight), given)

    def step(self, states: Sequence[Target], images: Sequence[np.ndarray]) -> list[Prediction]:
        places = [
            self._surroundings(target.motion.expected(), image) for target, image in zip(states, images, strict=True)
        ]
        near = [window_around(*place) for place in places]
        looks = self._look(states, images, near)
        doubtful = (i for i, look in enumerate(looks) if look.is_doubtful)
        far = {i: window for i in doubtful if (window := states[i].search.next_window(*places[i])) != near[i]}
        second_looks = self._look([states[i] for i in far], [images[i] for i in far], list(far.values()))
        for i, look in zip(far, second_looks, strict=True):
            looks[i] = max(looks[i], look, key=self._rating)
            if look.has_something:
                states[i].search.note(look.box)
        return list(map(self._follow, states, looks, map(_size, images)))

    def _surroundings(self, box: Box, image: np.ndarray) -> tuple[Box, float, Size]:
        return box, context_for(box, self.settings.context, _size(image)), _size(image)

    def _first_mask(self, image: np.ndarray, box: Box, filled: Mask) -> Mask:
        window = window_around(box, OUTLINE_CONTEXT, _size(image))
        (row,), _ = self._outline([Window(image, [window])], [[*corners_in(window, box), BOX_WEIGHT]])
        found = paste_mask(without_specks(Sighting.of(row).logits), window).in_frame(_size(image))
        found = Mask.of(np.asarray(found) & np.asarray(filled))
        return found if found.area >= LEAST_FILL * filled.area else filled

    def _look(self, targets: Sequence[Target], images: Sequence[np.ndarray], windows: Sequence[Box]) -> list[Look]:
        weight, interval = self.settings.motion_weight, self.settings.memory_interval
        numbers = [
            [*corners_in(window, target.motion.expected()), weight, target.frames_remembered % interval > 0]
            for target, window in zip(targets, windows, strict=True)
        ]
        crops = [Window(image, [window]) for image, window in zip(images, windows, strict=True)]
        rows, banks = self._search(crops, numbers, [target.bank for target in targets])
        looks = []
        for target, window, row, bank in zip(targets, windows, rows, banks, strict=True):
            presence, quality, logits = Sighting.of(row)
            mask = paste_mask(without_specks(logits), window)
            box = mask.enclosing_box()
            looks.append(Look(mask, box, presence, quality, target.motion.agreement(box), bank))
        return looks

    def _rating(self, look: Look) -> tuple[bool, float]:
        return look.is_believed, look.quality + self.settings.motion_weight * look.agreement

    def _follow(self, target: Target, look: Look, frame: Size) -> Prediction:
        if not look.is_believed:
            target.motion.miss()
            is_hidden = target.motion.frames_lost <= self.settings.patience and not target.motion.has_left(frame)
            return Prediction(target.held if is_hidden else None, {"confidence": 0.0})
        has_spilled = look.box.w * look.box.h > MOST_GROWTH * target.motion.box.w * target.motion.box.h
        if look.quality >= self.settings.least_quality and not has_spilled:
            target.bank = look.bank
            target.frames_remembered += 1
        target.motion.see(look.box, look.quality)
        target.search = Search()
        values = {"confidence": look.quality / (1 + math.exp(-look.presence))}
        if not target.fitter:
            return Prediction(look.mask, values)
        target.held = target.fitter.around(look.box)
        return Prediction(target.held, values, look.mask)


def _size(image: np.ndarray) -> Size:
    return image.shape[1], image.shape[0]
