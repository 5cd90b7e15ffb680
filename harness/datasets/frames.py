"""Where a sequence's pictures come from."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from harness.datasets.images import image_size, read_image
from harness.errors import HarnessError

_NUMBERED_IMAGE = re.compile(r"(?!\.).*?(\d+)\D*\.(jpe?g|png|bmp|tiff?|webp|p[gp]m)", re.IGNORECASE)
_USUAL_SUBFOLDERS = ("img", "color", "images", "frames", "imgs")


class Frames(ABC):
    """Picklable, and safe to read from several threads."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read(self, index: int) -> np.ndarray:
        """A new H x W x 3 uint8 RGB array. A frame that is damaged or of another size is a `HarnessError`."""

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.read, range(len(self)))

    @property
    def fps(self) -> float | None:
        """The frame rate, if the files say."""
        return None

    def path(self, index: int) -> Path | None:
        """The frame's own file, if it has one."""
        return None

    def describe(self, index: int) -> str:
        """How a message names this frame."""
        return str(self.path(index) or f"frame {index + 1}")

    def size(self) -> tuple[int, int]:
        height, width = self.read(0).shape[:2]
        return width, height

    def _of_usual_size(self, image: np.ndarray, index: int) -> np.ndarray:
        (height, width), usual = image.shape[:2], self.size()
        if (width, height) != usual:
            raise HarnessError(
                f"{self.describe(index)} is {width} x {height}, but {self.describe(0)} is {usual[0]} x {usual[1]}."
            )
        return image


@dataclass(frozen=True)
class ImageFiles(Frames):
    folder: Path
    names: list[str]

    @classmethod
    def in_folder(cls, folder: Path, numbers: range | None = None) -> "ImageFiles":
        """The numbered images of a folder in order: those with these numbers, else all, which may have no gap."""
        by_number = numbered_images(folder)
        if not by_number:
            raise HarnessError(f"{folder} has no frames.")
        wanted = numbers or _evenly_spaced(sorted(by_number))
        missing = next((number for number in wanted if number not in by_number), None)
        if missing is not None:
            found, total = sum(number in wanted for number in by_number), (wanted[-1] - wanted[0]) // wanted.step + 1
            raise HarnessError(f"{folder} has {found} of {total} frames: number {missing} is missing.")
        return cls(folder, [by_number[number] for number in wanted])

    def __len__(self) -> int:
        return len(self.names)

    def read(self, index: int) -> np.ndarray:
        return self._of_usual_size(read_image(self.path(index)), index)

    def path(self, index: int) -> Path:
        return self.folder / self.names[index]

    def size(self) -> tuple[int, int]:
        return self._size

    @cached_property
    def _size(self) -> tuple[int, int]:
        return image_size(self.path(0))


def numbered_images(folder: Path) -> dict[int, str]:
    """File names by the last number in them."""
    by_number: dict[int, str] = {}
    for match in _image_names(folder):
        if (other := by_number.setdefault(int(match[1]), match[0])) != match[0]:
            raise HarnessError(f"{folder} has two frames numbered {int(match[1])}: {other} and {match[0]}.")
    return by_number


def image_folder(folder: Path) -> Path | None:
    """Where a sequence's folder keeps its frames, if it has any."""
    candidates = [*(folder / name for name in _USUAL_SUBFOLDERS), folder]
    return next((candidate for candidate in candidates if any(_image_names(candidate))), None)


def _image_names(folder: Path) -> Iterator[re.Match[str]]:
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 (thousands of Paths are slow)
    return filter(None, map(_NUMBERED_IMAGE.fullmatch, names))


def _evenly_spaced(numbers: list[int]) -> range:
    """Every number from the first to the last, or every n-th where that is just what there is."""
    step = numbers[1] - numbers[0] if len(numbers) > 2 else 1
    is_even = numbers == [numbers[0] + step * place for place in range(len(numbers))]
    return range(numbers[0], numbers[-1] + 1, step if is_even else 1)
