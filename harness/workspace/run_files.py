"""One sequence's runs, in a folder as the VOT toolkits lay it out."""

import logging
import os
import re
from pathlib import Path

import numpy as np

from harness.errors import HarnessError
from harness.files import read_text
from harness.formats.columns import format_column
from harness.formats.strict import format_regions, parse_column, parse_regions
from harness.workspace.trajectory import Trajectory, with_values

log = logging.getLogger(__name__)


def write_runs(folder: Path, sequence: str, runs: list[Trajectory], pixel_base: int) -> None:
    for run in runs:
        stem = "_".join(filter(None, [sequence, run.target, run.key]))
        (folder / f"{stem}.txt").write_text(format_regions(run.regions.shifted(pixel_base)), encoding="utf-8")
        columns = run.values if run.seconds is None else run.values | {"time": run.seconds}
        for name, numbers in columns.items():
            text = format_column(numbers, is_exact=name.partition("_")[0] != "time")
            (folder / f"{stem}_{name}.value").write_text(text, encoding="utf-8")


def read_runs(folder: Path, pixel_base: int) -> list[Trajectory]:
    """Only what `write_runs` writes."""
    names, runs, last_text = sorted(os.listdir(folder)), [], None  # noqa: PTH208
    for match in filter(None, map(re.compile(rf"{re.escape(folder.name)}(?:_(.+))?_(\d+)\.txt").fullmatch, names)):
        path, prefix = folder / match[0], f"{match[0][:-4]}_"
        # A deterministic tracker's repetitions share one object, which is then scored once.
        if (text := read_text(path)) != last_text:
            last_text, regions = text, parse_regions(text, path).shifted(-pixel_base)
        own = [name for name in names if name.startswith(prefix) and name.endswith(".value")]
        columns = {name[len(prefix) : -len(".value")]: _values(folder / name) for name in own}
        runs.append(
            with_values(Trajectory(match[2], regions, origin=str(path), target=match[1] or "", is_stored=True), columns)
        )
    return runs


def _values(path: Path) -> np.ndarray:
    """They decide no box, so a damaged file is left out."""
    try:
        return parse_column(read_text(path), path)
    except HarnessError as error:
        log.warning("Left out: %s", error)
        return np.empty(0)
