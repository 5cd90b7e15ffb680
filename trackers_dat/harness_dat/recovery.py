"""Notices from its peak that a target may be lost, and judges what a wider search then finds."""

from dataclasses import dataclass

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
_FOUND_ABOVE, _LEAD = 0.3, 1.75
"""A find reaches this share of the trusted peak, and this multiple of the response anywhere else."""
_SAME_PLACE = 0.6
"""In target sizes."""


def sightings(responses: torch.Tensor, extent: torch.Tensor) -> torch.Tensor:
    """From wide windows' responses, with no shift at index 0, to a row each.

    A row is the peak's x and y in usual windows, its height, and the highest responses away from it and at the box.
    """
    cells = responses.shape[-1]
    axis = torch.fft.fftfreq(cells, 1 / WIDENING, device=responses.device)
    places, responses = sampling_grid(axis.expand(2, -1)).flatten(0, 1), responses.flatten(1)
    peak, at = responses.max(1)
    at_peak, at_box = (
        torch.linalg.vector_norm(offsets / extent[:, None], dim=-1) <= _SAME_PLACE
        for offsets in (places - places[at][:, None], places)
    )
    rival, here = (responses.masked_fill(hidden, -torch.inf).amax(1) for hidden in (at_peak, ~at_box))
    return torch.column_stack([places[at], peak, rival, here])


@dataclass
class Watch:
    """Tracking and learning go on while in doubt, since a fast or turning target also has a low peak."""

    trusted: Target
    """The target as it was last surely seen, before an occluder could be learnt."""
    trusted_peak: float = 0
    usual_peak: float = 0
    frames_in_doubt: int = 0
    next_search: int = 0

    @property
    def is_search_due(self) -> bool:
        return 0 < self.next_search <= self.frames_in_doubt

    def observe(self, target: Target, peak: float, doubt_below: float) -> None:
        """`peak` is what the filters of `target` found."""
        usual = self.usual_peak or min(peak, _FIRST_USUAL_PEAK)
        self.usual_peak = usual + (peak - usual) * _USUAL_RATE
        if self.frames_in_doubt:
            self.frames_in_doubt += 1
        elif peak > _TRUSTED_ABOVE * usual:
            self.trusted, self.trusted_peak = target, usual
        elif max(peak, 0) < doubt_below * self.trusted_peak:
            self.frames_in_doubt = self.next_search = 1

    def finds_elsewhere(self, peak: float, rival: float, here: float) -> bool:
        """Whether the trusted target is clearly at another place than the box. This may end the doubt."""
        is_elsewhere = peak > max(_FOUND_ABOVE * self.trusted_peak, _LEAD * rival, _LEAD * here)
        if is_elsewhere:
            self.usual_peak = self.trusted_peak
        if is_elsewhere or here > _TRUSTED_ABOVE * self.trusted_peak or self.frames_in_doubt > _PATIENCE:
            self.frames_in_doubt = 0
        self.next_search = self.frames_in_doubt + _FIRST_INTERVAL + self.frames_in_doubt // _SLOWING
        return is_elsewhere
