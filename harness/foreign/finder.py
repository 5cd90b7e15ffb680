"""Finds result files under a folder, as the VOT, OTB, got10k, pysot and pytracking toolkits arrange them."""

from collections import ChainMap, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness import registry
from harness.errors import HarnessError
from harness.folders import entries
from harness.foreign.file_names import SequenceNames
from harness.foreign.mask_folders import is_mask_folder
from harness.foreign.repeated_runs import repeated_trails
from harness.foreign.result_files import result_files
from harness.foreign.vot_runs import read_run, run_files

MAX_DEPTH = 5
_LASOT_FOLDER_ENDING = "_tracking_result"
_VOT_EXPERIMENTS = {"baseline", "unsupervised", "realtime", "region_noise", "grayscale", "rgbd-unsupervised"}


@dataclass(frozen=True)
class ExperimentFiles:
    """One tracker's files from one experiment."""

    trail: tuple[str, ...]
    """The names that lead from the searched folder to the tracker."""
    paths: dict[str, Path]
    """The file or folder of each sequence."""
    experiment: str | None = None
    """What its folder is called, where that says how it was run."""
    owner: str = ""
    """The other benchmark whose results these are, if any."""
    repetitions: list[dict[str, Path]] = field(default_factory=list)
    """The `paths` of each, where they lie apart."""


def find_experiments(root: Path, names: SequenceNames, experiment: str) -> dict[str, list[ExperimentFiles]]:
    """What lies under `root`, by tracker. `experiment` is a folder name to know besides the usual ones."""
    known = _VOT_EXPERIMENTS | {experiment} | {protocol.name for protocol in registry.described("protocol")}
    root = root.absolute()
    experiments = _with_repetitions_joined(list(_walk(root, (), names, known)))
    trails = {files.trail for files in experiments}
    by_label = defaultdict(list)
    for files in experiments:
        if not files.trail:
            is_experiment = files.experiment == root.resolve().name.casefold()
            label = (root.resolve().parent if is_experiment else root.resolve()).name
        elif sum(trail[:1] == files.trail[:1] for trail in trails) == 1:
            label = files.trail[0]
        else:
            label = "/".join(files.trail)
        by_label[label.removesuffix(_LASOT_FOLDER_ENDING) or label].append(files)
    return by_label


def _with_repetitions_joined(experiments: list[ExperimentFiles]) -> list[ExperimentFiles]:
    plain = [files.trail for files in experiments if not (files.experiment or files.owner)]
    trackers, repeated = repeated_trails(plain), defaultdict(list)
    for files in experiments:
        if files.trail in trackers:
            repeated[trackers[files.trail]].append(files.paths)
    return [files for files in experiments if files.trail not in trackers] + [
        ExperimentFiles(trail, dict(ChainMap(*repetitions)), repetitions=repetitions)
        for trail, repetitions in repeated.items()
    ]


def _walk(folder: Path, trail: tuple[str, ...], names: SequenceNames, known: set[str]) -> Iterator[ExperimentFiles]:
    listed = entries(folder)
    groups, sequence_folders, owner = result_files(listed, names, is_root=not trail)
    for suffix, paths in groups.items():
        if folder.name.casefold() in known and _is_experiment(folder, paths):
            yield ExperimentFiles(trail[:-1], paths, folder.name.casefold(), owner)
        else:
            yield ExperimentFiles((*trail, suffix) if suffix else trail, paths, owner=owner)
    if len(trail) == MAX_DEPTH:
        return
    # What a tracker keeps beside its results, such as times, is not another tracker.
    folders = [path for path in listed if not (groups and trail) or path.name in known]
    folders = [path for path in folders if path not in sequence_folders]
    below = [found for path in folders if path.is_dir() for found in _walk(path, (*trail, path.name), names, known)]
    is_vot_tracker = trail and any(found.experiment and found.trail == trail for found in below)
    for found in below:
        is_own_experiment = is_vot_tracker and not found.experiment
        yield replace(found, trail=trail, experiment=found.trail[len(trail)]) if is_own_experiment else found


def _is_experiment(folder: Path, paths: dict[str, Path]) -> bool:
    first = next(iter(paths.values()))
    if is_mask_folder(first):
        return False
    if not first.is_dir() or folder.name.casefold() != "baseline":
        return first.is_dir()
    # Trackers are called baseline too, but VOT's files begin with a code.
    try:
        return bool(read_run(first / next(iter(run_files(first).values())), "", 0).regions.is_code[:1].all())
    except HarnessError:
        return True
