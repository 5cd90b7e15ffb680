"""Other toolkits' results, read where they lie."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from harness import registry
from harness.datasets.benchmark import Benchmark
from harness.datasets.dataset import Dataset
from harness.errors import HarnessError, UsageError
from harness.folders import entries, subfolders
from harness.foreign.file_names import SequenceNames
from harness.foreign.finder import ExperimentFiles, find_experiments
from harness.foreign.first_rows import with_whole_corners
from harness.foreign.mask_folders import ONE_PASS_THROUGH_MASKS, is_mask_folder, read_mask_runs
from harness.foreign.otb_format import read_mat
from harness.foreign.vot_runs import read_run, read_runs, read_values
from harness.protocols.protocol import Protocol
from harness.workspace.trajectory import Trajectory, with_values

log = logging.getLogger(__name__)
_ONE_PASS = "unsupervised"
_TIMES = "_time.txt"
_PROTOCOL_OF = {_ONE_PASS: "ope", "baseline": "reset or multistart"}


@dataclass(frozen=True)
class ForeignResults:
    """One tracker's results under one protocol."""

    label: str
    paths: dict[str, Path]
    """The file or folder of each sequence."""
    protocol: Protocol
    dataset: Dataset
    passed_over: tuple[str, ...] = ()
    """Why each of the other trackers in the searched folder is not among those found."""

    def read(self, sequence: str) -> list[Trajectory]:
        path = self.paths[sequence]
        if self.dataset.layout.has_mask_files and is_mask_folder(path):
            return read_mask_runs(path, self.dataset, sequence, self.protocol)
        if (kind := path.suffix.lower()) == ".txt":
            runs = self._text(path)
        else:
            runs = self._mat(path, sequence) if kind == ".mat" else read_runs(path, self._base)
        if self.protocol.experiment == _ONE_PASS:
            runs = [self._without_skipped_rows(run, sequence) for run in runs]
        if any(run.was_corners for run in runs):
            runs = with_whole_corners(runs, self.dataset.layout.sequence(sequence))
        return runs

    @property
    def _base(self) -> int:
        return self.dataset.benchmark.rules.pixel_base

    @cached_property
    def _time_files(self) -> dict[str, Path]:
        """They lie beside the boxes, or in `times`."""
        folder = next(iter(self.paths.values())).parent
        return {path.name: path for place in (folder / "times", folder) for path in entries(place, (_TIMES,))}

    def _text(self, path: Path) -> list[Trajectory]:
        file = self._time_files.get(path.stem + _TIMES)
        times = {"time": read_values(file)} if file else {}
        return [with_values(read_run(path, "001", self._base), times)]

    def _mat(self, path: Path, sequence: str) -> list[Trajectory]:
        mat = read_mat(path, self._base)
        if not _mat_serves(mat.protocol, self.protocol):
            raise HarnessError(f"{path} holds {mat.protocol} results, not {self.protocol.name} ones.")
        runs = mat.runs if self.protocol.name in ("tre", "sre") else mat.runs[:1]
        for run, first_row in zip(runs, mat.first_rows, strict=False):
            if first_row is not None and mat.protocol != "sre":
                self._check_start(run, first_row - skipped_rows(self.dataset.benchmark, sequence), sequence)
        return runs

    def _check_start(self, run: Trajectory, claimed: int, sequence: str) -> None:
        """Runs are lined up by their end. One that claims another start must show by its first box that it errs."""
        rows, length = len(run.regions), self.dataset.catalog.get(sequence)
        if length and claimed + rows in (length - 1, length):
            return
        truth = self.dataset.layout.sequence(sequence).truth.boxes
        if not 0 < rows <= len(truth) or claimed + rows in (len(truth) - 1, len(truth)):
            return
        if not np.allclose(run.regions.boxes[0], truth[-rows], atol=1.5):
            raise HarnessError(
                f"{run.origin} has {rows} rows, but {sequence} has {len(truth) - claimed} frames from its startFrame."
            )

    def _without_skipped_rows(self, run: Trajectory, sequence: str) -> Trajectory:
        """got10k also tracks the five frames of Tiger1 that the benchmark leaves out."""
        skipped = skipped_rows(self.dataset.benchmark, sequence)
        if not skipped or len(run.regions) - skipped != self.dataset.catalog[sequence]:
            return run
        run = run.remarked(f"The run starts {skipped} frames before the benchmark does, and those rows are not scored")
        seconds = None if run.seconds is None else run.seconds[skipped:]
        values = {name: numbers[skipped:] for name, numbers in run.values.items()}
        return replace(run, regions=run.regions[skipped:], seconds=seconds, values=values)


def skipped_rows(benchmark: Benchmark, sequence: str) -> int:
    """How many rows of the ground-truth file come before the first frame that is scored."""
    return int(benchmark.official.get(sequence, {}).get("skipped_rows") or 0)


def find_trackers(folder: Path, dataset: Dataset, protocol: Protocol) -> list[ForeignResults]:
    """Each tracker in or under `folder` that has results of this protocol. There is at least one."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    found, passed_over, names = [], [], SequenceNames(dataset)
    for label, experiments in find_experiments(folder, names, protocol.experiment).items():
        fitting = [files for files in experiments if _serves(files, protocol)]
        fitting = [files for files in fitting if files.experiment] or fitting
        if len(fitting) > 1:
            first, second = (next(iter(files.paths.values())) for files in fitting[:2])
            raise HarnessError(f"{first} and {second} are both results of {label}. Move one set away.")
        if fitting and (year := _other_year(fitting[0], names, dataset.benchmark)):
            passed_over.append(f"{label} has the sequences of {year}, whose annotations differ")
        elif fitting:
            found.append(ForeignResults(label, fitting[0].paths, protocol, dataset))
        else:
            passed_over.append(f"{label} has only {' and '.join(map(_description, experiments))}")
    wanted = f"{protocol.name} results for {dataset.benchmark.name}"
    if not found:
        hint = "; ".join(passed_over[:3]) or "no file there is named after one of its sequences"
        raise HarnessError(f"{folder} holds no {wanted}: {hint}.")
    reasons = tuple(f"No {wanted}: {reason}." for reason in passed_over)
    for reason in reasons:
        log.info("%s", reason)
    return [replace(item, passed_over=reasons) for item in found]


def _other_year(files: ExperimentFiles, names: SequenceNames, benchmark: Benchmark) -> str:
    """VOT's years share most of their videos, so only the rest show that results are from another year."""
    first = next(iter(files.paths.values()))
    held = {path.name for path in subfolders(first.parent)} if first.is_dir() else set()
    if all(map(names.match, held)):
        return ""
    years = (other for other in registry.described("dataset") if other.layout == benchmark.layout)
    return " or ".join(year.name for year in years if held <= year.official.keys())


def _mat_protocol(files: ExperimentFiles) -> str | None:
    """What its .mat files hold, going by the first."""
    path = next(iter(files.paths.values()))
    return read_mat(path, 0).protocol if path.suffix.lower() == ".mat" else None


def _mat_serves(held: str, protocol: Protocol) -> bool:
    return held == protocol.name or (protocol.experiment == _ONE_PASS and held != "sre")


def _serves(files: ExperimentFiles, protocol: Protocol) -> bool:
    if files.experiment:
        return files.experiment in (protocol.experiment, protocol.name)
    if is_mask_folder(next(iter(files.paths.values()))):
        return protocol.name in ONE_PASS_THROUGH_MASKS
    try:
        if held := _mat_protocol(files):
            return _mat_serves(held, protocol)
    except HarnessError:
        return True  # said again when the file is scored, which it may never be
    # The rows tell one pass from resets, but nothing in them tells, say, real time from ample time.
    return protocol.experiment in _PROTOCOL_OF


def _description(files: ExperimentFiles) -> str:
    if files.experiment in _PROTOCOL_OF:
        kind = "one-pass" if files.experiment == _ONE_PASS else files.experiment
        return f"{kind} results (--protocol {_PROTOCOL_OF[files.experiment]})"
    if held := files.experiment or _mat_protocol(files):
        return "one-pass results (--protocol ope)" if held == "ope" else f"{held} results"
    if is_mask_folder(next(iter(files.paths.values()))):
        return "folders of masks (--protocol davis, ope or vots)"
    return "files outside an experiment's folder (--protocol ope or reset)"
