"""Other toolkits' result folders, read where they lie."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from harness.datasets.benchmark import Rules
from harness.datasets.region_files import read_regions
from harness.datasets.sequence import name_key
from harness.errors import HarnessError, UsageError
from harness.protocols.protocol import Protocol
from harness.results.otb_format import read_mat
from harness.results.trajectory import Trajectory
from harness.results.vot_format import read_runs


@dataclass(frozen=True)
class ForeignResults:
    """One tracker's results under one protocol."""

    label: str
    paths: dict[str, Path]
    """The file or folder of each sequence."""
    protocol: Protocol
    rules: Rules

    def read(self, sequence: str) -> list[Trajectory]:
        path, base = self.paths[sequence], self.rules.pixel_base
        if path.is_dir():
            return read_runs(path, base)
        if path.suffix == ".mat":
            runs = read_mat(path, base)
            is_tre = len(runs) > 1 and len(runs[0].regions) != len(runs[-1].regions)
            return runs[:1] if is_tre and self.protocol.name == "ope" else runs
        return [Trajectory("001", read_regions(path).shifted(-base), origin=str(path))]


def find_results(folder: Path, sequences: Iterable[str], protocol: Protocol, rules: Rules) -> list[ForeignResults]:
    """Each subfolder of `folder` that has results for any of the sequences."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    names = {name_key(name): name for name in sequences}
    found = []
    for tracker in sorted(path for path in folder.iterdir() if path.is_dir()):
        experiment = tracker / protocol.experiment
        if paths := _by_sequence(experiment if experiment.is_dir() else tracker, names):
            found.append(ForeignResults(tracker.name, paths, protocol, rules))
    return found


def _by_sequence(folder: Path, names: dict[str, str]) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or not (name := _sequence_of(path, names)):
            continue
        if name in paths:
            raise HarnessError(f"{paths[name]} and {path.name} are both results for {name}. Remove one.")
        paths[name] = path
    return paths


def _sequence_of(path: Path, names: dict[str, str]) -> str | None:
    if path.is_dir():
        return names.get(name_key(path.name)) if any(path.iterdir()) else None
    if path.suffix == ".txt":
        return names.get(name_key(path.stem))
    if path.suffix != ".mat":
        return None
    # `<target>_<tracker>.mat`, where both may hold underscores: the longest known target wins.
    parts = path.stem.split("_")
    keys = (name_key("".join(parts[:end])) for end in range(len(parts), 0, -1))
    return next((names[key] for key in keys if key in names), None)
