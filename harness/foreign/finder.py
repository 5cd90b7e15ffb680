"""Finds result files under a folder, as the VOT, OTB, got10k, pysot and pytracking toolkits arrange them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from harness import registry
from harness.errors import HarnessError
from harness.folders import entries
from harness.foreign.file_names import Match, SequenceNames
from harness.foreign.mask_folders import is_mask_folder
from harness.foreign.vot_runs import read_run, run_files
from harness.names import name_key

MAX_DEPTH = 5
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


def find_experiments(root: Path, names: SequenceNames, experiment: str) -> dict[str, list[ExperimentFiles]]:
    """What lies under `root`, by tracker. `experiment` is a folder name to know besides the usual ones."""
    known = _VOT_EXPERIMENTS | {experiment} | {protocol.name for protocol in registry.described("protocol")}
    root = root.absolute()
    experiments = list(_walk(root, (), names, known))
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
        by_label[label].append(files)
    return by_label


def _walk(folder: Path, trail: tuple[str, ...], names: SequenceNames, known: set[str]) -> Iterator[ExperimentFiles]:
    listed = entries(folder)
    groups = _by_tracker(listed, names, is_root=not trail)
    for suffix, paths in groups.items():
        if folder.name.casefold() in known and _is_experiment(folder, paths):
            yield ExperimentFiles(trail[:-1], paths, folder.name.casefold())
        else:
            yield ExperimentFiles((*trail, suffix) if suffix else trail, paths)
    if len(trail) == MAX_DEPTH:
        return
    taken = {path for paths in groups.values() for path in paths.values()}
    # What a tracker keeps beside its results, such as times, is not another tracker.
    folders = [path for path in listed if path not in taken and (not (groups and trail) or path.name in known)]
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


def _by_tracker(listed: list[Path], names: SequenceNames, is_root: bool) -> dict[str, dict[str, Path]]:
    """Each sequence's path. The OTB toolkit keeps many trackers in one folder, and a suffix tells them apart."""
    prefix = names.prefix or ""
    listed = [path for path in listed if path.name.startswith(prefix)] or listed
    candidates: dict[tuple[str, str], list[tuple[int, Path]]] = defaultdict(list)
    suffixes: dict[str, str] = {}
    for path in listed:
        match, suffix = _identify(path, names, prefix)
        if match and match.sequence in names.present:
            candidates[suffixes.setdefault(suffix.casefold(), suffix), match.sequence].append((match.distance, path))
    # The searched folder may be called anything, so there the suffix names a tracker, unless it spells that name.
    is_split = is_root and any(name_key(suffix) != name_key(listed[0].parent.name) for suffix in suffixes)
    is_split |= len({sequence for _, sequence in candidates}) < len(candidates)
    groups: dict[str, dict[str, Path]] = defaultdict(dict)
    for (suffix, sequence), ranked in candidates.items():
        (distance, path), *others = sorted(ranked)
        if others and others[0][0] == distance:
            raise HarnessError(f"{path} and {others[0][1].name} are both results for {sequence}. Remove one.")
        groups[suffix if is_split else ""][sequence] = path
    return groups


def _identify(path: Path, names: SequenceNames, prefix: str) -> tuple[Match | None, str]:
    kind = path.suffix.lower()
    if kind == ".mat":
        return names.split(path.stem.removeprefix(prefix))
    if kind == ".txt":
        return names.match(path.stem.removeprefix(prefix)), ""
    match = names.match(path.name.removeprefix(prefix))
    if not (match and path.is_dir()):
        return None, ""
    return match if run_files(path) or (names.dataset.layout.has_mask_files and is_mask_folder(path)) else None, ""
