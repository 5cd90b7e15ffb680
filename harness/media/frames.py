"""Where a sequence's pictures come from."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from harness.errors import HarnessError
from harness.formats.frame_names import image_names, ordered_images
from harness.media.images import read_header, read_pixels
from harness.media.levels import FULL_RANGE, Levels, sampled_frames, to_bytes, used_levels

_USUAL_SUBFOLDERS = ("img", "color", "images", "frames", "imgs", "img1", "obj_train_data")
Marks = dict[str, bytes]
"""The stamp and the hash of each file, as it was read."""


class Frames(ABC):
    """Picklable, and safe to read from several threads."""

    may_change_size = False

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read(self, index: int) -> np.ndarray:
        """A new H x W x 3 uint8 RGB array. A frame that is damaged or of another size is a `HarnessError`."""

    def read_marking(self, index: int, marks: Marks) -> np.ndarray:
        """`read`, which may spare hashing the file a second reading."""
        return self.read(index)

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.read, range(len(self)))

    @property
    def channels(self) -> Mapping[str, "Frames"]:
        """Those that a tracker has asked for beside these."""
        return {}

    @property
    def fps(self) -> float | None:
        """The frame rate, if the files say."""
        return None

    def path(self, index: int) -> Path | None:
        """The frame's own file, if it has one."""
        return None

    def files(self, indices: Iterable[int]) -> list[str]:
        """Those that hold these frames. None for frames that are generated, or that lie in an archive."""
        return [str(path) for path in map(self.path, indices) if path]

    def plain_path(self, index: int, scratch: Path) -> Path | None:
        """For a tracker that opens the file itself: `path`, or a copy in `scratch` if it might see another picture."""
        return self.path(index)

    def decoding(self) -> str:
        """All that decides the pictures, beside the bytes of their files."""
        return ""

    def describe(self, index: int) -> str:
        """How a message names this frame."""
        return str(self.path(index) or f"frame {index + 1}")

    def size(self) -> tuple[int, int]:
        height, width = self.read(0).shape[:2]
        return width, height

    def _of_usual_size(self, image: np.ndarray, index: int) -> np.ndarray:
        (height, width), usual = image.shape[:2], self.size()
        if (width, height) != usual and not self.may_change_size:
            raise HarnessError(
                f"{self.describe(index)} is {width} x {height}, but {self.describe(0)} is {usual[0]} x {usual[1]}."
            )
        return image


@dataclass(frozen=True)
class ImageFiles(Frames):
    folder: Path
    names: list[str]
    upright: bool | None = None
    """Whether EXIF's orientation is applied. None is the benchmarks' way: it is never looked at."""
    levels: Levels | None = None
    """For images of more than 8 bits. None takes the band that they use."""
    may_change_size: bool = False

    @classmethod
    def in_folder(cls, folder: Path, numbers: range | None = None) -> "ImageFiles":
        """The numbered images of a folder in order: those with these numbers, else all, which may have no gap."""
        return cls(folder, ordered_images(folder, numbers))

    def __len__(self) -> int:
        return len(self.names)

    def read(self, index: int) -> np.ndarray:
        return self._read(index, None)

    def read_marking(self, index: int, marks: Marks) -> np.ndarray:
        return self._read(index, marks) if type(self) is ImageFiles else self.read(index)  # a subclass's own way

    def _read(self, index: int, marks: Marks | None) -> np.ndarray:
        image = self._pixels(index, marks)
        return self._of_usual_size(image if image.dtype == np.uint8 else to_bytes(image, self._levels), index)

    def path(self, index: int) -> Path:
        return self.folder / self.names[index]

    def files(self, indices: Iterable[int]) -> list[str]:
        return [self._prefix + self.names[index] for index in indices]

    def plain_path(self, index: int, scratch: Path) -> Path:
        import cv2

        path = self.path(index)
        # Some readers apply an orientation and some do not. A benchmark's files go out as its kit hands them out.
        is_stretched = self._is_deep and self._levels != FULL_RANGE
        if not (is_stretched or (self.upright is not None and read_header(path).orientation)):
            return path
        copy = scratch / f"{path.stem}.png"
        copy.write_bytes(cv2.imencode(".png", self.read(index)[..., ::-1])[1].tobytes())
        return copy

    def decoding(self) -> str:
        return ("upright" if self.upright else "as stored") + (f", levels {self._levels}" if self._is_deep else "")

    def size(self) -> tuple[int, int]:
        return self._size

    @cached_property
    def _prefix(self) -> str:
        return os.fspath(self.folder) + os.sep  # joining Paths takes a twentieth as long as decoding

    @cached_property
    def _size(self) -> tuple[int, int]:
        return read_header(self.path(0)).size(bool(self.upright))

    def _pixels(self, index: int, marks: Marks | None = None) -> np.ndarray:
        return read_pixels(self._prefix + self.names[index], bool(self.upright), marks)

    @cached_property
    def _is_deep(self) -> bool:
        return not self.names[0].lower().endswith((".jpg", ".jpeg")) and self._pixels(0).dtype != np.uint8

    @cached_property
    def _levels(self) -> Levels:
        return self.levels or used_levels(self._deep_samples())

    def _deep_samples(self) -> Iterator[np.ndarray]:
        for index in sampled_frames(len(self)):
            with suppress(HarnessError):  # a damaged frame is named when its turn comes
                if (image := self._pixels(index)).dtype != np.uint8:
                    yield image


def image_folder(folder: Path) -> Path | None:
    """Where a sequence's folder keeps its frames, if it has any."""
    candidates = [*(folder / name for name in _USUAL_SUBFOLDERS), folder]
    return next((candidate for candidate in candidates if any(image_names(candidate))), None)
