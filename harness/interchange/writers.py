"""Each export format: which protocols it holds, and how it lays one sequence's runs out in a folder."""

import json
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from harness import registry
from harness.datasets.benchmark import Stack
from harness.foreign.mask_folders import ONE_PASS_THROUGH_MASKS
from harness.foreign.otb_format import write_mat
from harness.foreign.other_benchmarks import PYTRACKING_PREFIXES
from harness.foreign.results import skipped_rows
from harness.formats.strict import format_regions
from harness.geometry.regions import Code, Regions
from harness.interchange.davis_format import write_davis
from harness.metrics.evidence import Run
from harness.metrics.one_pass_frames import missing_rows
from harness.protocols.robustness import DISTURBANCES
from harness.version import VERSION
from harness.workspace.manifest import Manifest
from harness.workspace.run_files import write_runs

ONE_PASS = ("ope", "unsupervised")
VOT_PROTOCOLS = (
    "reset", "realtime", "multistart", "multistart-realtime", "multistart-rgbt", "longterm", "longterm-rgbd",
    "redetection", "vots", *ONE_PASS,
)  # fmt: skip
"""Of two that share an experiment's folder, the earlier is exported unless the other is the benchmark's own."""
GOT10K_RUNS = 3


@dataclass(frozen=True)
class Format:
    protocols: tuple[str, ...]
    write: Callable[[Path, Manifest, list[Run]], None]
    is_submission: bool = True
    """It is a .zip of a whole benchmark, and not a folder of files that each stand alone."""
    max_runs: int | None = None
    """How many repetitions it holds."""
    is_one_box: bool = False
    """It holds one box for each frame: no polygon, mask or second target."""
    is_compressed: bool = True
    shares_folders: bool = False
    """Every benchmark's files lie in one folder."""


def identifier(label: str) -> str:
    """A label as the toolkits accept it, in file names too."""
    return re.sub(r"[^A-Za-z0-9_-]+", "-", label).strip("-")[-80:] or "tracker"


def _boxes(run: Run) -> np.ndarray:
    """A box for every row, in the benchmark's pixels: the truth for the code 1, and an empty box for other codes."""
    regions = run.regions.with_first(run.truth) if run.regions.is_code[0] else run.regions
    if run.rules.missing_rows != "refused":  # an imported file that ended early does so again
        regions = regions[~missing_rows(regions)]
    return np.where(regions.is_code[:, None], 0, regions.outlines.shifted(run.rules.pixel_base).boxes)


def _box_lines(run: Run) -> str:
    """A server would average NaN into the whole score, so such a box becomes an empty one."""
    boxes = _boxes(run)
    return format_regions(Regions.from_boxes(np.where(np.isfinite(boxes).all(axis=1, keepdims=True), boxes, 0)))


def _write_otb(folder: Path, manifest: Manifest, runs: list[Run]) -> None:
    sequence = runs[0].sequence
    first_annotated = sequence.first_frame - skipped_rows(registry.find("dataset", manifest.dataset), sequence.name)
    cells = []
    for number, run in enumerate(runs):
        cell: dict[str, Any] = {"res": _boxes(run), "type": "rect", "len": float(len(run.frames))}
        cell |= {"annoBegin": float(first_annotated), "startFrame": float(sequence.first_frame + run.frames[0])}
        if manifest.protocol == "sre":
            cell["shiftType"] = DISTURBANCES[number]
        if len(updates := (seconds := _seconds(run, manifest)[1:])[seconds > 0]):
            cell["fps"] = 1 / updates.mean()
        cells.append(cell)
    write_mat(folder / f"{sequence.name}_{identifier(manifest.label)}.mat", cells)


def _seconds(run: Run, manifest: Manifest) -> np.ndarray:
    """0 where there is no time. A batched run has none that others would not mistake for one stream's."""
    seconds = None if manifest.batched else run.trajectory.seconds
    return np.zeros(len(run.frames)) if seconds is None else np.nan_to_num(seconds)


def _write_vot(folder: Path, manifest: Manifest, runs: list[Run]) -> None:
    name = runs[0].sequence.name
    trajectories = []
    for run in runs:
        regions = run.regions
        if manifest.protocol in ONE_PASS:
            regions = regions.with_first(Regions.of([Code.INITIALISED]))
        seconds = None if manifest.batched else run.trajectory.seconds
        # The harness's own measurements are no properties of the tracker.
        values = {key: numbers for key, numbers in run.trajectory.values.items() if not key.startswith("time_")}
        trajectories.append(replace(run.trajectory, regions=regions, seconds=seconds, values=values))
    (target := folder / manifest.experiment / name).mkdir(parents=True)
    write_runs(target, name, trajectories, runs[0].rules.pixel_base)


def write_vot_manifest(folder: Path, manifest: Manifest, stack: Stack | None) -> None:
    configuration = {"command": manifest.label, "label": manifest.label, "protocol": "harness"}
    fields = {
        "identifier": identifier(manifest.label),
        "configuration": configuration | {"arguments": manifest.identity.get("params", {}), "env": {}},
        "timestamp": datetime.now().strftime("%Y-%m-%dT%H-%M-%S.%f"),
        "platform": sys.platform,
        "python": sys.version,
        "toolkit": f"tracking-harness {VERSION}",
        "stack": stack.name if stack else manifest.dataset,
    }
    text = "".join(f"{key}: {json.dumps(value)}\n" for key, value in fields.items())
    (folder / "manifest.yml").write_text(text, encoding="utf-8")


def _write_got10k(folder: Path, manifest: Manifest, runs: list[Run]) -> None:
    name = runs[0].sequence.name
    (folder / name).mkdir()
    for number, run in enumerate(runs, 1):
        (folder / name / f"{name}_{number:03d}.txt").write_text(_box_lines(run), encoding="utf-8")
    times = np.column_stack([_seconds(run, manifest) for run in runs])
    np.savetxt(folder / name / f"{name}_time.txt", times, fmt="%.8g", delimiter=",")


def _write_trackingnet(folder: Path, manifest: Manifest, runs: list[Run]) -> None:
    (folder / f"{runs[0].sequence.name}.txt").write_text(_box_lines(runs[0]), encoding="utf-8")


def _write_lasot(folder: Path, manifest: Manifest, runs: list[Run]) -> None:
    (own := folder / f"{identifier(manifest.label)}_tracking_result").mkdir(exist_ok=True)
    _write_trackingnet(own, manifest, runs)


def _write_pytracking(folder: Path, manifest: Manifest, runs: list[Run]) -> None:
    """As the tracker with that name and the parameters `default`."""
    name = runs[0].sequence.name
    if manifest.dataset.startswith(("otb", "tcolor")):
        name = name.replace("-", "_")
    (own := folder / identifier(manifest.label) / "default").mkdir(parents=True, exist_ok=True)
    name = PYTRACKING_PREFIXES.get(manifest.dataset, "") + name
    (own / f"{name}.txt").write_text(_box_lines(runs[0]).replace(",", "\t"), encoding="utf-8")
    np.savetxt(own / f"{name}_time.txt", _seconds(runs[0], manifest), fmt="%.8g")


FORMATS = {
    "otb": Format((*ONE_PASS, "tre", "sre"), _write_otb, is_submission=False, max_runs=1, is_one_box=True),
    "vot": Format(VOT_PROTOCOLS, _write_vot, is_compressed=False),
    "got10k": Format(ONE_PASS, _write_got10k, max_runs=GOT10K_RUNS, is_one_box=True),
    "trackingnet": Format(ONE_PASS, _write_trackingnet, max_runs=1, is_one_box=True),
    "lasot": Format(ONE_PASS, _write_lasot, is_submission=False, max_runs=1, is_one_box=True),
    "pytracking": Format(
        ONE_PASS, _write_pytracking, is_submission=False, max_runs=1, is_one_box=True, shares_folders=True
    ),
    "davis": Format(ONE_PASS_THROUGH_MASKS, write_davis, is_submission=False),
}
