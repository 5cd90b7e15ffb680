"""Other toolkits' results, read where they lie."""

import logging
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from harness import registry
from harness.datasets.benchmark import Benchmark
from harness.datasets.dataset import Dataset
from harness.errors import HarnessError, SequenceFault, UsageError
from harness.folders import subfolders
from harness.foreign.file_names import SequenceNames
from harness.foreign.finder import ExperimentFiles, find_experiments
from harness.foreign.first_rows import may_start_with_corners, with_first_row_as_box, with_whole_corners
from harness.foreign.mask_folders import ONE_PASS_THROUGH_MASKS, is_mask_folder, read_mask_runs
from harness.foreign.otb_format import OTB_SUFFIXES, read_otb_file
from harness.foreign.result_files import TEXT_SUFFIXES
from harness.foreign.vot_runs import read_run, read_runs, read_values, with_columns
from harness.names import name_key
from harness.protocols.protocol import Protocol
from harness.workspace.trajectory import Trajectory

log = logging.getLogger(__name__)
_ONE_PASS = "unsupervised"
_TIMES = "_time.txt"
_PROTOCOL_OF = {_ONE_PASS: "ope", "baseline": "reset or multistart"}


class _OtherProtocol(HarnessError):
    """Unlike a damaged file, this casts doubt on all of a tracker's files."""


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
    repetitions: list[dict[str, Path]] = field(default_factory=list)
    """The `paths` of each, where they lie apart."""

    def read(self, sequence: str) -> list[Trajectory]:
        paths = [own[sequence] for own in self.repetitions if sequence in own] or [self.paths[sequence]]
        runs, faults = [], []
        for path in paths:
            try:
                runs += self._read(path, sequence)
            except _OtherProtocol:
                raise
            except HarnessError as error:
                faults.append(str(error))
        if faults:
            raise SequenceFault(" ".join(faults))
        return self._as_repetitions(runs, paths) if len(self.repetitions) > 1 else runs

    def _as_repetitions(self, runs: list[Trajectory], paths: list[Path]) -> list[Trajectory]:
        remark = f"{len(self.repetitions)} numbered runs are averaged. To score one alone, give it a folder of its own"
        if len(paths) < len(self.repetitions):
            remark = f"Only {len(paths)} of the {len(self.repetitions)} numbered runs have a result"
        return [replace(run, key=f"{number:03d}").remarked(remark) for number, run in enumerate(runs, 1)]

    def _read(self, path: Path, sequence: str) -> list[Trajectory]:
        if self.dataset.layout.has_mask_files and is_mask_folder(path):
            return read_mask_runs(path, self.dataset, sequence, self.protocol)
        if path.is_dir():
            runs = read_runs(path, self._base)
        else:
            runs = (self._text if path.suffix.lower() in TEXT_SUFFIXES else self._otb)(path, sequence)
        if self.protocol.experiment == _ONE_PASS:
            runs = [self._without_skipped_rows(run, sequence) for run in runs]
        if any(run.was_corners for run in runs):
            runs = with_whole_corners(runs, self.dataset.layout.sequence(sequence))
        elif self.protocol.experiment == _ONE_PASS and any(map(may_start_with_corners, runs)):
            truth = self.dataset.layout.sequence(sequence)
            runs = [with_first_row_as_box(run, truth) for run in runs]
        return runs

    @property
    def _base(self) -> int:
        return self.dataset.benchmark.rules.pixel_base

    def _text(self, path: Path, sequence: str) -> list[Trajectory]:
        """Times lie beside the boxes, or in `times`. In a sequence's own folder they need no more of a name."""
        names = [path.stem + _TIMES, f"times/{path.stem}{_TIMES}"]
        if name_key(path.parent.name) == name_key(sequence):
            names += [path.parent.name + _TIMES, "time.txt", "times.txt"]
        file = next(filter(Path.is_file, map(path.parent.joinpath, names)), None)
        return [with_columns(read_run(path, "001", self._base), {"time": read_values(file)} if file else {})]

    def _otb(self, path: Path, sequence: str) -> list[Trajectory]:
        file = read_otb_file(path, self._base)
        if not _otb_serves(file.protocol, self.protocol):
            raise _OtherProtocol(f"{path} holds {file.protocol} results, not {self.protocol.name} ones.")
        runs = file.runs[:1] if file.protocol == "tre" != self.protocol.name else file.runs
        for run, first_row in zip(runs, file.first_rows, strict=False):
            if first_row is not None and file.protocol != "sre":
                self._check_start(run, first_row - skipped_rows(self.dataset.benchmark, sequence), sequence)
        if file.protocol == "ope" and len(runs) > 1:
            return [run.remarked(f"The file holds {len(runs)} runs, which are averaged") for run in runs]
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
        if fitting and (other := fitting[0].owner or _other_year(fitting[0], names, dataset.benchmark)):
            passed_over.append(f"{label} has the sequences of {other}, whose annotations differ")
        elif fitting:
            found.append(ForeignResults(label, fitting[0].paths, protocol, dataset, repetitions=fitting[0].repetitions))
        else:
            passed_over.append(f"{label} has only {' and '.join(map(_description, experiments))}")
    wanted = f"{protocol.name} results for {dataset.benchmark.name}"
    if not found:
        hint = "; ".join(passed_over[:3]) or "no file there is named after one of its sequences and holds regions"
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


def _otb_protocol(files: ExperimentFiles) -> str | None:
    """What its .mat or .json files hold, going by the first."""
    path = next(iter(files.paths.values()))
    return read_otb_file(path, 0).protocol if path.suffix.lower() in OTB_SUFFIXES and path.is_file() else None


def _otb_serves(held: str, protocol: Protocol) -> bool:
    return held == protocol.name or (protocol.experiment == _ONE_PASS and held != "sre")


def _serves(files: ExperimentFiles, protocol: Protocol) -> bool:
    if files.experiment:
        return files.experiment in (protocol.experiment, protocol.name)
    if is_mask_folder(next(iter(files.paths.values()))):
        return protocol.name in ONE_PASS_THROUGH_MASKS
    try:
        if held := _otb_protocol(files):
            return _otb_serves(held, protocol)
    except HarnessError:
        return True  # said again when the file is scored, which it may never be
    # The rows tell one pass from resets, but nothing in them tells, say, real time from ample time.
    return protocol.experiment in _PROTOCOL_OF


def _description(files: ExperimentFiles) -> str:
    if files.experiment in _PROTOCOL_OF:
        kind = "one-pass" if files.experiment == _ONE_PASS else files.experiment
        return f"{kind} results (--protocol {_PROTOCOL_OF[files.experiment]})"
    if held := files.experiment or _otb_protocol(files):
        return "one-pass results (--protocol ope)" if held == "ope" else f"{held} results"
    if is_mask_folder(next(iter(files.paths.values()))):
        return "folders of masks (--protocol davis, ope or vots)"
    return "files outside an experiment's folder (--protocol ope or reset)"
