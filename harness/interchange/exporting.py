"""`harness.export_results`."""

import logging
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from harness import registry, written
from harness.datasets.benchmark import Stack
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError, UsageError, unknown
from harness.execution.evidence.versions import version_differences
from harness.interchange.placing import pack, place_archive, place_folder
from harness.interchange.writers import FORMATS, ONE_PASS, Format, identifier, write_vot_manifest
from harness.scoring.alignment import align
from harness.wording import listed
from harness.workspace.result_set import ResultSet
from harness.workspace.store import Workspace

log = logging.getLogger(__name__)
_AS_REQUIRED = "as this format requires, so the scores will differ from the workspace's."


def export_results(
    tracker: str | None = None,
    dataset: str | Iterable[str] | None = None,
    *,
    format: str | None = None,
    protocol: str | None = None,
    output: str | Path | None = None,
    partial: bool = False,
    force: bool = False,
    workspace: str | Path | None = None,
) -> Any:
    """Do what `harness export` does, and return the archive or folder, or a list of them for a list of datasets."""
    if format and format not in FORMATS:
        raise unknown("format", format, FORMATS)
    store = Workspace(workspace)
    names: list[Any] = [dataset] if isinstance(dataset, str | None) else list(dict.fromkeys(dataset)) or [None]
    chosen = [_chosen(store, tracker, name, protocol, format, partial) for name in names]  # before any is written
    if len(labels := {sets[0].manifest.label for sets, _ in chosen}) > 1:
        raise UsageError(f"Choose one with --tracker: {', '.join(sorted(labels))}.")
    if len(chosen) > 1 and output and Path(output).suffix.lower() == ".zip":
        raise UsageError("An archive holds one dataset. For several, --output is a folder.")
    targets = [_export(store, sets, own, _target(sets, own, output, len(chosen) > 1), force) for sets, own in chosen]
    return targets[0] if isinstance(dataset, str | None) else list(dict.fromkeys(targets))


def _chosen(
    store: Workspace, tracker: str | None, dataset: str | None, protocol: str | None, format: str | None, partial: bool
) -> tuple[list[ResultSet], str]:
    """The sets to write, and their format."""
    stored = _of_one_tracker(store, tracker, dataset, protocol)
    manifest = stored[0].manifest
    kits = [item.export_format for item in registry.described("dataset") if item.name == manifest.dataset]
    format = format or next(filter(None, [*kits, *filter(manifest.dataset.startswith, FORMATS)]), None)
    if format is None:
        raise UsageError(f"{manifest.dataset} has no format of its own. Choose --format {', '.join(FORMATS)}.")
    sets = _fitting(stored, format)
    for results in sets:
        _check_has_results(results, store)
        _check_whole(results, may_be_partial=partial or not FORMATS[format].is_submission)
    if tracker != f"{_stored_label(sets[0])}@{sets[0].id}":
        _check_newest_version(sets, stored)
        _check_last_load(sets[0], store)
    return sets, format


def _target(sets: list[ResultSet], format: str, output: str | Path | None, is_one_of_several: bool) -> Path:
    manifest = sets[0].manifest
    if FORMATS[format].shares_folders:
        return Path(output or "tracking_results").expanduser().absolute()
    default = f"{identifier(manifest.label)}-{manifest.dataset}"
    default += ".zip" if FORMATS[format].is_submission else f"-{manifest.protocol}"
    return (Path(output or "", default) if is_one_of_several else Path(output or default)).expanduser().absolute()


def _export(store: Workspace, sets: list[ResultSet], format: str, target: Path, force: bool) -> Path:
    manifest = sets[0].manifest
    is_archive = target.suffix.lower() == ".zip"
    if target.exists() and target.is_dir() == is_archive:
        raise UsageError(f"{target} is a {'folder' if is_archive else 'file'}. --output is a .zip file or a folder.")
    written.check_outside_store(target, store.root)
    if manifest.data and target.resolve() == Path(manifest.data):
        raise UsageError(f"{target} is the dataset's own folder. Choose another --output.")
    # Staged on the target's file system, so that nothing appears there half-written.
    nearest = next(folder for folder in (target, *target.parents) if folder.is_dir())
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=nearest) as scratch:
        staged = {}
        for results in sets:
            folder = staged[_origin(results, format)] = Path(scratch, "files" if is_archive else results.folder.name)
            folder.mkdir(exist_ok=True)
            _write(folder, results, FORMATS[format])
        if format == "vot":
            stack = registry.find("dataset", manifest.dataset).stack
            write_vot_manifest(folder, sets[0].manifest, stack)
            if stack and is_archive:
                _warn_of_missing_experiments(sets, stack)
        if is_archive:
            place_archive(pack(folder, FORMATS[format].is_compressed), target, force)
        else:
            place_folder(staged, target, force, _staleness(sets, format, store), FORMATS[format].shares_folders)
    return target.resolve()


def _of_one_tracker(store: Workspace, label: str | None, dataset: str | None, protocol: str | None) -> list[ResultSet]:
    """The newest sets of one tracker on one dataset. Unlike in reports, one with no results hides those before it."""
    labels = [label] if label else []
    selected = store.select(labels, dataset, protocol and registry.find("protocol", protocol).name)
    if damaged := store.damaged(labels, dataset):
        raise HarnessError(f"{damaged[0]} has a damaged manifest, and may be the newest run.")
    folders = {item.folder for item in selected}
    by_slot = {item.manifest.slot: item for item in store.shown(labels) if item.folder in folders}
    newest = {item.manifest.slot: item for item in reversed(selected)}
    by_slot |= {slot: item for slot, item in newest.items() if not item.finished()}
    shown = [item for item in by_slot.values() if label in (None, item.manifest.label)]
    if not shown:
        wanted = " ".join(filter(None, [label, dataset, protocol, "results"]))
        raise HarnessError(f"{store.root} holds no {wanted}. See `harness list`.")
    for option, values in (
        ("--tracker", {item.manifest.label for item in shown}),
        ("--dataset", {item.manifest.dataset for item in shown}),
        ("--tracker", {item.address for item in shown} if len({item.manifest.slot[-1] for item in shown}) > 1 else ()),
    ):
        if len(values) > 1:
            raise UsageError(f"Choose one with {option}: {', '.join(sorted(values))}.")
    return shown


def _fitting(stored: list[ResultSet], format: str) -> list[ResultSet]:
    """The sets to write: one, or for VOT one for each experiment. Whole runs and the benchmark's own protocol win."""
    protocols = FORMATS[format].protocols
    fitting = [results for results in stored if results.manifest.protocol in protocols]
    if not fitting:
        held = ", ".join(sorted({results.manifest.protocol for results in stored}))
        if FORMATS[format].is_one_box:  # the likelier cause, and one that another protocol would not mend
            for name in stored[0].scorable():
                _check_one_target(stored[0].sequence(name), stored[0].manifest.protocol)
        raise UsageError(f"The {format} format holds {', '.join(protocols)} results, and these are {held} ones.")
    fitting = [results for results in fitting if results.manifest.max_frames is None] or fitting
    own = registry.find("dataset", fitting[0].manifest.dataset).protocol
    chosen: dict[str, ResultSet] = {}
    for results in sorted(
        fitting,
        key=lambda item: (not item.manifest.protocol.startswith(own), protocols.index(item.manifest.protocol)),
    ):
        if chosen.setdefault(results.manifest.experiment if format == "vot" else "", results) is not results:
            log.info("Left out: the %s results. --protocol chooses them.", results.manifest.protocol)
    return list(chosen.values())


def _check_one_target(sequence: Sequence, protocol: str) -> None:
    if sequence.targets:
        others = [name for name, format in FORMATS.items() if protocol in format.protocols and not format.is_one_box]
        raise UsageError(
            f"{sequence.name} has {len(sequence.targets)} targets, and this format holds one for each sequence."
            + (f" Choose --format {' or '.join(others)}." if others else "")
        )


def _check_has_results(results: ResultSet, store: Workspace) -> None:
    if results.finished():
        return
    manifest = results.manifest
    older = next((item for item in store.rivals(manifest) if item.finished()), None)
    raise HarnessError(
        f"{manifest.label}'s newest {manifest.protocol} run on {manifest.dataset} has no results: it failed, or is "
        f"still running. Finish it, or give it up with `harness remove {results.address}`."
        + (f" To export the older results, pass --tracker {older.address}." if older else "")
    )


def _check_newest_version(sets: list[ResultSet], stored: list[ResultSet]) -> None:
    """Each of `sets` is the newest under its protocol, but the tracker may have been run under another since."""
    for results in sets:
        for other in stored:
            is_newer = other.manifest.last_used > results.manifest.last_used
            if is_newer and (changes := version_differences(results, other)):
                raise HarnessError(
                    f"The {results.manifest.protocol} results are from an older version of {results.manifest.label} "
                    f"than its {other.manifest.protocol} run {other.address} (changed: {listed(changes)}). "
                    f"Run {results.manifest.protocol} again, or export them alone with --tracker {results.address}."
                )


def _check_last_load(results: ResultSet, store: Workspace) -> None:
    """A version that cannot even be loaded leaves a log, and no set."""
    label = results.manifest.label
    log_file = store.load_log_file(label)
    if log_file.exists() and all(item.manifest.last_used < log_file.stat().st_mtime for item in store.select([label])):
        raise HarnessError(
            f"{label} could not be loaded when it was last run (see {log_file}), so its results may be an older "
            f"version's. Run it again, or export them with --tracker {results.address}."
        )


def _stored_label(results: ResultSet) -> str:
    """A set that was chosen by its address goes under that."""
    return results.manifest.label.removesuffix(f"@{results.id}")


def _origin(results: ResultSet, format: str) -> str:
    """What a toolkit takes for one submission, and after the last slash the set that a file of it came from."""
    manifest = results.manifest
    # A VOT folder has one manifest. OTB's files bear the tracker's name, so that trackers can share a folder.
    submission = [
        format,
        "" if format == "vot" else manifest.dataset,
        identifier(manifest.label) * (format in ("otb", "lasot", "pytracking")),
    ]
    return "/".join([*submission, results.id])


def _staleness(sets: list[ResultSet], format: str, store: Workspace) -> Callable[[str], bool]:
    """Of what was exported as the same submission, only this version's other VOT experiments may stay."""
    manifest, experiments = sets[0].manifest, {results.manifest.experiment for results in sets}
    siblings = {
        _origin(other, format)
        for other in store.select([_stored_label(sets[0])], manifest.dataset)
        if format == "vot"
        and other.manifest.experiment not in experiments
        and other.manifest.slot[-1] == manifest.slot[-1]
        and not version_differences(other, sets[0])
    }
    submission = _origin(sets[0], format).rpartition("/")[0]
    return lambda origin: origin.rpartition("/")[0] == submission and origin not in siblings


def _check_whole(results: ResultSet, may_be_partial: bool) -> None:
    results.all_reads()
    manifest, names = results.manifest, results.scorable()
    subject = f"{manifest.label}'s {manifest.protocol} results on {manifest.dataset}"
    if manifest.max_frames is not None:
        raise HarnessError(f"{subject} stop at frame {manifest.max_frames}. Run it without --max-frames first.")
    if len(names) != manifest.total_sequences or not manifest.catalog.keys() >= set(names):
        official = len(manifest.catalog.keys() & set(names))
        coverage = f"{subject} cover {official} of its {manifest.total_sequences} sequences"
        if not may_be_partial:
            raise HarnessError(f"{coverage}. Run the rest, or pass --partial if this is no submission.")
        log.warning("%s.", coverage)


def _warn_of_missing_experiments(sets: list[ResultSet], stack: Stack) -> None:
    held = {results.manifest.protocol for results in sets}
    held.update(ONE_PASS if held.intersection(ONE_PASS) else ())
    if missing := [protocol for protocol in stack.protocols if protocol not in held]:
        log.warning(
            "The archive lacks %s, which a submission to %s needs. Run or import with %s, and export them together.",
            " and ".join(missing), stack.name, " and with ".join(f"--protocol {protocol}" for protocol in missing),
        )  # fmt: skip


def _write(folder: Path, results: ResultSet, format: Format) -> None:
    manifest = results.manifest
    protocol = registry.find("protocol", manifest.protocol)
    losses: dict[str, None] = {}
    for name in results.scorable():
        sequence = results.sequence(name)
        if (official := manifest.catalog.get(name)) not in (None, len(sequence)):
            unlike = f"{name} was run on {len(sequence)} frames, but {manifest.dataset}'s has {official}."
            if format.is_submission or not format.is_one_box:
                raise HarnessError(unlike)
            losses[unlike] = None
        if format.is_one_box:
            _check_one_target(sequence, protocol.name)
        stored = results.read(name)
        runs = align(sequence, stored, protocol, results.rules)
        if any(run.regions.has_masks for run in stored) and not any(run.regions.has_masks for run in runs):
            losses[f"Masks become their enclosing boxes, which is how {manifest.dataset} scores them."] = None
        if format.max_runs and protocol.starts(sequence.each_target[0])[0].key is None:
            kept = sorted({run.trajectory.key for run in runs})[: format.max_runs]
            if any(run.trajectory.key not in kept for run in runs):
                losses[f"Repetitions after number {format.max_runs} are left out, {_AS_REQUIRED}"] = None
                runs = [run for run in runs if run.trajectory.key in kept]
        if format.is_one_box and any(run.regions[1:].has_polygons for run in runs):
            losses[f"Polygons become their enclosing boxes, {_AS_REQUIRED}"] = None
        if format.is_one_box and any(run.regions[1:].has_masks for run in runs):
            losses[f"Masks become their enclosing boxes, {_AS_REQUIRED}"] = None
        format.write(folder, manifest, runs)
    for loss in losses:
        log.warning("%s", loss)
    if manifest.batched:
        log.warning("No times are written: a batched run measures throughput, not one stream's speed.")
