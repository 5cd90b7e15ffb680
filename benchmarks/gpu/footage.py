"""A benchmark of VOT2016's size, from a few real videos."""

from collections.abc import Callable, Iterable
from itertools import cycle, islice
from pathlib import Path

import harness
from harness.datasets.benchmark import read_table
from harness.datasets.sequence import Sequence
from harness.formats.strict import format_regions
from harness.media.frames import Frames


def write_video(
    folder: Path, sequence: Sequence, frames: Frames, order: Iterable[int], place: Callable[[str, Path], object]
) -> None:
    """`place` copies or links each frame's file."""
    folder.mkdir(parents=True)
    (folder / "groundtruth.txt").write_text(format_regions(sequence.truth[(order := list(order))]))
    for number, file in enumerate(frames.files(order), 1):
        place(file, folder / f"{number:08d}.jpg")


def imitate_vot2016(videos: Path, folder: Path, most_frames: int | None) -> None:
    """60 sequences with VOT2016's names and lengths, each a video played forwards and backwards."""
    dataset = harness.open_dataset("folder", videos.resolve())
    for row, (sequence, frames) in zip(read_table("vot2016.tsv"), cycle(map(dataset.load, dataset.names))):
        bounce = cycle([*range(len(sequence) - 1), *range(len(sequence) - 1, 0, -1)])
        order = islice(islice(bounce, int(row["length"])), most_frames)
        write_video(folder / row["name"], sequence, frames, order, lambda file, link: link.symlink_to(file))
