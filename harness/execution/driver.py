"""Makes the calls of runs on a tracker, for several side by side if it can batch."""

import mmap
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from harness.execution.job import PlannedRun, Reply, Tracked
from harness.execution.supply import BadFrame, FrameSupply
from harness.media.frames import Marks
from harness.protocols.protocol import Answer, Init
from harness.trackers.calls import Calls, Shown
from harness.trackers.inputs.reads import Reads
from harness.trackers.inputs.watch import OWN_THREADS
from harness.trackers.loading import LoadedTracker

WARM_UP_CALLS = 2
"""A fresh tracker's first updates at each batch width compile, tune and allocate, so their times are not kept."""
SERVED, IN_CALL = 0, 1
_NO_IMAGE = np.empty((0, 0, 3), np.uint8)


def new_tally() -> memoryview:
    """How many frames are `SERVED` and `IN_CALL`, in memory that a forked process shares."""
    return memoryview(mmap.mmap(-1, 16)).cast("q")


class Ending(NamedTuple):
    """How one run ended."""

    sequence: str
    tracked: Tracked | str
    """Or the error, in one line."""
    reads: Reads
    marks: Marks | None = None


class _Stream:
    """A run that is under way."""

    def __init__(self, run: PlannedRun, pool: ThreadPoolExecutor | None) -> None:
        self.job = run.job
        self.conversation = run.converse()
        self.request = next(self.conversation)
        self.supply = FrameSupply(run.job.frames, len(run.job.sequence), pool)
        self.supply.prepare(self.request.frame)
        self.state: Any = None
        self.image = _NO_IMAGE
        self.decoding_seconds = 0.0

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="harness-frames-")

    def frame_path(self) -> Path | None:
        return self.job.frames.plain_path(self.request.frame, Path(self._scratch.name))

    def close(self) -> None:
        if "_scratch" in vars(self):
            self._scratch.cleanup()


class Driver:
    """What the tracker raises is not caught."""

    def __init__(self, loaded: LoadedTracker, tally: memoryview | None = None) -> None:
        self.loaded = loaded
        self._calls = Calls(loaded.tracker)
        self._width, self._seconds = 0, 0.0
        self.tally = tally or new_tally()
        self.streams: list[_Stream] = []
        self.calls_by_width: Counter[int] = Counter()
        self._threads = 0
        self._pool: ThreadPoolExecutor | None = None

    def decode_with(self, threads: int) -> None:
        """With none, each frame is decoded between calls, which keeps it out of the tracker's time."""
        if threads != self._threads and not self.streams:
            if self._pool:
                self._pool.shutdown(cancel_futures=True)
            self._threads, self._pool = threads, ThreadPoolExecutor(threads, OWN_THREADS) if threads else None

    def add(self, run: PlannedRun) -> None:
        if not self.streams:
            self.loaded.watch.begin_run(run.job.data)
        self.streams.append(_Stream(run, self._pool))

    def advance(self) -> Iterator[Ending]:
        """Initialise one stream or update all, and yield the ending of each run that ends by it."""
        starting = next((stream for stream in self.streams if isinstance(stream.request, Init)), None)
        served = []
        for stream in [starting] if starting else list(self.streams):
            try:
                frame, stream.image = stream.request.frame, _NO_IMAGE  # the next may reuse its memory, still in cache
                stream.image, stream.decoding_seconds = stream.supply.take(frame, self._threads, len(self.streams))
                _check_size(stream)
                served.append(stream)
            except BadFrame as error:
                self._end(stream)
                yield Ending(stream.job.name, str(error), {})
        if not served:
            return
        replies = [self._initialise(starting)] if starting else self._update(served)
        for stream, reply in zip(served, replies, strict=True):
            try:
                stream.request = stream.conversation.send(reply)
            except StopIteration as stop:
                self._end(stream)
                yield Ending(stream.job.name, stop.value, self.loaded.watch.take(), dict(stream.supply.marks))

    def _end(self, stream: _Stream) -> None:
        self.streams.remove(stream)
        stream.close()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(wait=False, cancel_futures=True)
        self.loaded.close()

    def _initialise(self, stream: _Stream) -> Reply:
        assert isinstance(stream.request, Init)
        if hasattr(self.loaded.tracker, "pixel_base"):
            self.loaded.tracker.pixel_base = stream.job.rules.pixel_base
        self._calls = Calls(self.loaded.tracker, self._timed)
        stream.state, region = self._calls.start(*self._show([stream]), stream.request.region)
        return Reply(Answer(region, self._seconds), {}, stream.decoding_seconds)

    def _update(self, streams: list[_Stream]) -> list[Reply]:
        predictions = self._calls.step([stream.state for stream in streams], self._show(streams))
        self.calls_by_width[len(streams)] += 1
        is_warm_up, seconds = self.calls_by_width[len(streams)] <= WARM_UP_CALLS, self._seconds / len(streams)
        return [
            Reply(Answer(prediction.region, seconds), prediction.values, stream.decoding_seconds, is_warm_up)
            for stream, prediction in zip(streams, predictions, strict=True)
        ]

    def _show(self, streams: list[_Stream]) -> list[Shown]:
        self._width = len(streams)
        self.loaded.watch.frame = path = streams[0].frame_path() if self._calls.needs_paths else None
        return [Shown(stream.image, path) for stream in streams]

    def _timed(self, method: Callable[..., Any], *arguments: Any) -> Any:
        self.tally[IN_CALL] = self._width
        with self.loaded.watch:
            began = time.perf_counter()
            result = method(*arguments)
            self._seconds = time.perf_counter() - began
        self.tally[SERVED] += self._width
        self.tally[IN_CALL] = 0
        return result


def _check_size(stream: _Stream) -> None:
    """Overlap is clipped to the size in the annotations, so a frame of another size would be scored wrongly."""
    (height, width), size = stream.image.shape[:2], stream.job.sequence.size
    if size and (width, height) != size:
        frame = stream.job.frames.describe(stream.request.frame)
        raise BadFrame(f"{frame} is {width} x {height}, but {stream.job.name} is {size[0]} x {size[1]}.")
