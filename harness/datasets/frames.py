"""Where a sequence's pictures come from."""

import os
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.errors import HarnessError

_NUMBERED_IMAGE = re.compile(r"(?!\.).*?(\d+)\.(jpe?g|png|bmp)", re.IGNORECASE)


class Frames(ABC):
    """Picklable, and safe to read from several threads."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read(self, index: int) -> np.ndarray:
        """A new H x W x 3 uint8 RGB array."""

    def describe(self, index: int) -> str:
        """How a message names this frame."""
        return f"frame {index + 1}"

    def size(self) -> tuple[int, int]:
        height, width = self.read(0).shape[:2]
        return width, height


@dataclass(frozen=True)
class ImageFiles(Frames):
    folder: Path
    names: list[str]

    @classmethod
    def in_folder(cls, folder: Path, numbers: range | None = None) -> "ImageFiles":
        """The numbered images of a folder in order: those with these numbers, else all of them."""
        matches = map(_NUMBERED_IMAGE.fullmatch, os.listdir(folder) if folder.is_dir() else [])  # noqa: PTH208
        by_number = {int(match[1]): match[0] for match in matches if match}
        if not by_number:
            raise HarnessError(f"{folder} has no frames.")
        wanted = numbers or range(min(by_number), max(by_number) + 1)
        missing = [number for number in wanted if number not in by_number]
        if missing:
            found = len(wanted) - len(missing)
            raise HarnessError(f"{folder} has {found} of {len(wanted)} frames: number {missing[0]} is missing.")
        return cls(folder, [by_number[number] for number in wanted])

    def __len__(self) -> int:
        return len(self.names)

    def read(self, index: int) -> np.ndarray:
        return read_image(self.folder / self.names[index])

    def describe(self, index: int) -> str:
        return str(self.folder / self.names[index])


def read_image(path: Path) -> np.ndarray:
    import cv2

    # Annotations refer to the pixels as stored, so an EXIF rotation is not applied.
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
    encoded = np.fromfile(path, np.uint8)
    image = cv2.imdecode(encoded, flags) if encoded.size else None
    if image is None:
        raise HarnessError(f"{path} is not a whole image.")
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB, dst=image)
