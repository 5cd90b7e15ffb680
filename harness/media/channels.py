"""What was recorded beside the colour pictures."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.media.frames import Frames, ImageFiles, Marks

CHANNELS = ("depth", "infrared")
"""In the order in which TraX sends them."""


class DepthFiles(ImageFiles):
    """Its frames are H x W, in the files' own numbers."""

    def read(self, index: int) -> np.ndarray:
        return self._of_usual_size(np.ascontiguousarray(self._pixels(index)[..., 0]), index)

    def plain_path(self, index: int, scratch: Path) -> Path:
        return self.path(index)

    def decoding(self) -> str:
        return "as stored"


@dataclass(frozen=True)
class WithChannels(Frames):
    pictures: Frames
    others: Mapping[str, Frames]

    @property
    def channels(self) -> Mapping[str, Frames]:
        return self.others

    def __len__(self) -> int:
        return len(self.pictures)

    def read(self, index: int) -> np.ndarray:
        return self.pictures.read(index)

    def read_marking(self, index: int, marks: Marks) -> np.ndarray:
        return self.pictures.read_marking(index, marks)

    def path(self, index: int) -> Path | None:
        return self.pictures.path(index)

    def plain_path(self, index: int, scratch: Path) -> Path | None:
        return self.pictures.plain_path(index, scratch)

    def files(self, indices: Iterable[int]) -> list[str]:
        indices = list(indices)
        return [file for frames in (self.pictures, *self.others.values()) for file in frames.files(indices)]

    def decoding(self) -> str:
        return ", ".join(frames.decoding() for frames in (self.pictures, *self.others.values()))
