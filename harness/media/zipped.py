"""Frames that are still in their zip file."""

import os
import re
import zipfile
import zlib
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from harness.errors import HarnessError
from harness.media.frames import Frames
from harness.media.images import decode_image

MAX_IMAGE_BYTES = 256 << 20
_NUMBERED_JPEG = re.compile(r"(?:[^_].*/)?(\d+)\.jpe?g", re.IGNORECASE)


class ZippedImages(Frames):
    def __init__(self, file: Path) -> None:
        self.file = file
        self._archives: dict[int, zipfile.ZipFile] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.file,)

    def _open(self) -> zipfile.ZipFile:
        try:
            return zipfile.ZipFile(self.file)
        except (zipfile.BadZipFile, OSError) as error:
            raise HarnessError(f"{self.file} cannot be read: {error}.") from None

    @cached_property
    def _members(self) -> list[zipfile.ZipInfo]:
        with self._open() as archive:
            matches = [(_NUMBERED_JPEG.fullmatch(member.filename), member) for member in archive.infolist()]
        by_number = {int(match[1]): member for match, member in matches if match}
        first = min(by_number, default=0)
        if missing := [number for number in range(first, first + max(len(by_number), 1)) if number not in by_number]:
            raise HarnessError(f"{self.file} has no frame number {missing[0]}.")
        return [by_number[number] for number in sorted(by_number)]

    def __len__(self) -> int:
        return len(self._members)

    def read(self, index: int) -> np.ndarray:
        if self._members[index].file_size > MAX_IMAGE_BYTES:
            raise HarnessError(f"{self.describe(index)} is over the limit of {MAX_IMAGE_BYTES >> 20} MB.")
        if os.getpid() not in self._archives:  # a fork would share its parent's place in the file
            self._archives[os.getpid()] = self._open()
        try:
            return decode_image(self._archives[os.getpid()].read(self._members[index]), self.describe(index))
        except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise HarnessError(f"{self.describe(index)} cannot be read: {error}.") from None

    def files(self, indices: Iterable[int]) -> list[str]:
        return [str(self.file)]

    def describe(self, index: int) -> str:
        return f"{self._members[index].filename} in {self.file}"
