"""Notices from its peak that a target is hidden, and says where to look for it meanwhile."""

import cmath
from dataclasses import dataclass

DAMPING = 0.3
"""How far the box moves to a doubtful peak, which may be the target in a blur."""
_RETURN_MARGIN = 1.4
"""Looking around offers more chances of a false peak, so it takes a higher one to be found than to be kept."""
_SEEN_RATE, _HIDDEN_RATE = 0.1, 0.02
"""Each peak's share of the usual one. It sinks even while hidden, so that a changed look is accepted in the end."""
_GOLDEN_ANGLE = 2.4
_GLANCE_STEP, _FARTHEST_GLANCE = 0.05, 0.5


@dataclass
class Visibility:
    usual_peak: float = 0
    frames_hidden: int = 0

    @property
    def glance(self) -> tuple[float, float]:
        """The next window's offset from the box, in windows: none while it is seen, then along a spiral."""
        radius = min(self.frames_hidden * _GLANCE_STEP, _FARTHEST_GLANCE)
        offset = cmath.rect(radius, self.frames_hidden * _GOLDEN_ANGLE)
        return offset.real, offset.imag

    def observe(self, peak: float, hidden_below: float) -> None:
        usual = self.usual_peak or peak
        is_hidden = max(peak, 0) < usual * hidden_below * (_RETURN_MARGIN if self.frames_hidden else 1)
        self.frames_hidden = self.frames_hidden + 1 if is_hidden else 0
        self.usual_peak = usual + (peak - usual) * (_HIDDEN_RATE if is_hidden else _SEEN_RATE)
