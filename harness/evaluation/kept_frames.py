"""Decoded frames that outlast a call, within a limit."""

import os
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from harness.digests import stamp_bytes, text_digest
from harness.execution.job import Job
from harness.media.frames import Frames

_QUICK_BYTES = 1 << 20
"""Copying a frame of up to this size takes less time than getting it from another thread."""


class FrameStore:
    """It keeps what fits. Dropping the oldest frame for the newest would leave none that the next call starts on."""

    def __init__(self) -> None:
        self._videos: dict[str, dict[int, np.ndarray]] = {}
        self._current: set[str] = set()
        self._lock = threading.Lock()
        self._limit = self.bytes = 0

    def serving(self, jobs: Iterable[Job], limit: int) -> list[Job]:
        """The jobs of one call. Earlier calls' other videos give way to theirs, the least recently used first."""
        keyed = [(job, _key(job) if limit else None) for job in jobs]
        with self._lock:
            self._limit, self._current = limit, {key for _, key in keyed if key}
            for key in filter(None, (key for _, key in keyed)):
                self._videos[key] = self._videos.pop(key, {})
            self._make_room(0, list(self._videos))
        return [replace(job, frames=_KeptFrames(job.frames, self, key)) if key else job for job, key in keyed]

    def is_quick(self, job: Job) -> bool:
        """Whether reading ahead would only slow a job that `serving` gave."""
        video = self._videos.get(job.frames.key, {}) if isinstance(job.frames, _KeptFrames) else {}
        return all(index in video and video[index].nbytes <= _QUICK_BYTES for index in range(len(job.sequence)))

    def read(self, key: str, frames: Frames, index: int) -> np.ndarray:
        """The reader's to write into."""
        if (kept := self._videos.get(key, {}).get(index)) is not None:
            return kept.copy()
        image = frames.read(index)
        with self._lock:
            has_room = self._make_room(image.nbytes, (old for old in list(self._videos) if old not in self._current))
            if has_room and index not in (video := self._videos.setdefault(key, {})):
                video[index] = image.copy()
                self.bytes += image.nbytes
        return image

    def _make_room(self, size: int, dispensable: Iterable[str]) -> bool:
        for key in dispensable:
            if self.bytes + size <= self._limit:
                break
            self.bytes -= sum(image.nbytes for image in self._videos.pop(key).values())
        return self.bytes + size <= self._limit


def _key(job: Job) -> str | None:
    """It changes with the files and the first box. None for frames without a file, whose changes would go unseen."""
    with suppress(OSError):  # a frame that is gone is named when its turn comes
        if files := job.frames.files(range(len(job.sequence))):
            stamps = [(file, stamp_bytes(os.stat(file))) for file in files]  # noqa: PTH116
            truth = job.sequence.truth.boxes[0].tolist()  # by which a protocol may stage its frames
            return text_digest(repr([job.dataset, job.name, type(job.frames), job.frames.decoding(), truth, stamps]))
    return None


@dataclass(frozen=True)
class _KeptFrames(Frames):
    frames: Frames
    store: FrameStore
    key: str

    def __post_init__(self) -> None:
        vars(self)["may_change_size"] = self.frames.may_change_size

    def __len__(self) -> int:
        return len(self.frames)

    def read(self, index: int) -> np.ndarray:
        return self.store.read(self.key, self.frames, index)

    @property
    def channels(self) -> Mapping[str, Frames]:
        return self.frames.channels

    def plain_path(self, index: int, scratch: Path) -> Path | None:
        return self.frames.plain_path(index, scratch)

    def describe(self, index: int) -> str:
        return self.frames.describe(index)
