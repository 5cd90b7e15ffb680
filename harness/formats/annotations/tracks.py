"""What a reader finds in a file, before that is set against the frames."""

import bisect
import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property

Frame = int | str
"""Its number as the file has it, or its image's name without folder and suffix."""
Shape = tuple[float, ...]
"""x, y, w, h, or a polygon's corners."""
Size = tuple[int, int]
NO_SHAPE: Shape = (math.nan,) * 4


@dataclass
class Track:
    shapes: dict[Frame, Shape] = field(default_factory=dict)
    moves_on: set[int] = field(default_factory=set)
    """The keyframes from which the shape moves evenly to the next one's, or after the last stays."""
    hidden: set[int] = field(default_factory=set)
    """The keyframes that give a shape to move towards, and do not show it."""

    def at(self, frame: Frame) -> Shape | None:
        if frame in self.shapes or not self.moves_on or isinstance(frame, str):
            return None if frame in self.hidden else self.shapes.get(frame)
        place = bisect.bisect(self._keyframes, frame)
        if not place or (before := self._keyframes[place - 1]) not in self.moves_on:
            return None
        if place == len(self._keyframes):
            return self.shapes[before]
        after = self._keyframes[place]
        share = (frame - before) / (after - before)
        return tuple(a + (b - a) * share for a, b in zip(self.shapes[before], self.shapes[after], strict=True))

    @cached_property
    def _keyframes(self) -> list[int]:
        return sorted(map(int, self.shapes))


@dataclass
class Annotations:
    """Those of one video."""

    tracks: dict[str, Track]
    """By id."""
    inspected: Collection[Frame] = ()
    """The frames on which a track with no shape is absent. On the others it is not annotated."""
    first_number: int | None = None
    """What the tool calls a video's first frame."""
    span: range | None = None
    """The frames that the tool showed, if the file says."""
    length_tolerance: int | None = None
    """By how many frames the video may differ from `span`. None if the span may be a part of it."""
    length_advice: str = ""
    size: Size | None = None
    video: str = ""
    """Its name, in a format that can hold several."""
    to_pixels: Callable[[Shape, Size], Shape] | None = None
    """For shapes that are relative to the frame."""
    to_region: Callable[[Shape], Shape] = tuple
    """For shapes that are interpolated in another form than a region's."""
    doubt: str = ""
    """Another reading that fits, and how to choose it."""

    @property
    def frames(self) -> list[Frame]:
        """Those with a shape, in the file's order."""
        return list(dict.fromkeys(frame for track in self.tracks.values() for frame in track.shapes))


def tracks_of(sightings: Iterable[tuple[Frame, str, Shape]]) -> dict[str, Track]:
    """From each shape's frame and track."""
    tracks: dict[str, Track] = {}
    for frame, name, shape in sightings:
        shapes = tracks.setdefault(name, Track()).shapes
        if frame in shapes:
            of = f" of {name!r}" if name else ""
            raise ValueError(f"frame {frame} has two shapes{of}. Give each object an id or a label of its own")
        shapes[frame] = shape
    return tracks


def from_corners(x1: float, y1: float, x2: float, y2: float) -> Shape:
    return x1, y1, x2 - x1, y2 - y1


def from_centre(x: float, y: float, w: float, h: float) -> Shape:
    return x - w / 2, y - h / 2, w, h


def scaled(shape: Shape, size: Size) -> Shape:
    """From fractions of the frame."""
    return tuple(number * size[place % 2] for place, number in enumerate(shape))


def turned(box: Shape, degrees: float, pivot: float) -> Shape:
    """Clockwise, about the point that lies at the share `pivot` of the box's diagonal."""
    if not degrees % 360:
        return box
    x, y, w, h = box
    centre = complex(x + pivot * w, y + pivot * h)
    turn = complex(math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))
    corners = (complex(x + right * w, y + down * h) for right, down in ((0, 0), (1, 0), (1, 1), (0, 1)))
    points = (centre + (corner - centre) * turn for corner in corners)
    return tuple(number for point in points for number in (point.real, point.imag))


def turn_the_short_way(track: Track) -> None:
    """Rewrites the angles, which follow each box, so that none is over half a turn from the one before."""
    angle = 0.0
    for frame in sorted(track.shapes):
        *box, written = track.shapes[frame]
        angle += math.remainder(written - angle, 360)
        track.shapes[frame] = (*box, angle)


def image_key(name: str) -> str:
    """`0001` for `C:\\clips\\0001.jpg`."""
    name = name.replace("\\", "/").rpartition("/")[2]
    stem, _, suffix = name.rpartition(".")
    return stem if stem and suffix[:1].isalpha() else name
