"""Between masks and label images, which give each pixel the number of its object, or 0."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from harness.geometry.exact import Size
from harness.geometry.mask import Mask
from harness.geometry.pixel_sets import FrameSpans
from harness.geometry.regions import Regions
from harness.geometry.vot.since_2020 import spans_of


class Labels(NamedTuple):
    """A label image, kept as the spans of its rows."""

    spans: np.ndarray
    """As in `Mask`."""
    values: np.ndarray
    """Of each span."""
    size: Size

    @classmethod
    def of(cls, image: np.ndarray) -> "Labels":
        (height, width), pixels = image.shape, image.ravel()
        words = np.empty(len(pixels) // 8 + 1, np.uint64)
        words[-1], begins = 0, words.view(bool)[: len(pixels) + 1]
        np.not_equal(pixels[1:], pixels[:-1], out=begins[1:-1])
        begins[::width] = True
        filled = np.flatnonzero(words != 0)  # edges are rare, so they are looked for eight pixels at a time
        within = np.flatnonzero(words[filled].view(bool))
        edges = filled[within >> 3] * 8 + (within & 7)
        kept = np.flatnonzero(pixels[edges[:-1]])
        starts = edges[kept]
        y = starts // width
        spans = np.array([y, starts - y * width, edges[kept + 1] - y * width], np.int32)
        return cls(spans, pixels[starts], (width, height))

    def mask(self, value: int) -> Mask:
        return Mask(self.spans.compress(self.values == value, axis=1), self.size)


def painted(objects: dict[int, Regions], size: Size) -> Iterator[np.ndarray]:
    """A label image for each row. A pixel that several objects claim goes to the smallest, then to the last."""
    spans = {value: spans_of(regions, size) for value, regions in objects.items()}
    for row in range(len(next(iter(objects.values())))):
        image = np.zeros(size[::-1], np.min_scalar_type(max(objects)))
        masks = {value: _mask_of(own, row, size) for value, own in spans.items()}
        for value in sorted(masks, key=lambda value: -masks[value].area):
            image[np.asarray(masks[value])] = value
        yield image


def _mask_of(spans: FrameSpans, row: int, size: Size) -> Mask:
    own = slice(*spans.row.searchsorted([row, row + 1]))
    return Mask(np.array([column[own] for column in spans[1:]], np.int32), size)


def without_shared_pixels(objects: list[Regions], size: Size) -> list[Regions] | None:
    """As a label image would hold them. None if they share no pixel."""
    edges = np.concatenate([spans_of(regions, size).edges(size) for regions in objects])
    if (np.sort(edges[::2])[1:] >= np.sort(edges[1::2])[:-1]).all():
        return None
    numbered = dict(enumerate(objects, 1))
    frames = list(map(Labels.of, painted(numbered, size)))
    return [
        Regions.of(
            numbers if len(numbers) == 1 else frame.mask(value)  # a code stays
            for frame, numbers in zip(frames, regions.rows(), strict=True)
        )
        for value, regions in numbered.items()
    ]
