"""The VOT toolkits' result folder for one sequence, which is also the workspace's own format."""

import re
from pathlib import Path

import numpy as np

from harness.datasets.region_files import format_column, format_regions, read_column, read_regions, read_rows
from harness.results.trajectory import Trajectory


def write_runs(folder: Path, sequence: str, runs: list[Trajectory], pixel_base: int) -> None:
    for run in runs:
        stem = f"{sequence}_{run.key}"
        (folder / f"{stem}.txt").write_text(format_regions(run.regions.shifted(pixel_base)), encoding="utf-8")
        columns = run.values if run.seconds is None else run.values | {"time": run.seconds}
        for name, numbers in columns.items():
            (folder / f"{stem}_{name}.value").write_text(format_column(numbers), encoding="utf-8")


def read_runs(folder: Path, pixel_base: int) -> list[Trajectory]:
    files = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    shared_times = folder / f"{folder.name}_time.txt"
    time_columns = read_rows(shared_times).numbers.T if shared_times in files else np.empty((0, 0))
    runs = []
    for path in files:
        if not (match := re.fullmatch(r".+_(\d+)\.txt", path.name)):
            continue
        regions = read_regions(path).shifted(-pixel_base)
        values = {
            other.stem.removeprefix(f"{path.stem}_"): read_column(other)
            for other in files
            if other.suffix == ".value" and other.name.startswith(f"{path.stem}_")
        }
        if 0 < int(match[1]) <= len(time_columns):
            values.setdefault("time", time_columns[int(match[1]) - 1])
        # Times and values that cannot be lined up with the frames are of no use, and decide no box.
        values = {name: numbers for name, numbers in values.items() if len(numbers) == len(regions)}
        runs.append(Trajectory(match[1], regions, values.pop("time", None), values, str(path)))
    return runs
