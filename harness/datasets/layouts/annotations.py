"""What several layouts read in the same way."""

from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from harness.datasets.benchmark import Benchmark
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError
from harness.files import read_text
from harness.folders import entries
from harness.formats.region_files import count_mismatch, read_flags, read_truth
from harness.geometry.regions import Regions

PROMPT_FILES = ("nlp.txt", "language.txt", "prompt.txt")


def kit_sequence(
    name: str, rows: Regions, benchmark: Benchmark, first_frame: int = 1, flagged: np.ndarray | None = None
) -> Sequence:
    """From boxes as the OTB toolkit and its offshoots read them: valid only if all four numbers are above 0.

    `flagged` are the frames in which the benchmark says that the target is absent.
    """
    invalid = np.logical_not((rows.boxes > 0).all(axis=1))
    values = {"absent": invalid}
    if invalid[0]:  # they start from the first box all the same
        values = {"absent": invalid & (np.arange(len(rows)) > 0), "unmeasured": invalid}
    if flagged is not None:  # the tracker starts on the first frame whatever the flags say
        values |= {"absent": values["absent"] | (flagged & (np.arange(len(rows)) > 0)), "missed": flagged}
    row = benchmark.official.get(name, {})
    attributes = tuple(filter(None, (row.get(f"attributes_{benchmark.name}", row.get("attributes")) or "").split(",")))
    truth = rows.shifted(-benchmark.rules.pixel_base)
    return Sequence(name, truth, attributes=attributes, values=values, first_frame=first_frame)


def with_attributes(sequence: Sequence, path: Path, names: tuple[str, ...]) -> Sequence:
    """From a file with a flag for each name, which need not be there."""
    if not path.exists():
        return sequence
    if len(flags := read_flags(path)) != len(names):
        raise HarnessError(f"{path} has {len(flags)} flags, but there are {len(names)} attributes.")
    return replace(sequence, attributes=tuple(compress(names, flags > 0)))


def read_boxes(path: Path, length: int, name: str) -> Regions:
    rows = read_truth(path, polygons=False)
    if len(rows) != length:
        raise count_mismatch(path, len(rows), length, name)
    return rows


def read_first_box(path: Path, length: int) -> Regions:
    """The truth of a test set: its one public box, then NaN."""
    rows = read_truth(path, polygons=False)
    if len(rows) != 1:
        raise HarnessError(f"{path} has {len(rows)} rows, but a sequence of the test set has 1.")
    return Regions.from_boxes(np.vstack([rows.boxes, np.full((length - 1, 4), np.nan)]))


def read_per_frame(path: Path, length: int, name: str) -> np.ndarray:
    numbers = read_flags(path)
    if len(numbers) != length:
        raise count_mismatch(path, len(numbers), length, name)
    return numbers


def read_tags(folder: Path, length: int, name: str) -> dict[str, np.ndarray]:
    """VOT's tag files, which may stop early, and its tag `empty` for the frames that have none."""
    tags = {}
    for path in entries(folder, (".label", ".tag")):
        flags = read_flags(path) > 0
        if flags[length:].any():
            raise count_mismatch(path, len(flags), length, name)
        tags[path.stem] = np.concatenate([flags[:length], np.zeros(max(length - len(flags), 0), bool)])
    if tags:
        tags["empty"] = ~np.any(list(tags.values()), axis=0)
    return tags


def read_properties(path: Path, separator: str) -> dict[str, str]:
    """The `key=value` lines of a file that need not be there."""
    lines = read_text(path).splitlines() if path.is_file() else []
    pairs = (line.partition(separator) for line in lines if separator in line)
    return {key.strip(): value.strip() for key, _, value in pairs}


def read_prompt(folder: Path) -> str:
    """The target in words, if the folder has that."""
    path = next(filter(Path.is_file, (folder / name for name in PROMPT_FILES)), None)
    return " ".join(read_text(path).split()) if path else ""
