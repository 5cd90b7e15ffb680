"""The VOT toolkits' result folder for one sequence, as any of them wrote it."""

import logging
import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from harness.errors import HarnessError
from harness.files import read_text
from harness.formats.region_files import read_column, read_region_file, read_rows
from harness.formats.vot_binary import read_binary
from harness.geometry.number_rows import NumberRows
from harness.geometry.regions import Regions
from harness.names import name_key
from harness.workspace.trajectory import Trajectory, with_values

log = logging.getLogger(__name__)
_RUN_FILE = re.compile(r"([^.].*)_([0-9]+)\.(txt|bin)", re.IGNORECASE)


def run_files(folder: Path, names: list[str] | None = None) -> dict[tuple[str, str], str]:
    """The name of each run's file, by its target and its key. As in the toolkit, a .txt wins over a .bin."""
    matches = list(filter(None, map(_RUN_FILE.fullmatch, sorted(names or os.listdir(folder)))))  # noqa: PTH208
    alone = {("", match[2]): match[0] for match in matches if name_key(match[1]) == name_key(folder.name)}
    prefix = f"{folder.name}_"
    return alone or {(match[1][len(prefix) :], match[2]): match[0] for match in matches if match[1].startswith(prefix)}


def read_runs(folder: Path, pixel_base: int) -> list[Trajectory]:
    names = os.listdir(folder)  # noqa: PTH208
    files = run_files(folder, names)
    shared_times = _shared_times(folder, names, {key: name for (target, key), name in files.items() if not target})
    runs: list[Trajectory] = []
    run: Trajectory | None = None
    for (target, key), name in files.items():
        path, prefix = folder / name, f"{name[:-4]}_"
        # A deterministic tracker's repetitions share one object, which is then scored once.
        if not (run and _is_copy(path, Path(run.origin))):
            run = read_run(path, key, pixel_base)
        run = replace(run, key=key, origin=str(path), target=target)
        columns = {"time": shared_times[key]} if key in shared_times else {}
        for other in names:
            if other.endswith(".value") and other.startswith(prefix):
                columns[other.removeprefix(prefix).removesuffix(".value")] = read_values(folder / other)
        runs.append(with_columns(run, columns))
    return runs


def read_run(path: Path, key: str, pixel_base: int) -> Trajectory:
    """One file's regions, without times or values."""
    if path.suffix.lower() == ".bin":
        return Trajectory(key, read_binary(path).shifted(-pixel_base), origin=str(path))
    regions, file = read_region_file(path)
    return Trajectory(
        key, _with_old_codes(regions).shifted(-pixel_base), origin=str(path),
        remarks=(file.doubt,) if file.doubt else (), was_corners=bool(file.columns and "right" in file.columns.form),
    )  # fmt: skip


def with_columns(run: Trajectory, columns: dict[str, np.ndarray]) -> Trajectory:
    """As `with_values`. pytracking has left the initialisation out of its times."""
    if 0 < len(columns.get("time", ())) == len(run.regions) - 1:
        columns = columns | {"time": np.append(np.nan, columns["time"])}
        run = run.remarked("The times lack one row, which is taken to be the first frame's")
    return with_values(run, columns)


def _with_old_codes(regions: Regions) -> Regions:
    """The toolkit of 2013 writes the code 1 as `NaN,NaN,NaN,-1`, and the others likewise."""
    numbers, counts = regions.as_rows().numbers, regions.as_rows().counts
    if not (len(regions) and np.isnan(numbers[0, 0]) and numbers[0, 3] == -1):
        return regions
    is_code = regions.is_box & np.isnan(numbers[:, 0])
    codes = np.full_like(numbers, np.nan)
    codes[:, 0] = np.abs(np.nan_to_num(numbers[:, 3]))
    return Regions(NumberRows(np.where(is_code[:, None], codes, numbers), np.where(is_code, 1, counts)))


def _is_copy(path: Path, accepted: Path) -> bool:
    return path.stat().st_size == accepted.stat().st_size and path.read_bytes() == accepted.read_bytes()


def _shared_times(folder: Path, names: list[str], files: dict[str, str]) -> dict[str, np.ndarray]:
    """MATLAB and got10k keep one file of times, with a column for each repetition and zeros in the rest."""
    name = f"{next(iter(files.values()), '').rpartition('_')[0]}_time.txt"
    if name not in names:
        return {}
    keys = [key for key in files if int(key) > 0]
    try:
        try:  # the unused columns would cost more to parse than the boxes do
            lines = read_text(folder / name).splitlines() or [","]
            table = np.loadtxt(lines, delimiter=",", usecols=[int(key) - 1 for key in keys], ndmin=2)
            return dict(zip(keys, table.T, strict=True))
        except ValueError:
            table = read_rows(folder / name).numbers
            return {key: table[:, int(key) - 1] for key in keys if int(key) <= table.shape[1]}
    except HarnessError as error:
        log.warning("Left out: %s", error)
        return dict.fromkeys(keys, np.empty(0))


def read_values(path: Path) -> np.ndarray:
    """Times or other values. They decide no box, so a file that holds no numbers is left out."""
    try:
        return read_column(path)
    except HarnessError as error:
        log.log(logging.WARNING if path.stem.endswith("_time") else logging.DEBUG, "Left out: %s", error)
        return np.empty(0)
