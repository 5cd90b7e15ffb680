"""One target in one video: all that scoring needs to know of it."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from harness.geometry.regions import Regions


@dataclass(frozen=True, eq=False)
class Sequence:
    name: str
    truth: Regions
    """One region a frame, 0-based."""
    size: tuple[int, int] | None = None
    """Width and height of the frames."""
    attributes: tuple[str, ...] = ()
    """What makes the whole sequence hard."""
    tags: dict[str, np.ndarray] = field(default_factory=dict)
    """What makes single frames hard: a boolean for each frame."""
    values: dict[str, np.ndarray] = field(default_factory=dict)
    """Other numbers for each frame. A nonzero `absent` marks truth that is not to be used.
    One-pass scores take an `unmeasured` frame as absent too, and a `missed` one as a miss throughout."""
    fps: float = 30.0
    first_frame: int = 1
    """The number in the first image's file name."""

    def __len__(self) -> int:
        return len(self.truth)

    @cached_property
    def has_truth(self) -> np.ndarray:
        """The frames whose truth is present and valid."""
        return self.truth.is_valid & (self.values.get("absent", 0) == 0)

    def shortened(self, max_frames: int | None) -> "Sequence":
        if max_frames is None or max_frames >= len(self):
            return self
        return replace(
            self,
            truth=self.truth[:max_frames],
            tags={name: flags[:max_frames] for name, flags in self.tags.items()},
            values={name: numbers[:max_frames] for name, numbers in self.values.items()},
        )

    def changed_frames(self, other: "Sequence") -> np.ndarray:
        """Where the ground truth differs from that of a sequence of the same length."""
        return (self.has_truth != other.has_truth) | (self.has_truth & ~self.truth.matches(other.truth))

    def has_same_values(self, other: "Sequence") -> bool:
        return _same_arrays(self.values, other.values)

    def same_as(self, other: "Sequence") -> bool:
        return (
            (len(self), self.size, self.attributes) == (len(other), other.size or self.size, other.attributes)
            and _same_arrays(self.tags, other.tags)
            and self.has_same_values(other)
            and not self.changed_frames(other).any()
        )

    def to_json(self) -> str:
        arrays = {
            "truth": self.truth.rows(),
            "tags": {name: flags.astype(int).tolist() for name, flags in self.tags.items()},
            "values": {name: numbers.astype(float).tolist() for name, numbers in self.values.items()},
        }
        plain = {key: getattr(self, key) for key in ("name", "size", "attributes", "fps", "first_frame")}
        return json.dumps(plain | arrays, sort_keys=True, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> "Sequence":
        stored: dict[str, Any] = json.loads(text)
        stored["truth"] = Regions.of(stored["truth"])
        stored["size"] = tuple(stored["size"]) if stored["size"] else None
        stored["attributes"] = tuple(stored["attributes"])
        stored["tags"] = {name: np.array(flags, dtype=bool) for name, flags in stored["tags"].items()}
        stored["values"] = {name: np.array(numbers) for name, numbers in stored["values"].items()}
        return cls(**stored)

    @cached_property
    def truth_digest(self) -> str:
        """Equal for sequences with the same name and ground truth."""
        numbers = np.nan_to_num(self.truth.numbers[:, : self.truth.counts.max()])
        return hashlib.sha256(self.name.encode() + numbers.tobytes() + self.has_truth.tobytes()).hexdigest()


def _same_arrays(one: dict[str, np.ndarray], other: dict[str, np.ndarray]) -> bool:
    return one.keys() == other.keys() and all(np.array_equal(one[key], other[key], equal_nan=True) for key in one)
