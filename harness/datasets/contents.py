"""Tells copies of the same data from other data, by content and never by path."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from harness.datasets.dataset import Dataset
from harness.datasets.frames import Frames
from harness.digests import Hasher, Stamp, add_file, text_digest
from harness.errors import HarnessError


class FramesDigest(NamedTuple):
    content: str
    stamps: str
    """Of the files' sizes and times. While it is the same, they need not be read again."""

    @classmethod
    def of(cls, frames: Frames, indices: Iterable[int], in_use_since: int | None = None) -> "FramesDigest":
        """Frames that have changed since the `file_clock` showed `in_use_since` are equal to no others."""
        hasher, indices = Hasher(frames.decoding().encode()), list(indices)
        if not (paths := frames.files(indices)):
            for index in indices:
                hasher.update(np.ascontiguousarray(frames.read(index)).data)
        stamps = [add_file(hasher, path) for path in paths]
        if in_use_since and any(stamp.changed > in_use_since for stamp in stamps):
            return cls("changed while they were read", "")
        return cls(hasher.hexdigest(), _stamps_digest(stamps, frames))

    def fits(self, frames: Frames, count: int) -> bool:
        """Whether these are the first `count` frames."""
        try:
            stamps = [Stamp.of(os.stat(path)) for path in frames.files(range(count))]  # noqa: PTH116
            if stamps and _stamps_digest(stamps, frames) == self.stamps:
                return True
            return FramesDigest.of(frames, range(count)).content == self.content
        except (HarnessError, OSError):
            return False


def _stamps_digest(stamps: list[Stamp], frames: Frames) -> str:
    return text_digest(frames.decoding() + repr(list(map(tuple, stamps))))


def copy_key(dataset: Dataset) -> str | None:
    """The same for copies of one's own data: from all the names, and the truth and end frames of one sequence."""
    for name in sorted(dataset.names) if dataset.is_own_data else ():
        with suppress(HarnessError, OSError):
            sequence, frames = dataset.load(name)
            ends = FramesDigest.of(frames, [0, len(frames) - 1])
            return text_digest(repr([sorted(dataset.names), sequence.truth_digest, ends.content]))[:16]
    return None
