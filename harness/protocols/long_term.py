"""VOT's long-term experiments: one pass, in which the target may leave and the tracker gives its confidence."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from harness.datasets.sequence import Sequence
from harness.errors import HarnessError
from harness.geometry.regions import Regions
from harness.geometry.shapes import Box
from harness.media.frames import Frames
from harness.protocols.one_pass import OnePass

LENGTH, FRAMES_BEFORE_JUMP = 200, 5
CANVAS, CONTEXT = 3, 3
"""The canvas's sides over the frame's, and the side of what jumps over the target's longer side."""


class LongTerm(OnePass):
    name = family = experiment = "longterm"
    always_starts_with_code = True


class RgbdLongTerm(LongTerm):
    name, experiment = "longterm-rgbd", "rgbd-unsupervised"


class Redetection(OnePass):
    """The first frame lies at the top left of a black canvas. Then only the target is shown, at the bottom right."""

    name = family = experiment = "redetection"
    always_starts_with_code = True

    def staged(self, sequence: Sequence) -> Sequence:
        box, (left, top, side), (width, height) = _jump(sequence)
        # vot-toolkit forgets `left` and `top`, so its truth is off the target. It scores nothing by that.
        moved = box._replace(x=box.x - left + width - side, y=box.y - top + height - side)
        truth = Regions.of([box] * FRAMES_BEFORE_JUMP + [moved] * (LENGTH - FRAMES_BEFORE_JUMP))
        return Sequence(sequence.name, truth, (width, height), fps=sequence.fps, text=sequence.text)

    def staged_frames(self, sequence: Sequence, frames: Frames) -> Frames:
        return _Canvas(frames, *_jump(sequence)[1:])


def _jump(sequence: Sequence) -> tuple[Box, tuple[int, int, int], tuple[int, int]]:
    """The first box, the left, top and side of the square around it, and the canvas's size."""
    if not (sequence.size and sequence.has_truth[0]):
        raise HarnessError(f"Redetection needs the frame size of {sequence.name}, and its first frame's truth.")
    box, canvas = Box(*sequence.truth.boxes[0].tolist()), (CANVAS * sequence.size[0], CANVAS * sequence.size[1])
    half = int(max(box.w, box.h) * CONTEXT / 2)
    return box, (round(box.centre[0] - half), round(box.centre[1] - half), 2 * half), canvas


def _to_far_edge(start: int, side: int, frame: int, canvas: int) -> tuple[slice, slice]:
    """Along one axis, where the square's pixels lie in the frame and on the canvas. It may overhang both."""
    shift = canvas - side - start
    first = max(start, -shift, 0)
    stop = max(min(start + side, frame), first)
    return slice(first, stop), slice(first + shift, stop + shift)


@dataclass(frozen=True)
class _Canvas(Frames):
    source: Frames
    square: tuple[int, int, int]
    canvas: tuple[int, int]

    def __len__(self) -> int:
        return LENGTH

    def read(self, index: int) -> np.ndarray:
        image, canvas = self._first, np.zeros((*self.canvas[::-1], 3), np.uint8)
        if index < FRAMES_BEFORE_JUMP:
            canvas[: image.shape[0], : image.shape[1]] = image
        else:
            left, top, side = self.square
            rows, canvas_rows = _to_far_edge(top, side, image.shape[0], canvas.shape[0])
            columns, canvas_columns = _to_far_edge(left, side, image.shape[1], canvas.shape[1])
            canvas[canvas_rows, canvas_columns] = image[rows, columns]
        return canvas

    @cached_property
    def _first(self) -> np.ndarray:
        return self.source.read(0)

    def files(self, indices: Iterable[int]) -> list[str]:
        return self.source.files([0])

    def decoding(self) -> str:
        return self.source.decoding()


LONG_TERM, RGBD, REDETECTION = LongTerm(), RgbdLongTerm(), Redetection()
