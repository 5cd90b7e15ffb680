"""Decodes frames ahead of the tracker."""

import time
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from harness.media.frames import Frames, Marks

AHEAD_BYTES = 512 << 20
"""What all of a worker's streams together may hold, unless that is less than two frames each."""
AHEAD_FRAMES = 6
"""Enough to have the frame ready on which a reset run starts again."""

Decoded = tuple[np.ndarray, float]


class FrameSupply:
    """One sequence's frames. It guesses that the next ones lie in the direction of the last step."""

    def __init__(self, frames: Frames, length: int, pool: ThreadPoolExecutor | None) -> None:
        self._frames, self._length, self._pool = frames, length, pool
        self._ahead: dict[int, Future[Decoded]] = {}
        self._last = -1
        self.marks: Marks = {}

    def prepare(self, index: int) -> None:
        if self._pool and index not in self._ahead:
            self._ahead[index] = self._pool.submit(self._decode, index)

    def take(self, index: int, threads: int, streams: int) -> Decoded:
        """The frame, which is the taker's to write into, and the seconds that decoding it took."""
        if self._pool is None:
            return self._decode(index)
        self.prepare(index)
        image, seconds = self._ahead.pop(index).result()
        depth = max(min(max(AHEAD_FRAMES, 2 * threads // streams), AHEAD_BYTES // (streams * image.nbytes)), 2)
        step, self._last = -1 if index < self._last else 1, index
        wanted = range(index + step, min(max(index + step * (depth + 1), -1), self._length), step)
        for stale in self._ahead.keys() - wanted:
            self._ahead.pop(stale).cancel()
        for coming in wanted:
            self.prepare(coming)
        return image, seconds

    def _decode(self, index: int) -> Decoded:
        began = time.perf_counter()
        return self._frames.read_marking(index, self.marks), time.perf_counter() - began
