"""One video's targets: all that scoring needs to know of it."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from harness.formats.mask_text import mask_lines, parse_masks
from harness.geometry.mask_rows import BadMask
from harness.geometry.number_rows import NumberRows
from harness.geometry.regions import Regions
from harness.geometry.shapes import ABSENT


@dataclass(frozen=True, eq=False)
class Sequence:
    name: str
    truth: Regions
    """One region a frame, 0-based. Of several targets, the first's."""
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
    targets: dict[str, Regions] = field(default_factory=dict)
    """The truth of each by its id, where there are several."""
    target: str = ""
    """Its id, in one of `each_target`."""
    ignored: Regions | None = None
    """For each frame, the pixels that count for nothing."""
    channels: tuple[str, ...] = ()
    """What was recorded beside the pictures: `depth`, `infrared`."""
    text: str = ""
    """The target in words."""

    def __len__(self) -> int:
        return len(self.truth)

    @cached_property
    def has_truth(self) -> np.ndarray:
        """The frames whose truth is present and valid."""
        return self.truth.is_valid & (self.values.get("absent", 0) == 0)

    @property
    def entry(self) -> int:
        """The frame that one pass starts from: the first, or the one after those marked `before_entry`."""
        return int(np.count_nonzero(self.values.get("before_entry", 0)))

    @property
    def title(self) -> str:
        return f"Target {self.target} of {self.name}" if self.target else self.name

    @property
    def each_target(self) -> list["Sequence"]:
        """A sequence for each target, which has that one alone."""
        return self._split or [self]  # kept in itself, it would hold its masks until the collector came by

    @cached_property
    def _split(self) -> list["Sequence"]:
        return [replace(self, truth=truth, targets={}, target=name) for name, truth in self.targets.items()]

    @property
    def has_masks(self) -> bool:
        return any(regions.has_masks for regions in self._all_regions)

    @property
    def _all_regions(self) -> list[Regions]:
        return [*(self.targets.values() or [self.truth]), *filter(None, [self.ignored])]

    def with_regions(self, change: Callable[[Regions], Regions]) -> "Sequence":
        targets = {name: change(truth) for name, truth in self.targets.items()}
        truth = next(iter(targets.values())) if targets else change(self.truth)
        return replace(self, truth=truth, targets=targets, ignored=self.ignored and change(self.ignored))

    def without_pixels(self) -> "Sequence":
        """For keeping once its masks have been measured."""
        light = self.with_regions(Regions.without_pixels)
        vars(light)["truth_digest"] = self.truth_digest
        return light

    def shortened(self, max_frames: int | None) -> "Sequence":
        if max_frames is None or max_frames >= len(self):
            return self
        return replace(
            self.with_regions(lambda regions: regions[:max_frames]),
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
            and (list(self.targets), self.ignored is None) == (list(other.targets), other.ignored is None)
            and not any(map(np.any, map(Sequence.changed_frames, self.each_target, other.each_target)))
            and (self.ignored is None or other.ignored is None or bool(self.ignored.matches(other.ignored).all()))
        )

    def to_json(self) -> str:
        arrays = {
            "truth": None if self.targets else _stored(self.truth),
            "tags": {name: flags.astype(int).tolist() for name, flags in self.tags.items()},
            "values": {name: numbers.astype(float).tolist() for name, numbers in self.values.items()},
        }
        plain = {key: getattr(self, key) for key in ("name", "size", "attributes", "fps", "first_frame")}
        rare = {"channels": self.channels, "text": self.text, "ignored": self.ignored and _stored(self.ignored)}
        rare["targets"] = [(name, _stored(truth)) for name, truth in self.targets.items()]
        plain |= {key: value for key, value in rare.items() if value}
        return json.dumps(plain | arrays, sort_keys=True, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> "Sequence":
        stored: dict[str, Any] = json.loads(text)
        stored["targets"] = targets = {name: _restored(truth) for name, truth in stored.get("targets", ())}
        stored["truth"] = next(iter(targets.values())) if targets else _restored(stored["truth"])
        stored["ignored"] = _restored(stored["ignored"]) if "ignored" in stored else None
        stored["channels"] = tuple(stored.get("channels", ()))
        stored["size"] = tuple(stored["size"]) if stored["size"] else None
        stored["attributes"] = tuple(stored["attributes"])
        stored["tags"] = {name: np.array(flags, dtype=bool) for name, flags in stored["tags"].items()}
        stored["values"] = {name: np.array(numbers) for name, numbers in stored["values"].items()}
        return cls(**stored)

    @cached_property
    def truth_digest(self) -> str:
        """Equal for sequences with the same name and ground truth."""
        regions = b"".join(regions.to_bytes() for regions in self._all_regions)
        return hashlib.sha256(self.name.encode() + regions + self.has_truth.tobytes()).hexdigest()


def _stored(regions: Regions) -> list[Any]:
    """Numbers for each row, or a mask's line of text."""
    lines = iter(mask_lines(regions.masks[regions.is_mask]))
    return [next(lines) if is_mask else row for row, is_mask in zip(regions.rows(), regions.is_mask, strict=True)]


def _restored(rows: list[Any]) -> Regions:
    if not (lines := [row for row in rows if type(row) is str]):
        return Regions(NumberRows.of(rows))
    is_mask = np.array([type(row) is str for row in rows])
    try:
        masks = parse_masks(lines)
    except BadMask as error:
        raise ValueError(f"row {np.flatnonzero(is_mask)[error.row] + 1}: {error}") from None
    return Regions.of(ABSENT if type(row) is str else row for row in rows).with_masks(masks, is_mask)


def _same_arrays(one: dict[str, np.ndarray], other: dict[str, np.ndarray]) -> bool:
    return one.keys() == other.keys() and all(np.array_equal(one[key], other[key], equal_nan=True) for key in one)
