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

from harness.errors import HarnessError
from harness.execution.conversation import Reply, Tracked, converse
from harness.execution.job import PlannedRun
from harness.execution.supply import FrameSupply
from harness.media.frames import Marks
from harness.trackers.adapters.adapted import Adapted, Outside
from harness.trackers.calls import Calls, Following, Shown
from harness.trackers.inputs.reads import Reads
from harness.trackers.inputs.watch import OWN_THREADS
from harness.trackers.interface import Prediction
from harness.trackers.loading import BuiltTracker
from harness.trackers.portable import costs
from harness.trackers.portable.toolkit import Occasion
from harness.trackers.state import forks

WARM_UP_CALLS = 2
"""A fresh tracker's first updates at each batch width compile, tune and allocate, so their times are not kept."""
COUNTED_CALLS = 3
"""The last of an opening, by when a tracker's memory of frames has filled."""
SERVED, IN_CALL = 0, 1
_NOTHING = Shown(np.empty((0, 0, 3), np.uint8))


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
    cost: dict[str, int] | None = None


class _Stream:
    """A run that is under way."""

    def __init__(self, run: PlannedRun, pool: ThreadPoolExecutor | None) -> None:
        self.job = run.job
        self.conversation = converse(run)
        self.call = next(self.conversation)
        self.supply = FrameSupply(run.job.frames, len(run.job.sequence), pool)
        self.supply.prepare(self.call.frame)
        self.following: Following
        self.shown = _NOTHING
        self.decoding_seconds = 0.0

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="harness-frames-")

    def scratch(self) -> Path:
        return Path(self._scratch.name)

    def close(self) -> None:
        if "_scratch" in vars(self):
            self._scratch.cleanup()


class Driver:
    """What the tracker raises is not caught."""

    def __init__(self, loaded: BuiltTracker, tally: memoryview | None = None) -> None:
        self.loaded = loaded
        self._calls = Calls(loaded.tracker)
        self._width, self._seconds = 0, 0.0
        self.tally = tally or new_tally()
        self.streams: list[_Stream] = []
        self.calls_by_width: Counter[int] = Counter()
        self._threads = 0
        self._pool: ThreadPoolExecutor | None = None
        self._counter: costs.Counter | None = None

    def decode_with(self, threads: int) -> None:
        """With none, each frame is decoded between calls, which keeps it out of the tracker's time."""
        if threads != self._threads and not self.streams:
            if self._pool:
                self._pool.shutdown(cancel_futures=True)
            self._threads, self._pool = threads, ThreadPoolExecutor(threads, OWN_THREADS) if threads else None

    def add(self, run: PlannedRun) -> None:
        job, tracker = run.job, self.loaded.tracker
        uncounted = max(len(job.replay or ()) - COUNTED_CALLS, 1) if job.is_counted else None
        if not self.streams:
            self.loaded.watch.begin_run(job.data)
            self._counter = costs.Counter(uncounted) if uncounted and not isinstance(tracker, Outside) else None
            self._calls = Calls(tracker, self._counted if self._counter else self._timed)
        if hasattr(tracker, "pixel_base"):
            tracker.pixel_base = job.rules.pixel_base
        self.streams.append(_Stream(run, self._pool))
        with self.loaded.watch:
            if isinstance(tracker, Outside):
                tracker.toolkit.begin(uncounted)
            if isinstance(tracker, Adapted):
                tracker.begin(Occasion(job.dataset, job.protocol.family == "reset", job.keeps_masks(run.targets[0])))

    def advance(self) -> Iterator[Ending]:
        """Initialise one stream or update all, and yield the ending of each run that ends by it."""
        starting = next((stream for stream in self.streams if stream.call.regions), None)
        served = []
        for stream in [starting] if starting else list(self.streams):
            try:
                self._fetch(stream)
                served.append(stream)
            except (HarnessError, OSError) as error:  # the data's fault, and not the tracker's
                self._end(stream)
                yield Ending(stream.job.name, str(error), {})
        if not served:
            return
        try:
            replies = [self._initialise(starting)] if starting else self._update(served)
        except (TypeError, ValueError) as error:
            if self.tally[IN_CALL] or len(served) > 1:
                raise
            frame = served[0].job.frames.describe(served[0].call.frame)
            raise type(error)(f"{str(error).removesuffix('.')} ({frame})") from None  # it is the answer that is wrong
        for stream, reply in zip(served, replies, strict=True):
            try:
                stream.call = stream.conversation.send(reply)
            except StopIteration as stop:
                self._end(stream)
                reads, marks = self.loaded.watch.take(), dict(stream.supply.marks)
                yield Ending(stream.job.name, stop.value, reads, marks, self._cost())

    def _cost(self) -> dict[str, int]:
        if isinstance(tracker := self.loaded.tracker, Outside):
            return tracker.toolkit.cost()
        if self._counter:
            return self._counter.figures(tracker)
        # The memory of a caller's process is not all the tracker's, and that of its programs is not seen.
        return self.peaks() if self.loaded.has_own_process and not forks.has_children() else {}

    def peaks(self) -> dict[str, int]:
        return costs.host_peak() | costs.gpu_peak()

    def _fetch(self, stream: _Stream) -> None:
        job, frame, stream.shown = (
            stream.job,
            stream.call.frame,
            _NOTHING,
        )  # the next may reuse its memory, still in cache
        image, stream.decoding_seconds = stream.supply.take(frame, self._threads, len(self.streams))
        stream.shown = self._calls.shown(image, job.frames, frame, stream.scratch)
        # Overlap is clipped to the size in the annotations, so a frame of another size would be scored wrongly.
        if job.sequence.size and stream.shown.size != job.sequence.size and not job.frames.may_change_size:
            sizes = *stream.shown.size, job.name, *job.sequence.size
            raise HarnessError(job.frames.describe(frame) + " is {} x {}, but {} is {} x {}.".format(*sizes))
        if stream.shown.path:
            self.loaded.watch.frames = set(map(str, [stream.shown.path, *stream.shown.channel_paths.values()]))

    def _end(self, stream: _Stream) -> None:
        self.streams.remove(stream)
        stream.close()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(wait=False, cancel_futures=True)
        self.loaded.close()

    def _initialise(self, stream: _Stream) -> Reply:
        self._width = 1
        stream.following = self._calls.start(stream.shown, stream.call.regions or {}, stream.job.sequence.text)
        return Reply(list(map(Prediction, stream.following.given.values())), self._seconds, stream.decoding_seconds)

    def _update(self, streams: list[_Stream]) -> list[Reply]:
        self._width = width = len(streams)
        answers = self._calls.step([stream.following for stream in streams], [stream.shown for stream in streams])
        self.calls_by_width[width] += 1
        is_warm_up = self.calls_by_width[width] <= WARM_UP_CALLS
        return [
            Reply(predictions, self._seconds / width, stream.decoding_seconds, is_warm_up)
            for stream, predictions in zip(streams, answers, strict=True)
        ]

    def _counted(self, method: Callable[..., Any], *arguments: Any) -> Any:
        assert self._counter
        return self._timed(self._counter.call, not self.streams[0].call.regions, method, *arguments)

    def _timed(self, method: Callable[..., Any], *arguments: Any) -> Any:
        self.tally[IN_CALL] = self._width
        with self.loaded.watch:
            began = time.perf_counter()
            result = method(*arguments)
            self._seconds = time.perf_counter() - began
        self.tally[SERVED] += self._width
        self.tally[IN_CALL] = 0
        return result
