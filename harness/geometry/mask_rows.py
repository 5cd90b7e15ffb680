"""The masks of many frames, as one array of spans. No frame's pixels are ever laid out."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from harness.geometry.mask import Mask
from harness.geometry.number_rows import narrowest

LONGEST_SIDE, MOST_PIXELS, FURTHEST = 20_000, 100_000_000, 1_000_000
MOST_SPANS = 40_000_000
"""In one file."""
MASKS_AT_ONCE = 250
"""Which keeps the arrays in the processor's cache."""

_MOST_OF_FRAME = 1.1
_ROW = np.dtype(
    [
        ("is_mask", bool),
        ("patch", np.int32, 4),  # x, y, w, h, as its file gives them
        ("box", np.int32, 4),  # around its set pixels; if it has none, the patch's corner
        ("first", np.int64),  # its spans
        ("count", np.int64),
        ("is_cropped", bool),  # today's VOT toolkit crops a mask that it reads from text
    ]
)


class BadMask(ValueError):
    def __init__(self, row: int, cause: str) -> None:
        super().__init__(cause)
        self.row = row


class Encoded(NamedTuple):
    """Masks as VOT writes them: each is a patch, and runs along its rows that alternate, background first."""

    patches: np.ndarray
    runs: np.ndarray
    counts: np.ndarray
    """How many of the runs each mask has."""


@dataclass(frozen=True, eq=False)
class MaskRows:
    rows: np.ndarray
    kept_spans: np.ndarray | None
    """As in `Mask`. None once they have been measured and let go."""

    @classmethod
    def none(cls, count: int) -> "MaskRows":
        return cls(np.zeros(count, _ROW), np.empty((3, 0), np.int16))

    @classmethod
    def of(cls, masks: list[Mask]) -> "MaskRows":
        counts = np.array([mask.spans.shape[1] for mask in masks])
        made = cls._of_spans(np.hstack([mask.spans for mask in masks]), counts, np.zeros((len(masks), 4)), False)
        made.rows["patch"] = made.rows["box"]
        return made

    @classmethod
    def decoded(cls, encoded: Callable[[slice], Encoded], count: int, is_text: bool) -> "MaskRows":
        """From what gives any few of `count` masks. An absurd one raises `BadMask` before memory is taken for it."""
        _keep_freed_memory()
        parts, room = [cls.none(0)], MOST_SPANS
        for start in range(0, count, MASKS_AT_ONCE):
            try:
                parts.append(cls._decoded(encoded(slice(start, start + MASKS_AT_ONCE)), is_text, room))
            except BadMask as error:
                raise BadMask(start + error.row, str(error)) from None
            room -= parts[-1].counts.sum()
        return cls.joined(parts)

    @classmethod
    def _decoded(cls, encoded: Encoded, is_text: bool, room: int) -> "MaskRows":
        patches, runs, counts = encoded
        x, y, width, height = patches.astype(np.int64).T
        _refuse((width < 0) | (height < 0), "a mask's width or height is below 0")
        _refuse(np.maximum(width, height) > LONGEST_SIDE, f"a mask's side is over the limit of {LONGEST_SIDE:,} pixels")
        _refuse(width * height > MOST_PIXELS, f"a mask is over the limit of {MOST_PIXELS // 10**6} megapixels")
        _refuse(np.maximum(abs(x), abs(y)) > FURTHEST, f"a mask's coordinate is over the limit of {FURTHEST:,}")
        stops = np.cumsum(counts)
        if runs.size and not 0 <= runs.min() <= runs.max() <= MOST_PIXELS:
            wrong = ((runs < 0) | (runs > MOST_PIXELS)).argmax()
            raise BadMask(int(stops.searchsorted(wrong, "right")), f"a mask cannot have a run of {runs[wrong]} pixels")
        reached = np.zeros(len(runs) + 1, np.int64)
        np.cumsum(runs, out=reached[1:])
        before = reached[stops - counts]
        _refuse(reached[stops] - before > width * height, "a mask's runs hold more pixels than its width and height")

        counts, places = counts // 2, counting_from(stops - counts + 1, counts // 2, step=2)
        starts = (reached[places] - before.repeat(counts)).astype(np.int32)
        lengths, widths = runs[places].astype(np.int32), np.maximum(width, 1).astype(np.int32).repeat(counts)
        spans = np.empty((3, len(starts)), np.int32)
        row, left, right = spans
        np.divide(starts, widths, out=row, casting="unsafe")  # several times as fast as dividing integers
        np.subtract(starts, row * widths, out=left)
        np.add(left, lengths, out=right)
        odd = np.flatnonzero((right > widths) | (lengths == 0))
        pieces = np.where(lengths[odd] > 0, (right[odd] - 1) // widths[odd] + 1, 0)
        np.add.at(counts, np.cumsum(counts).searchsorted(odd, "right"), pieces - 1)
        _refuse(np.cumsum(counts) > room, f"the masks up to here are over the limit of {MOST_SPANS:,} spans")
        spans = _cut_at_row_ends(spans, odd, pieces, widths[odd]) if len(odd) else spans
        spans[0] += y.astype(np.int32).repeat(counts)
        spans[1:] += x.astype(np.int32).repeat(counts)
        return cls._of_spans(spans, counts, patches, is_text)

    @classmethod
    def _of_spans(cls, spans: np.ndarray, counts: np.ndarray, patches: np.ndarray, is_text: bool) -> "MaskRows":
        rows, filled = np.zeros(len(counts), _ROW), counts > 0
        rows["is_mask"], rows["is_cropped"], rows["patch"], rows["count"] = True, is_text, patches, counts
        rows["first"], rows["box"][:, :2] = np.cumsum(counts) - counts, patches[:, :2]
        first = rows["first"][filled]
        left, right = np.minimum.reduceat(spans[1], first), np.maximum.reduceat(spans[2], first)
        top, bottom = spans[0, first], spans[0, first + counts[filled] - 1] + 1
        rows["box"][filled] = np.column_stack([left, top, right - left, bottom - top])
        is_near = np.abs(rows["box"]).max(initial=0) < 2**14
        return cls(rows, spans.astype(np.int16) if is_near else spans)

    @classmethod
    def joined(cls, parts: list["MaskRows"]) -> "MaskRows":
        rows = np.concatenate([part.rows for part in parts], dtype=_ROW)
        rows["first"] = np.cumsum(rows["count"]) - rows["count"]
        is_whole = all(part.kept_spans is not None for part in parts)
        return cls(rows, np.hstack([part.spans for part in parts]) if is_whole else None)

    def spread(self, is_mask: np.ndarray) -> "MaskRows":
        """With rows that hold no mask between these."""
        rows = np.zeros(len(is_mask), _ROW)
        rows[is_mask] = self.rows
        return replace(self, rows=rows)

    def without_spans(self) -> "MaskRows":
        """In as few bytes as hold the rest."""
        fields = {name: self.rows[name] * (name not in ("first", "count")) for name in _ROW.names or ()}
        kinds = [(name, narrowest(values).dtype, values.shape[1:]) for name, values in fields.items()]
        rows = np.empty(len(self.rows), kinds)
        for name, values in fields.items():
            rows[name] = values
        return MaskRows(rows, None)

    def check_fit(self, size: tuple[int, int]) -> None:
        """A patch may lie over the frame's edge, but one that is clearly larger was made for other frames."""
        if (is_large := (self.patches[:, 2:] > np.multiply(size, _MOST_OF_FRAME)).any(axis=1)).any():
            sizes = *self.patches[is_large.argmax(), 2:], *size
            _refuse(is_large, "the mask is {} x {}, but the frame is only {} x {}".format(*sizes))

    def are_shrunken_frames(self, size: tuple[int, int]) -> np.ndarray:
        """Uncropped, at the frame's corner and of its shape, but smaller."""
        x, y, width, height = self.patches.T
        has_its_shape = np.abs(width * size[1] / size[0] - height) <= 1
        is_uncropped = (self.counts > 0) & (self._reach < self.patches[:, 2:]).all(axis=1)
        return (x == 0) & (y == 0) & (width < size[0] - 1) & has_its_shape & is_uncropped

    def __getitem__(self, rows: Any) -> "MaskRows":
        return replace(self, rows=self.rows[rows])

    @property
    def is_mask(self) -> np.ndarray:
        return self.rows["is_mask"]

    @property
    def boxes(self) -> np.ndarray:
        return self.rows["box"]

    @property
    def patches(self) -> np.ndarray:
        return self.rows["patch"]

    @property
    def counts(self) -> np.ndarray:
        """Of each row's spans."""
        return self.rows["count"]

    @property
    def spans(self) -> np.ndarray:
        """Of these rows, end to end."""
        if self.kept_spans is None:
            raise RuntimeError("The masks have been let go. A metric that needs their pixels names a `per_frame`.")
        first, counts = self.rows["first"][self.counts > 0], self.counts[self.counts > 0]
        if len(first) and (first[1:] == (first + counts)[:-1]).all():
            return self.kept_spans[:, first[0] : first[-1] + counts[-1]]
        return self.kept_spans[:, counting_from(first, counts)]

    def mask(self, row: int) -> Mask:
        return Mask(self[[row]].spans.astype(np.int32))

    def in_parts(self) -> Iterator["MaskRows"]:
        return (self[start : start + MASKS_AT_ONCE] for start in range(0, len(self.rows), MASKS_AT_ONCE))

    def checksums(self) -> np.ndarray:
        """Equal for masks with the same pixels, however their spans are cut."""
        sums = [np.empty(0, np.int64)]
        for part in self.in_parts():
            y, left, right = part.spans
            row = y.astype(np.int64) << 32
            sums.append(sums_of(_scrambled(row + right) - _scrambled(row + left), part.counts))
        return np.concatenate(sums)

    def has_pixels_of(self, other: "MaskRows") -> np.ndarray:
        """For each row."""
        if np.array_equal(self.counts, other.counts) and np.array_equal(self.spans, other.spans):
            return np.ones(len(self.rows), bool)
        return self.checksums() == other.checksums()

    @property
    def _reach(self) -> np.ndarray:
        """How many of its patch's columns and rows a mask needs."""
        return np.add(self.boxes[:, :2], self.boxes[:, 2:], dtype=np.int32) - self.patches[:, :2]

    @property
    def is_erased(self) -> np.ndarray:
        """Cropping takes a mask with no pixel beyond its first column for a blank one."""
        return self.rows["is_cropped"] & (self._reach[:, 0] <= 1)

    @property
    def is_thin(self) -> np.ndarray:
        """To today's VOT toolkit, a mask that is one pixel thick is empty."""
        return self.is_mask & (np.where(self.rows["is_cropped"][:, None], self.boxes[:, 2:], self._reach) <= 1).any(1)

    def encoded(self) -> Encoded:
        """The last background run is left out. Cropping will erase no mask that it did not erase before."""
        patches, counts = self.patches.astype(np.int64), self.counts
        patches[(self._reach[:, 0] == 1) & ~self.rows["is_cropped"] & (counts > 0)] += [-1, 0, 1, 0]
        x, y, width = (side.repeat(counts) for side in patches.T[:3])
        row, left, right = self.spans
        starts = (row - y) * width + left - x
        stops, is_first = starts + right - left, np.zeros(len(starts) + 1, bool)
        is_first[np.cumsum(counts) - counts] = True
        previous = np.where(is_first[:-1], 0, np.roll(stops, 1))
        begins = is_first[:-1] | (starts > previous)  # a run goes on over the end of a row
        lengths = np.add.reduceat(stops - starts, np.flatnonzero(begins))
        runs = np.column_stack([(starts - previous)[begins], lengths]).ravel()
        return Encoded(patches, runs, 2 * sums_of(begins, counts))


@functools.cache
def _keep_freed_memory() -> None:
    """Once glibc has freed a block this large it reuses smaller ones. Fresh pages would take a fifth of the time."""
    np.empty(16 << 20, np.uint8)


def _cut_at_row_ends(spans: np.ndarray, odd: np.ndarray, pieces: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Each of the `odd` spans, which are empty or go on into further rows, becomes that many `pieces`."""
    copies = np.ones(spans.shape[1], np.intp)
    copies[odd] = pieces
    spans = spans.take(np.arange(len(copies)).repeat(copies), axis=1)
    piece, widths = counting_from(np.zeros(len(odd), np.int32), pieces), widths.repeat(pieces)
    places = (odd + np.cumsum(pieces - 1) - (pieces - 1)).repeat(pieces) + piece
    spans[0, places] += piece
    spans[1:, places] = np.clip(spans[1:, places] - piece * widths, 0, widths)
    return spans


def counting_from(starts: np.ndarray, counts: np.ndarray, step: int = 1) -> np.ndarray:
    """The ranges that begin at `starts` and have `counts` numbers, end to end."""
    numbers = (starts - step * (np.cumsum(counts) - counts)).repeat(counts)
    numbers += np.arange(0, step * len(numbers), step, dtype=numbers.dtype)
    return numbers


def sums_of(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Of each stretch of `counts` values."""
    sums, filled = np.zeros(len(counts), np.result_type(values, np.int64)), counts > 0
    sums[filled] = np.add.reduceat(values, (np.cumsum(counts) - counts)[filled], dtype=sums.dtype)
    return sums


def _scrambled(numbers: np.ndarray) -> np.ndarray:
    """In place."""
    numbers *= 0x2545F4914F6CDD1D
    numbers ^= numbers >> 29
    return numbers


def _refuse(is_wrong: np.ndarray | np.bool_, cause: str) -> None:
    if is_wrong.any():
        raise BadMask(int(is_wrong.argmax()), cause)
