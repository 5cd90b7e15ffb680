"""Tells copies of the same data from other data, by content and never by path."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from harness.datasets.dataset import Dataset
from harness.digests import STAMP_BYTES, Hasher, changed_at, file_mark, stamp_bytes, text_digest
from harness.errors import HarnessError
from harness.media.frames import Frames, Marks


class FramesDigest(NamedTuple):
    content: str
    stamps: str
    """Of the files' sizes and times. While it is the same, they need not be read again."""

    @classmethod
    def of(
        cls, frames: Frames, indices: Iterable[int], seen: Marks | None = None, in_use_since: int | None = None
    ) -> "FramesDigest":
        """Files that were `seen` are not read again. Another must not have changed since that `file_clock`."""
        hasher, indices, seen = Hasher(frames.decoding().encode()), list(indices), seen or {}
        if not (files := frames.files(indices)):
            for index in indices:
                hasher.update(np.ascontiguousarray(frames.read(index)).data)
        unseen = {file: file_mark(file) for file in files if file not in seen}
        if in_use_since and any(changed_at(mark) > in_use_since for mark in unseen.values()):
            return CHANGED
        marks = [seen.get(file) or unseen[file] for file in files]
        hasher.update(b"".join([mark[STAMP_BYTES:] for mark in marks]))
        return cls(hasher.hexdigest(), _stamps_digest([mark[:STAMP_BYTES] for mark in marks], frames))

    def fits(self, frames: Frames, count: int) -> bool:
        """Whether these are the first `count` frames."""
        try:
            stamps = [stamp_bytes(os.stat(file)) for file in frames.files(range(count))]  # noqa: PTH116
            if stamps and _stamps_digest(stamps, frames) == self.stamps:
                return True
            return FramesDigest.of(frames, range(count)).content == self.content
        except (HarnessError, OSError):
            return False


CHANGED = FramesDigest("changed while they were read", "")
"""Equal to no frames."""


def _stamps_digest(stamps: list[bytes], frames: Frames) -> str:
    return Hasher(b"".join([frames.decoding().encode(), *stamps])).hexdigest()


def copy_key(dataset: Dataset) -> str | None:
    """The same for copies of one's own data, and perhaps for other data: from the names and one sequence."""
    for name in sorted(dataset.names) if dataset.is_own_data else ():
        with suppress(HarnessError, OSError):
            sequence, frames = dataset.load(name)
            ends = FramesDigest.of(frames, [0, len(frames) - 1])
            return text_digest(repr([sorted(dataset.names), sequence.truth_digest, ends.content]))[:16]
    return None
