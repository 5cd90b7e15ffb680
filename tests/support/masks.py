"""Masks written and compared the slow and obvious way, and small datasets of them in VOT's format."""

import itertools
import struct
from typing import NamedTuple

import cv2
import numpy as np

import harness
from support import canvas

SIZE = (40, 30)
BLANK = "m0,0,0,0,0"


class Patch(NamedTuple):
    x: int
    y: int
    pixels: np.ndarray

    @property
    def runs(self):
        runs = [len(list(group)) for _, group in itertools.groupby(self.pixels.ravel())]
        return [0, *runs] if self.pixels.ravel()[:1].any() else runs or [0]

    @property
    def points(self):
        return {(self.x + int(x), self.y + int(y)) for y, x in np.argwhere(self.pixels)}


def line(row):
    """Of a patch, a code, a row of numbers, or a line."""
    if isinstance(row, Patch):
        return "m" + ",".join(map(str, [row.x, row.y, *row.pixels.shape[::-1], *row.runs]))
    return str(row) if isinstance(row, int | str) else ",".join(map(str, map(float, row)))


def write_text(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(line(row) + "\n" for row in rows))
    return path


def _record(row):
    if isinstance(row, Patch):
        runs = [part for run in row.runs for part in [65025, 0] * (run // 65025) + [run % 65025]]
        return struct.pack(f"<B2h{3 + len(runs)}H", 3, row.x, row.y, *row.pixels.shape[::-1], len(runs), *runs)
    if isinstance(row, int):
        return struct.pack("<BI", 0, row)
    return struct.pack("<B4f", 1, *row) if len(row) == 4 else struct.pack(f"<BH{len(row)}f", 2, len(row) // 2, *row)


def write_binary(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(struct.pack("<hI", 1, len(rows)) + b"".join(map(_record, rows)))
    return path


def block(x, y, w, h):
    return Patch(x, y, np.ones((h, w), bool))


def corner(x, y, side=8):
    """A triangle, which is unlike its box."""
    return Patch(x, y, np.tri(side, dtype=bool))


def random_patch(random):
    """Blank, sparse, dense or full; often thin, and often over the frame's edge."""
    shape = random.choice([1, 2, 3, 9, 14, 25], 2)
    return Patch(*random.integers(-8, 18, 2).tolist(), random.random(shape) < random.choice([0, 0.1, 0.5, 0.9, 0.9, 1]))


def random_row(random):
    kind = random.random()
    if kind < 0.6:
        return random_patch(random)
    if kind < 0.7:
        return int(random.integers(3))
    if kind < 0.9:
        return ([*random.integers(-16, 60, 2), *random.integers(0, 50, 2)] / np.float64(2)).tolist()
    return (random.integers(-10, 90, 2 * random.integers(3, 6)) / 2).tolist()


def _extent(row, crops):
    if isinstance(row, Patch):
        if crops and not row.pixels[:, 1:].any():
            return 0, 0, 0, 0
        return canvas.bounds(row.points or [(row.x, row.y)])
    if isinstance(row, int):
        return 0, 0, 0, 0
    corners = canvas.corners([round(number) for number in row], inset=1)
    return (*corners[0], *corners[2]) if len(row) == 4 else canvas.bounds(corners)  # a box stays reversed


def _points(row, crops, left, top, right, bottom):
    window = set(itertools.product(range(left, right + 1), range(top, bottom + 1)))
    if isinstance(row, int) or (isinstance(row, Patch) and crops and not row.pixels[:, 1:].any()):
        return set()
    if isinstance(row, Patch):
        return row.points & window
    if len(row) == 4:
        a, b, c, d = _extent(row, crops)
        return {(x, y) for x, y in window if a <= x <= c and b <= y <= d}
    moved = [(round(x) - left, round(y) - top) for x, y in canvas.corners(row)]
    return {(x + left, y + top) for x, y in canvas.paint(moved, right - left + 1, bottom - top + 1, 2020)}


def painted_overlap(first, truth, ignored, rule, first_is_text):
    """The truth and what is ignored are always text, which `vot2023` crops."""
    is_new = rule == "vot2023"
    lefts, tops, rights, bottoms = zip(_extent(first, is_new and first_is_text), _extent(truth, is_new), strict=True)
    if is_new and (min(lefts) >= max(rights) or min(tops) >= max(bottoms)):
        return 1.0
    window = max(min(lefts), 0), max(min(tops), 0), min(max(rights), SIZE[0] - 1), min(max(bottoms), SIZE[1] - 1)
    if window[0] >= window[2] or window[1] >= window[3]:
        return 0.0
    hidden = _points(ignored, is_new, *window)
    a, b = _points(first, is_new and first_is_text, *window) - hidden, _points(truth, is_new, *window) - hidden
    return len(a & b) / max(len(a | b), 1)


def write_sequence(folder, truth, frames=False, channels=(), size=SIZE):
    """`truth` is rows, or rows by target. Red is the frame's index; depth is 40,000 more, and infrared 100 more."""
    files = {f"_{key}": rows for key, rows in truth.items()} if isinstance(truth, dict) else {"": truth}
    for suffix, rows in files.items():
        write_text(folder / f"groundtruth{suffix}.txt", rows)
    length, channels = len(rows), ["color", *channels]
    described = [f"channels.{name}={name}/%08d.png" for name in channels]
    write_text(folder / "sequence", [*described, "fps=30", f"width={size[0]}", f"height={size[1]}", f"length={length}"])
    for name, index in itertools.product(channels, range(length if frames else 0)):
        pixel = {"color": np.uint8([0, 0, index]), "depth": np.uint16(40_000 + index), "ir": np.uint8(100 + index)}
        (folder / name).mkdir(exist_ok=True)
        image = np.full((*size[::-1], *pixel[name].shape), pixel[name])
        cv2.imwrite(str(folder / name / f"{index + 1:08d}.png"), image)
    return folder


def write_run(root, sequence, rows, experiment="baseline", suffix="001", confidences=None):
    """As the tracker `t` in `root / "results"`."""
    path = write_text(root / "results" / "t" / experiment / sequence / f"{sequence}_{suffix}.txt", rows)
    if confidences is not None:
        write_text(path.with_name(f"{path.stem}_confidence.value"), list(map(str, confidences)))
    return path


def report(root, protocol, **options):
    """The rows for the results in `root / "results"`, on `root / "sequences"`."""
    folders = {"data": root / "sequences", "results": root / "results"}
    return harness.report("vot-folder", protocol=protocol, json=True, **folders, **options)
