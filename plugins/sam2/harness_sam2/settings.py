"""The trackers' parameters. This module imports no torch, so that listing them is quick."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from harness import Range, UsageError


@dataclass(frozen=True)
class ModelChoice:
    model: Annotated[Literal["tiny", "small", "base-plus", "large"], "Which SAM 2.1 to download"] = "tiny"
    weights: Annotated[Path | None, "A folder with config.json and model.safetensors, in place of a download"] = None

    def __post_init__(self) -> None:
        if self.weights and self.model != ModelChoice.model:
            raise UsageError("Give model or weights, not both: the folder says which model it holds.")


@dataclass(frozen=True)
class Settings(ModelChoice):
    precision: Literal["auto", "float32", "bfloat16"] = "auto"


@dataclass(frozen=True)
class FastSettings(ModelChoice):
    side: Annotated[int, "The pixels along each side of the network's input (a multiple of 32)"] = 256
    context: Annotated[float, Range(2.5, 6), "The window's side, in sizes of a small target"] = 4.0
    motion_weight: Annotated[float, Range(0, 1), "What agreeing with the target's motion adds to a mask's rating"] = 0.6
    least_quality: Annotated[float, Range(0, 0.9), "Masks that the network rates lower stay out of memory"] = 0.5
    memory_interval: Annotated[int, "The frames between those that memory keeps, beside the newest"] = 5
    patience: Annotated[int, "For so many frames, a hidden target's last box is answered in place of absent"] = 20
    precision: Literal["auto", "float32", "float16", "bfloat16"] = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.side not in range(64, 513, 32):
            raise UsageError("side must be a multiple of 32 from 64 to 512.")
        if not 1.5 <= self.context <= 16:
            raise UsageError("context must be from 1.5 to 16.")
        for name in ("motion_weight", "least_quality"):
            if not 0 <= getattr(self, name) <= 1:
                raise UsageError(f"{name} must be from 0 to 1.")
        if self.memory_interval < 1:
            raise UsageError("memory_interval must be 1 or more.")
        if self.patience < 0:
            raise UsageError("patience must be 0 or more.")
