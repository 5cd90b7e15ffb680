"""Small copies of the frames where trackers failed, for the page."""

import base64
import io
from typing import Any

from PIL import Image

from harness.datasets.dataset import Dataset, open_dataset
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError
from harness.media.frames import Frames
from harness.scoring.entry import Entry

MOST_PICTURES = 300
_LONGER_SIDE = 280


class Album:
    """One board's pictures. Frames that are gone are no error: scoring never needs them."""

    def __init__(self) -> None:
        self.pictures: list[dict[str, Any]] = []
        self.is_short_of_room = False
        self._numbers: dict[tuple[str | None, str, int], int | None] = {}
        self._datasets: dict[str | None, Dataset] = {}
        self._frames: dict[tuple[str | None, str], Frames | None] = {}

    def add(self, entry: Entry, sequence: Sequence, frame: int) -> int | None:
        """The picture's place in `pictures`, if it has one."""
        key = entry.data, sequence.name, frame
        if key not in self._numbers and (frames := self._open(entry, sequence)):
            if len(self.pictures) == MOST_PICTURES:
                self.is_short_of_room = True
                return None
            try:
                self.pictures.append(_picture(frames, frame))
                self._numbers[key] = len(self.pictures) - 1
            except (HarnessError, OSError):
                self._numbers[key] = None
        return self._numbers.get(key)

    def _open(self, entry: Entry, sequence: Sequence) -> Frames | None:
        key = entry.data, sequence.name
        if key not in self._frames:
            try:
                if entry.data not in self._datasets:
                    self._datasets[entry.data] = open_dataset(entry.dataset, entry.data)
                dataset = self._datasets[entry.data]
                now, frames = dataset.load(*dataset.select([sequence.name]))
                now, frames = entry.protocol.staged(now), entry.protocol.staged_frames(now, frames)
                # The folder may hold other videos by now.
                self._frames[key] = (
                    frames if now.shortened(len(sequence)).truth_digest == sequence.truth_digest else None
                )
            except (HarnessError, OSError):
                self._frames[key] = None
        return self._frames[key]


def _picture(frames: Frames, index: int) -> dict[str, Any]:
    picture, jpeg = Image.fromarray(frames.read(index)), io.BytesIO()
    size = picture.size
    picture.thumbnail((_LONGER_SIDE, _LONGER_SIDE), Image.Resampling.BOX)
    picture.save(jpeg, "JPEG", quality=60)
    return {"size": size, "jpeg": base64.b64encode(jpeg.getvalue()).decode()}
