"""VOT's masks as text: `m`, then x,y,w,h and the runs."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from harness.errors import SequenceFault
from harness.geometry.mask_rows import BadMask, Encoded, MaskRows
from harness.geometry.regions import Regions

_MASK_LINE = re.compile(r"^m-?\d", re.MULTILINE)
_WHOLE_LINE = re.compile(r"m(-[1-9])?\d*(?<=\d)(,(-[1-9])?\d*(?<=\d)){3,}", re.ASCII)
_STAND_IN = "0,0,0,0"


def split_masks(text: str, path: Path) -> tuple[str, Callable[[Regions, Any], Regions]]:
    """The text with a box in each mask's place, and what puts the masks back, given each row's line number."""
    if "m" not in text or not _MASK_LINE.search(text):
        return text, lambda regions, line_numbers: regions
    lines = text.split("\n")
    places = [place for place, line in enumerate(lines) if _MASK_LINE.match(line)]
    try:
        masks = parse_masks([lines[place].rstrip(", \t") for place in places])
    except BadMask as error:
        raise SequenceFault(f"{path}, line {places[error.row] + 1}: {error}.") from None
    for place in places:
        lines[place] = _STAND_IN
    numbers = np.array(places) + 1
    return "\n".join(lines), lambda regions, line_numbers: regions.with_masks(masks, np.isin(line_numbers, numbers))


def parse_masks(lines: list[str]) -> MaskRows:
    return MaskRows.decoded(lambda some: _parsed(lines[some]), len(lines), is_text=True)


def _parsed(lines: list[str]) -> Encoded:
    counts = np.array([line.count(",") + 1 for line in lines])
    numbers = np.empty(0, np.int64)
    joined = ",".join([line[1:] for line in lines]).encode()
    with suppress(ValueError, DeprecationWarning):
        numbers = np.fromstring(joined, np.int64, sep=",")
    # NumPy passes over blanks, and reads a lone minus as 0.
    others = joined.translate(None, b"0123456789,")
    if len(numbers) != counts.sum() or counts.min() < 4 or (others and others != b"-" * np.count_nonzero(numbers < 0)):
        row = next((row for row, line in enumerate(lines) if not _WHOLE_LINE.fullmatch(line)), 0)
        raise BadMask(row, "a mask is `m` and then whole numbers between commas: x, y, w, h and its runs")
    heads, is_run = (np.cumsum(counts) - counts)[:, None] + np.arange(4), np.ones(len(numbers), bool)
    is_run[heads] = False
    return Encoded(numbers[heads].clip(-(2**31) + 1, 2**31 - 1), numbers[is_run], counts - 4)


def mask_lines(masks: MaskRows) -> list[str]:
    """Without their ends. Each has its last background run, as the toolkit's do."""
    lines = []
    for patches, runs, counts in map(MaskRows.encoded, masks.in_parts()):
        for patch, own in zip(patches.tolist(), np.split(runs, np.cumsum(counts)[:-1]), strict=True):
            rest = patch[2] * patch[3] - int(own.sum())
            numbers = [*patch, *own.tolist(), *[rest] * (rest > 0 or not len(own))]
            lines.append("m" + str(numbers)[1:-1].replace(" ", ""))
    return lines
