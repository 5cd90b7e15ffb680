"""Notices from its peak that a target may be lost, and judges what a wider search then finds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from harness.torchkit.crops import sampling_grid
from harness_dat.target import Target

WIDENING = 2
"""The wide window's sides, in the usual window's."""

_TRUSTED_ABOVE = 0.8
"""The share of the usual peak at which a target is surely seen."""
_USUAL_RATE = 0.1
_FIRST_USUAL_PEAK = 0.3
"""At most: the first frames match the first one better than any later frame will."""
_PATIENCE = 45
"""Frames after which a doubtful target is taken to have changed its look."""
_FIRST_INTERVAL, _SLOWING = 2, 15
"""Frames between wide searches, which cost four usual ones: one more for every `_SLOWING` in doubt."""
_FOUND_ABOVE, _LEAD = 0.7, 3
"""A find reaches this share of the trusted peak, and this multiple of the response anywhere else.

Strict, since a wrong jump loses a target that waiting would have kept.
"""
_LOOKALIKE_ABOVE = 0.3
"""The share of the trusted peak at which another object is worth following."""
_HIDDEN_BELOW = 0.25
"""The share of the trusted peak below which the window shows no size."""
_SAME_PLACE, _SAME_OBJECT = 0.6, 1.0
"""Distances in target sizes."""

Point = tuple[float, float]


def sightings(responses: torch.Tensor, extent: torch.Tensor, ignored: torch.Tensor) -> torch.Tensor:
    """From wide windows' responses, with no shift at index 0, to a row each. Places are in usual windows.

    A row is two places: where the `ignored` object has moved to, and the highest other one. Then three heights: of
    that other place, of the highest that is at neither, and at the box.
    """
    axis = torch.fft.fftfreq(responses.shape[-1], 1 / WIDENING, device=responses.device)
    places, responses = sampling_grid(axis.expand(2, -1)).flatten(0, 1), responses.flatten(1)

    def near(place: torch.Tensor, radius: float = _SAME_PLACE) -> torch.Tensor:
        return torch.linalg.vector_norm((places - place[:, None]) / extent[:, None], dim=-1) <= radius

    def highest(among: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        height, at = responses.masked_fill(~among, -torch.inf).max(1)
        return places[at], height

    followed, its_height = highest(near(ignored))
    followed = torch.where(its_height.isfinite()[:, None], followed, ignored)
    free = ~near(followed, _SAME_OBJECT)
    found, peak = highest(free)
    (_, rival), (_, here) = highest(free & ~near(found)), highest(free & near(torch.zeros_like(found)))
    return torch.column_stack([followed, found, peak, rival, here])


class Sighting(NamedTuple):
    """A row of `sightings`, with places in the frame and heights as confidences."""

    ignored: Point
    found: Point
    peak: float
    rival: float
    here: float


Look = Callable[[Target, np.ndarray, Point | None], Sighting]
"""Searches widely around a target's box, with its filters, ignoring the object at a place."""


@dataclass
class Watch:
    """Tracking and learning go on while in doubt, since a fast or turning target also has a low peak."""

    trusted: Target
    """The target as it was last surely seen, before an occluder could be learnt."""
    trusted_image: np.ndarray | None = None
    trusted_peak: float = 0
    usual_peak: float = 0
    lookalike: Point | None = None
    frames_in_doubt: int = 0
    next_search: int = 0

    def is_hidden(self, peak: float) -> bool:
        return max(peak, 0) < _HIDDEN_BELOW * self.trusted_peak

    def observe(self, target: Target, image: np.ndarray, peak: float, doubt_below: float) -> None:
        """`target` was found in `image` with this peak, and has not yet learnt from it."""
        usual = self.usual_peak or min(peak, _FIRST_USUAL_PEAK)
        self.usual_peak = usual + (peak - usual) * _USUAL_RATE
        if self.frames_in_doubt:
            self.frames_in_doubt += 1
        elif peak > _TRUSTED_ABOVE * usual:
            # A copy, since a caller may decode the next frame into the same array.
            self.trusted, self.trusted_image, self.trusted_peak = target, image.copy(), usual
        elif max(peak, 0) < doubt_below * self.trusted_peak:
            self.frames_in_doubt = self.next_search = 1

    def recover(self, target: Target, image: np.ndarray, look: Look) -> Target:
        """The trusted target, if a wide search is due and clearly finds it elsewhere. Else the one given."""
        if not 0 < self.next_search <= self.frames_in_doubt:
            return target
        if self.trusted_image is not None:
            # What resembled the target while that was seen is something else.
            other = look(self.trusted, self.trusted_image, self.trusted.box.centre)
            # The camera may have moved since, so its place is taken from the box.
            (x, y), (then_x, then_y), (other_x, other_y) = target.box.centre, self.trusted.box.centre, other.found
            is_alike = other.peak > _LOOKALIKE_ABOVE * self.trusted_peak
            self.lookalike = (x + other_x - then_x, y + other_y - then_y) if is_alike else None
            self.trusted_image = None
        seen = look(self.trusted.at(*target.box.centre), image, self.lookalike)
        self.lookalike = seen.ignored if self.lookalike else None
        self.next_search = self.frames_in_doubt + _FIRST_INTERVAL + self.frames_in_doubt // _SLOWING
        if seen.peak > max(_FOUND_ABOVE * self.trusted_peak, _LEAD * seen.rival, _LEAD * seen.here):
            self.frames_in_doubt, self.usual_peak = 0, self.trusted_peak
            return self.trusted.at(*seen.found)
        if seen.here > _TRUSTED_ABOVE * self.trusted_peak or self.frames_in_doubt > _PATIENCE:
            self.frames_in_doubt = 0
        return target
