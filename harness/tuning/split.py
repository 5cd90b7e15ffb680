"""Divides sequences between the search and the held-out check, keeping each video on one side."""

import hashlib
import re
from collections.abc import Iterable

from harness.datasets.dataset import Dataset
from harness.errors import UsageError
from harness.media.frames import ImageFiles

HELD_OUT_SHARE = 1 / 3


def split(dataset: Dataset, names: list[str], held_out: list[str] | None) -> tuple[list[str], list[str]]:
    """The sequences to search on, shuffled, and those held out. No seed moves a sequence across."""
    videos = _videos(dataset, dict.fromkeys([*names, *(held_out or [])]))
    videos.sort(key=lambda targets: hashlib.sha256(targets[0].encode()).digest())
    if held_out is None:
        held_out = [name for targets in videos[: max(round(len(videos) * HELD_OUT_SHARE), 1)] for name in targets]
    search = [name for targets in videos if not set(targets) & set(held_out) for name in targets]
    if not search:
        raise UsageError("Tuning needs one video to search on and another to hold out. Give it more sequences.")
    return search, sorted(name for targets in videos for name in targets if name not in search)


def _videos(dataset: Dataset, names: Iterable[str]) -> list[list[str]]:
    """Sequences that share any mark, directly or through another, are one video."""
    groups: list[tuple[set[object], list[str]]] = []
    for name in names:
        marks, targets = _marks(dataset, name), [name]
        for group in [group for group in groups if group[0] & marks]:
            groups.remove(group)
            marks, targets = marks | group[0], targets + group[1]
        groups.append((marks, targets))
    return [sorted(targets) for _, targets in groups]


def _marks(dataset: Dataset, name: str) -> set[object]:
    """The video that the benchmark names, the files, and (for copies of the files) a picture."""
    frames = dataset.layout.frames(name)
    marks: set[object] = {dataset.benchmark.official.get(name, {}).get("video") or name}
    if isinstance(frames, ImageFiles):
        first = (frames.folder / frames.names[0]).resolve()
        marks.add((first.parent, re.sub(r"\d+$", "", first.stem)))
    image = frames.read(0)
    if (image != image[0, 0]).any():  # many videos start from black
        marks.add(hashlib.sha256(image.tobytes()).digest())
    return marks
