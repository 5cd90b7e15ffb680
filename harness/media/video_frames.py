"""The frames of a video file, through PyAV."""

import bisect
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from harness.errors import HarnessError, UsageError
from harness.media.frames import Frames, ImageFiles, image_folder
from harness.media.images import check_size
from harness.media.levels import Levels, sampled_frames, to_bytes, used_levels
from harness.media.pyav import import_av

VIDEO_SUFFIXES = (".avi", ".flv", ".gif", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".webm", ".wmv")
_TIMED_CONTAINERS = {"mp4", "matroska"}
"""These store each frame's time. In others it is a guess, so frames are found by counting from the start."""
_KEPT_PIXELS = 100_000_000
"""How much of what was decoded on the way to a frame is kept, for a reader that goes backwards."""


class _Index(NamedTuple):
    length: int
    size: tuple[int, int]
    fps: float | None
    times: list[int]
    """Each frame's time stamp, or none."""
    keyframes: list[int]
    """The frames that decoding can start from."""
    is_deep: bool


class VideoFrames(Frames):
    """Fastest when read in order. Frames are turned upright, as a player shows them."""

    def __init__(self, path: Path, levels: Levels | None = None) -> None:
        self.file = path.absolute()
        self._levels = levels
        self._lock = threading.Lock()
        self._decoder: Iterator[Any] | None = None
        self._next = 0
        self._passed: dict[int, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return VideoFrames, (self.file, self._levels), {"_index": self._index}

    def __len__(self) -> int:
        return self._index.length

    @property
    def fps(self) -> float | None:
        return self._index.fps

    def size(self) -> tuple[int, int]:
        if "_index" in vars(self):
            return self._index.size
        with self._opened() as (container, stream):  # an index may take decoding the whole video
            return _size_of(self._first(container.decode(stream)))

    def files(self, indices: Iterable[int]) -> list[str]:
        return [str(self.file)]

    def decoding(self) -> str:
        with self._lock:
            return f"levels {self._used_levels()}" if self._index.is_deep else ""

    def describe(self, index: int) -> str:
        return f"frame {index + 1} of {self.file}"

    def read(self, index: int) -> np.ndarray:
        index = range(len(self))[index]
        with self._lock:
            image = _upright(self._passed.pop(index) if index in self._passed else self._decode_up_to(index))
            if image.dtype != np.uint8:
                image = to_bytes(image, self._used_levels())
        return self._of_usual_size(image, index)

    def _used_levels(self) -> Levels:
        if self._levels is None:
            self._levels = used_levels(_upright(self._decode_up_to(index)) for index in sampled_frames(len(self)))
        return self._levels

    def _first(self, frames: Iterator[Any]) -> Any:
        if (first := next(frames, None)) is None:
            raise HarnessError(f"{self.file} is not a whole video: it has no frames.")
        return first

    def _decode_up_to(self, index: int) -> Any:
        keyframes, (width, height) = self._index.keyframes, self.size()
        start = keyframes[bisect.bisect_right(keyframes, index) - 1]
        # Out of its place until all has gone well, so that an error leaves no half-advanced decoder.
        decoder, self._decoder = self._decoder, None
        if decoder is None or not start - 1 <= self._next <= index:
            decoder, self._next = self._decode_from(start), start
        for passed in range(self._next, index):
            self._passed[passed] = next(decoder)
            if len(self._passed) * width * height > _KEPT_PIXELS:
                del self._passed[next(iter(self._passed))]
        frame, self._next = next(decoder), index + 1
        self._decoder = decoder if self._next < len(self) else None
        return frame

    def _decode_from(self, start: int) -> Iterator[Any]:
        times = self._index.times
        with self._opened() as (container, stream):
            if start:
                container.seek(times[start], stream=stream)
            frames = (frame for frame in container.decode(stream) if not times or (frame.pts or 0) >= times[start])
            for index in range(start, len(self)):
                frame = next(frames, None)
                if frame is None or frame.is_corrupt or (times and frame.pts != times[index]):
                    raise HarnessError(f"{self.describe(index)} is missing or damaged.")
                yield frame

    @cached_property
    def _index(self) -> _Index:
        with self._opened() as (container, stream):
            frames = container.decode(stream)
            first = self._first(frames)
            fps = float(stream.average_rate or stream.guessed_rate or 0) or None
            is_timed = first.pts is not None and _TIMED_CONTAINERS & set(container.format.name.split(","))
            keyed = self._time_stamps(first.pts) if is_timed else {}
            length = len(keyed) or 1 + sum(1 for _ in frames)
        keyframes = [index for index, is_key in enumerate(keyed.values()) if is_key and index]
        return _Index(length, _size_of(first), fps, list(keyed), [0, *keyframes], _is_deep(first))

    def _time_stamps(self, first: int) -> dict[int, bool]:
        """Whether the frame at each time is a keyframe, found without decoding. Empty if times cannot tell."""
        with self._opened() as (container, stream):
            packets = [(item.pts, item.is_keyframe, item.is_discard) for item in container.demux(stream) if item.size]
            # An edit list may leave whole stretches out, which the stated duration then shows.
            last = max(time or 0 for time, _, _ in packets)
            if len(packets) < stream.frames and last - first < (stream.duration or 0) * (1 - 1.5 / len(packets)):
                raise HarnessError(f"{self.file} is truncated: it holds {len(packets)} of {stream.frames} frames.")
        times = {time for time, _, _ in packets}
        if None in times or len(times) < len(packets):
            return {}
        return {time: is_key for time, is_key, is_hidden in sorted(packets) if time >= first and not is_hidden}

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, Any]]:
        av = import_av()
        # Before version 19, PyAV raises on a title that is not UTF-8.
        lenient: Any = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
        try:
            # A playlist under a video's name must not reach the network.
            with av.open(str(self.file), options={"protocol_whitelist": "file"}, **lenient) as container:
                if not container.streams.video:
                    raise HarnessError(f"{self.file} holds no video.")
                stream = container.streams.video[0]
                check_size(self.file, stream.codec_context.width, stream.codec_context.height)
                yield container, stream
        except av.FFmpegError as error:
            raise HarnessError(f"{self.file} is not a whole video: {error.strerror}.") from None


def _is_deep(frame: Any) -> bool:
    """Grey of more than 8 bits, as thermal cameras record. Deep colour is graded to fill its range."""
    return len(frame.format.components) == 1 and frame.format.components[0].bits > 8


def _upright(frame: Any) -> np.ndarray:
    image = (
        np.dstack([frame.to_ndarray(format="gray16le")] * 3) if _is_deep(frame) else frame.to_ndarray(format="rgb24")
    )
    return np.ascontiguousarray(np.rot90(image, round(frame.rotation / 90)))


def _size_of(frame: Any) -> tuple[int, int]:
    height, width = _upright(frame).shape[:2]
    return width, height


def open_frames(path: str | Path, levels: Levels | None = None) -> Frames:
    """A video file, or a folder of numbered images (which may lie in a subfolder such as `img`), upright."""
    path = Path(path).expanduser()
    if not path.exists():
        raise UsageError(f"{path} does not exist.")
    if not path.is_dir():
        return VideoFrames(path, levels)
    return replace(ImageFiles.in_folder(image_folder(path) or path), upright=True, levels=levels)
