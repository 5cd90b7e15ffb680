"""Makes the calls of runs on a tracker, for several side by side if it can batch."""

import mmap
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from harness.datasets.frames import Marks
from harness.execution.evidence.reads import Reads
from harness.execution.evidence.watch import OWN_THREADS
from harness.execution.got10k import Got10kTracker
from harness.execution.job import Reply, Run, Tracked
from harness.execution.loading import LoadedTracker
from harness.execution.supply import BadFrame, FrameSupply
from harness.geometry.shapes import Polygon, Region, as_region
from harness.protocols.protocol import Answer, Init
from harness.tracker import BatchTracker, Prediction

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

    def __init__(self, run: Run, pool: ThreadPoolExecutor | None) -> None:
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
        self.is_batch_tracker = isinstance(loaded.tracker, BatchTracker)
        self.tally = tally or new_tally()
        self.streams: list[_Stream] = []
        self.calls_by_width: Counter[int] = Counter()
        self._threads = 0
        self._pool: ThreadPoolExecutor | None = None

    @property
    def tracker(self) -> Any:
        return self.loaded.tracker

    def decode_with(self, threads: int) -> None:
        """With none, each frame is decoded between calls, which keeps it out of the tracker's time."""
        if threads != self._threads and not self.streams:
            if self._pool:
                self._pool.shutdown(cancel_futures=True)
            self._threads, self._pool = threads, ThreadPoolExecutor(threads, OWN_THREADS) if threads else None

    def add(self, run: Run) -> None:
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
        tracker = self.tracker
        if hasattr(tracker, "pixel_base"):
            tracker.pixel_base = stream.job.rules.pixel_base
        region = first_region(stream.request.region, tracker)
        method = tracker.start if self.is_batch_tracker else tracker.init
        stream.state, seconds = self._call([stream], method, stream.image, region)
        return Reply(Answer(region, seconds), {}, stream.decoding_seconds)

    def _update(self, streams: list[_Stream]) -> list[Reply]:
        if self.is_batch_tracker:
            states, images = [stream.state for stream in streams], [stream.image for stream in streams]
            outputs, seconds = self._call(streams, self.tracker.step, states, images)
            if len(outputs) != len(streams):
                raise ValueError(f"step gave {len(outputs)} answers for {len(streams)} states.")
        else:
            output, seconds = self._call(streams, self.tracker.update, streams[0].image)
            outputs = [output]
        self.calls_by_width[len(streams)] += 1
        is_warm_up = self.calls_by_width[len(streams)] <= WARM_UP_CALLS
        replies = []
        for stream, output in zip(streams, outputs, strict=True):
            region, values = (output.region, dict(output.values)) if isinstance(output, Prediction) else (output, {})
            answer = Answer(as_region(region), seconds / len(streams))
            replies.append(Reply(answer, values, stream.decoding_seconds, is_warm_up))
        return replies

    def _call(self, streams: Iterable[_Stream], method: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
        first, *others = streams
        watch, tally = self.loaded.watch, self.tally
        if getattr(self.tracker, "needs_paths", False):
            watch.frame = self.tracker.frame_path = None if others else first.frame_path()
        tally[IN_CALL] = 1 + len(others)
        with watch:
            began = time.perf_counter()
            result = method(*arguments)
            seconds = time.perf_counter() - began
        tally[SERVED] += tally[IN_CALL]
        tally[IN_CALL] = 0
        return result, seconds


def first_region(region: Region, tracker: Any) -> Region:
    if isinstance(tracker, Got10kTracker):
        return tracker.first_box(region)
    wanted = getattr(tracker, "first_region", "area")
    if wanted == "polygon":
        return Polygon(region.points)
    return region.enclosing_box() if wanted == "enclosing" else region.area_preserving_box()


def _check_size(stream: _Stream) -> None:
    """Overlap is clipped to the size in the annotations, so a frame of another size would be scored wrongly."""
    (height, width), size = stream.image.shape[:2], stream.job.sequence.size
    if size and (width, height) != size:
        frame = stream.job.frames.describe(stream.request.frame)
        raise BadFrame(f"{frame} is {width} x {height}, but {stream.job.name} is {size[0]} x {size[1]}.")
