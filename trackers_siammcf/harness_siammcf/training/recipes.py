"""How long to train, and how."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    steps: int
    first_rate: float
    last_rate: float
    pairs: int = 8
    """In each step."""
    start_steps: int = 32
    """How many batches the heads' starting point is fitted to. Half as many validate."""
    start_from_projection: bool = True
    weight_decay: float = 5e-4
    video_share: float = 0.1
    """Of the pairs, where there are both videos and stills."""
    resize: float = 0.05
    # A still has no second frame, so these three make one up.
    still_warp: float = 1.5
    """How strongly it is turned and stretched."""
    still_paste: float = 0.7
    """How often its target is put on another still."""
    still_blur: float = 0.3
    """How often each crop is blurred."""
    levels: tuple[int, ...] = (1, 2, 3, 4)
    feature_crop: bool = True
    residual: bool = True
    seed: int = 0

    def rate(self, step: int) -> float:
        """Decays exponentially (section 4.2)."""
        return self.first_rate * (self.last_rate / self.first_rate) ** (step / max(self.steps - 1, 1))


RECIPES = {
    "paper": Recipe(50_000, 1e-3, 1e-6, start_from_projection=False),
    "short": Recipe(900, 1e-2, 3e-4),
    "shipped": Recipe(1500, 1e-2, 3e-4, pairs=16),
}
