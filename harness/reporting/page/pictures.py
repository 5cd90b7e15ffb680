"""Small copies of the frames where trackers failed, for the page."""

import base64
import io
from typing import Any

from PIL import Image

from harness.datasets.sequence import Sequence
from harness.errors import HarnessError
from harness.reporting.overlays.footage import Footage
from harness.scoring.entry import Entry

BYTES_ON_A_PAGE = 2_000_000
_LONGER_SIDE = 440


class Album:
    """One board's pictures, in its share of the page's room."""

    def __init__(self, footage: Footage, share: float) -> None:
        self.pictures: list[dict[str, Any]] = []
        self.is_short_of_room = False
        self._footage, self._room = footage, share * BYTES_ON_A_PAGE
        self._numbers: dict[tuple[str | None, str, int], int | None] = {}

    def add(self, entry: Entry, sequence: Sequence, frame: int) -> int | None:
        """The picture's place in `pictures`, if it has one."""
        key = entry.data, sequence.name, frame
        if key not in self._numbers and not self.is_short_of_room and (frames := self._footage.frames(entry, sequence)):
            if self._room <= 0:
                self.is_short_of_room = True
                return None
            try:
                image = Image.fromarray(frames.read(frame))
                self.pictures.append({"size": image.size, "jpeg": jpeg(image, _LONGER_SIDE)})
                self._numbers[key] = len(self.pictures) - 1
                self._room -= len(self.pictures[-1]["jpeg"])
            except (HarnessError, OSError):
                self._numbers[key] = None
        return self._numbers.get(key)


def jpeg(image: Image.Image, longer_side: int) -> str:
    """In base 64."""
    small, file = image.copy(), io.BytesIO()
    small.thumbnail((longer_side, longer_side), Image.Resampling.BOX)
    small.save(file, "JPEG", quality=55)
    return base64.b64encode(file.getvalue()).decode()
