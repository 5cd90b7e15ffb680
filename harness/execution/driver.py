"""The one runner: drives jobs against a tracker, several side by side if it can batch."""

import logging
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from harness.execution.executor import Outcome, Progress, one_line
from harness.execution.fresh_state import remember_state
from harness.execution.job import Job, Reply
from harness.execution.supply import BadFrame, FrameSupply
from harness.geometry.shapes import Polygon, Region, as_region
from harness.protocols.protocol import Answer, Init
from harness.tracker import BatchTracker, Prediction, Tracker

log = logging.getLogger(__name__)

WARM_UP_CALLS = 2
"""The first updates at each batch width compile, tune and allocate, so their times are not kept."""


class _Stream:
    """A job that is under way."""

    def __init__(self, job: Job, deterministic: bool, pool: ThreadPoolExecutor | None) -> None:
        starts = job.starts(deterministic)
        self.job = job
        self.conversation = job.converse(starts)
        self.request = next(self.conversation)
        self.supply = FrameSupply(job.frames, len(job.sequence), pool)
        self.supply.prepare(self.request.frame)
        self.state: Any = None
        self.image: np.ndarray
        self.decoding_seconds = 0.0
        self.served, self.planned = 0, sum(len(start.frames) for start in starts)


class Driver:
    """Takes jobs from `waiting` as it has room. What the tracker raises is not caught."""

    def __init__(self, tracker: Any, watch: AbstractContextManager[Any] | None = None) -> None:
        """`watch` is entered for each call of the tracker."""
        self.tracker = tracker
        self.is_batch_tracker = isinstance(tracker, BatchTracker)
        self.width = tracker.batch_size if self.is_batch_tracker else 1
        self.waiting: deque[Job] = deque()
        self.streams: list[_Stream] = []
        self.frames_served = 0
        self.frames_in_call = 0
        """How many frames the tracker is working on at this moment."""
        self._watch = watch or nullcontext()
        self._calls_by_width: Counter[int] = Counter()
        self._threads = 0
        self._pool: ThreadPoolExecutor | None = None
        # A batch tracker keeps each target in a state object, and one with `close` holds resources of its own.
        manages_itself = self.is_batch_tracker or getattr(type(tracker), "close", Tracker.close) is not Tracker.close
        self._restore_state = (lambda: None) if manages_itself else remember_state(tracker)

    def decode_with(self, threads: int) -> None:
        """With none, each frame is decoded between calls, which keeps it out of the tracker's time."""
        if threads and self._pool is None:
            self._threads, self._pool = threads, ThreadPoolExecutor(threads, "decode")

    @property
    def is_idle(self) -> bool:
        return not (self.streams or self.waiting)

    def progress(self) -> Progress:
        shares = (len(stream.job.sequence) * stream.served / stream.planned for stream in tuple(self.streams))
        return Progress(self.frames_served, sum(shares))

    def advance(self) -> Iterator[Outcome]:
        """Initialise one stream or update all, and yield the outcome of each job that ends by it."""
        while self.waiting and len(self.streams) < self.width:
            self._restore_state()
            self.streams.append(
                _Stream(self.waiting.popleft(), getattr(self.tracker, "deterministic", False), self._pool)
            )
        starting = next((stream for stream in self.streams if isinstance(stream.request, Init)), None)
        served = []
        for stream in [starting] if starting else list(self.streams):
            try:
                frame = stream.request.frame
                stream.image, stream.decoding_seconds = stream.supply.take(frame, self._threads, len(self.streams))
                _check_size(stream)
                served.append(stream)
            except BadFrame as error:
                self.streams.remove(stream)
                yield Outcome(stream.job.name, error=str(error))
        if not served:
            return
        replies = [self._initialise(starting)] if starting else self._update(served)
        for stream, reply in zip(served, replies, strict=True):
            stream.served += 1
            try:
                stream.request = stream.conversation.send(reply)
            except StopIteration as stop:
                self.streams.remove(stream)
                yield Outcome(stream.job.name, stop.value)

    def close(self) -> None:
        """The boxes are stored by now, so a tracker that fails to close fails no run."""
        if self._pool:
            self._pool.shutdown(wait=False, cancel_futures=True)
        try:
            if isinstance(self.tracker, Tracker):
                self.tracker.close()
        except (Exception, SystemExit) as error:
            log.warning("%s failed to close: %s", type(self.tracker).__name__, one_line(error))

    def _initialise(self, stream: _Stream) -> Reply:
        assert isinstance(stream.request, Init)
        tracker = self.tracker
        if hasattr(tracker, "pixel_base"):
            tracker.pixel_base = stream.job.rules.pixel_base
        region = first_region(stream.request.region, getattr(tracker, "first_region", "area"))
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
        self._calls_by_width[len(streams)] += 1
        is_warm_up = self._calls_by_width[len(streams)] <= WARM_UP_CALLS
        replies = []
        for stream, output in zip(streams, outputs, strict=True):
            region, values = (output.region, dict(output.values)) if isinstance(output, Prediction) else (output, {})
            answer = Answer(as_region(region), seconds / len(streams))
            replies.append(Reply(answer, values, stream.decoding_seconds, is_warm_up))
        return replies

    def _call(self, streams: Iterable[_Stream], method: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
        first, *others = streams
        if getattr(self.tracker, "needs_paths", False):
            self.tracker.frame_path = None if others else first.job.frames.path(first.request.frame)
        self.frames_in_call = 1 + len(others)
        with self._watch:
            began = time.perf_counter()
            result = method(*arguments)
            seconds = time.perf_counter() - began
        self.frames_served += self.frames_in_call
        self.frames_in_call = 0
        return result, seconds


def first_region(region: Region, wanted: str) -> Region:
    if wanted == "polygon":
        return Polygon(region.points)
    return region.enclosing_box() if wanted == "enclosing" else region.area_preserving_box()


def _check_size(stream: _Stream) -> None:
    """Overlap is clipped to the size in the annotations, so a frame of another size would be scored wrongly."""
    (height, width), size = stream.image.shape[:2], stream.job.sequence.size
    if size and (width, height) != size:
        frame = stream.job.frames.describe(stream.request.frame)
        raise BadFrame(f"{frame} is {width} x {height}, but {stream.job.name} is {size[0]} x {size[1]}.")
