"""The one runner: drives jobs against a tracker, several side by side if it can batch."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from harness.execution.job import Conversation, Job, Reply
from harness.geometry.shapes import Polygon, Region, as_region
from harness.protocols.protocol import Answer, Init, Update
from harness.results.trajectory import Trajectory
from harness.tracker import BatchTracker, Prediction


@dataclass(eq=False)
class _Stream:
    job: Job
    conversation: Conversation
    request: Init | Update
    state: Any = None


def drive(tracker: Any, jobs: Iterable[Job]) -> Iterator[tuple[Job, list[Trajectory]]]:
    """Yield each job with its trajectories as it finishes."""
    waiting = iter(jobs)
    width = tracker.batch_size if isinstance(tracker, BatchTracker) else 1
    streams: list[_Stream] = []
    while True:
        for job in islice(waiting, width - len(streams)):
            conversation = job.converse(getattr(tracker, "deterministic", False))
            streams.append(_Stream(job, conversation, next(conversation)))
        if not streams:
            return
        starting = [stream for stream in streams if isinstance(stream.request, Init)]
        served = starting or list(streams)
        replies = [_initialise(tracker, stream) for stream in starting] or _update(tracker, served)
        for stream, reply in zip(served, replies, strict=True):
            try:
                stream.request = stream.conversation.send(reply)
            except StopIteration as stop:
                streams.remove(stream)
                yield stream.job, stop.value


def first_region(region: Region, wanted: str) -> Region:
    if wanted == "polygon":
        return Polygon(region.points)
    return region.enclosing_box() if wanted == "enclosing" else region.area_preserving_box()


def _initialise(tracker: Any, stream: _Stream) -> Reply:
    assert isinstance(stream.request, Init)
    region = first_region(stream.request.region, getattr(tracker, "first_region", "area"))
    image = stream.job.frames.read(stream.request.frame)
    began = time.perf_counter()
    stream.state = tracker.start(image, region) if isinstance(tracker, BatchTracker) else tracker.init(image, region)
    return Reply(Answer(region, time.perf_counter() - began), {})


def _update(tracker: Any, streams: list[_Stream]) -> list[Reply]:
    images = [stream.job.frames.read(stream.request.frame) for stream in streams]
    began = time.perf_counter()
    if isinstance(tracker, BatchTracker):
        outputs = tracker.step([stream.state for stream in streams], images)
    else:
        outputs = [tracker.update(images[0])]
    seconds = (time.perf_counter() - began) / len(streams)
    predictions = [output if isinstance(output, Prediction) else Prediction(output) for output in outputs]
    return [Reply(Answer(as_region(item.region), seconds), dict(item.values)) for item in predictions]
