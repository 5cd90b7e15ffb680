"""Where the target is expected next."""

from dataclasses import dataclass

import numpy as np

from harness import Box

VELOCITY_RATE, SIZE_RATE = 0.5, 0.2
"""How far each moves towards what a fully trusted mask shows."""
MOMENTUM = 0.7
"""The share of its velocity that the target is expected to keep."""


@dataclass
class Motion:
    box: Box
    """The last centre, with a size that follows the masks' slowly."""
    velocity: tuple[float, float] = (0.0, 0.0)
    frames_lost: int = 0

    def expected(self) -> Box:
        x, y = np.add(self.box.centre, np.multiply(self.velocity, MOMENTUM)).tolist()
        return Box.around(x, y, self.box.w, self.box.h)

    def see(self, seen: Box, trust: float) -> None:
        # After a loss the shift is of many frames, and says nothing of the velocity.
        shift = np.subtract(seen.centre, self.box.centre) * (not self.frames_lost)
        self.velocity = tuple((self.velocity + VELOCITY_RATE * trust * (shift - self.velocity)).tolist())
        w, h = (old * (new / old) ** (SIZE_RATE * trust) for old, new in zip(self.box[2:], seen[2:], strict=True))
        self.box, self.frames_lost = Box.around(*seen.centre, w, h), 0

    def agreement(self, seen: Box) -> float:
        """Its overlap with the expected box."""
        boxes = np.array([seen, self.expected()])
        shared = ((boxes[:, :2] + boxes[:, 2:]).min(axis=0) - boxes[:, :2].max(axis=0)).clip(0).prod()
        return float(shared / (boxes[:, 2:].prod(axis=1).sum() - shared))

    def has_left(self, frame: tuple[int, int]) -> bool:
        """Whether its last velocity has carried it out of the frame since it was lost."""
        centre = self.box.centre + np.multiply(self.velocity, self.frames_lost)
        return bool(((centre < 0) | (centre > frame)).any())

    def miss(self) -> None:
        self.frames_lost += 1
