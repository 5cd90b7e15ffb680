"""The frames that scored results were made on, where they can still be had."""

from harness.datasets.dataset import Dataset, open_dataset
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError
from harness.media.frames import Frames
from harness.scoring.entry import Entry


class Footage:
    """Frames that are gone are no error: scoring never needs them."""

    def __init__(self) -> None:
        self._datasets: dict[tuple[str, str | None], Dataset] = {}
        self._frames: dict[tuple[str | None, ...], Frames | None] = {}

    def frames(self, entry: Entry, sequence: Sequence) -> Frames | None:
        key = entry.dataset, entry.data, entry.protocol.name, sequence.name, sequence.truth_digest
        if key not in self._frames:
            try:
                self._frames[key] = self._open(entry, sequence)
            except (HarnessError, OSError):
                self._frames[key] = None
        return self._frames[key]

    def _open(self, entry: Entry, sequence: Sequence) -> Frames | None:
        if (place := (entry.dataset, entry.data)) not in self._datasets:
            self._datasets[place] = open_dataset(*place)
        dataset = self._datasets[place]
        now, frames = dataset.load(*dataset.select([sequence.name]))
        now, frames = entry.protocol.staged(now), entry.protocol.staged_frames(now, frames)
        # The folder may hold other videos by now.
        return frames if now.shortened(len(sequence)).truth_digest == sequence.truth_digest else None
