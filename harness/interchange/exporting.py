"""`harness.export_results`."""

import logging
import shutil
import tempfile
from pathlib import Path

from harness import registry
from harness.errors import HarnessError, UsageError, unknown
from harness.interchange.writers import FORMATS, Format, identifier, write_vot_manifest
from harness.results.result_set import ResultSet
from harness.results.workspace import Workspace
from harness.scoring.alignment import align

log = logging.getLogger(__name__)


def export_results(
    tracker: str | None = None,
    dataset: str | None = None,
    *,
    format: str | None = None,
    protocol: str | None = None,
    output: str | Path | None = None,
    partial: bool = False,
    force: bool = False,
    workspace: str | Path | None = None,
) -> Path:
    """Do what `harness export` does, and return the archive or folder."""
    if format and format not in FORMATS:
        raise unknown("format", format, FORMATS)
    stored = _of_one_tracker(Workspace(workspace), tracker, dataset, protocol)
    manifest = stored[0].manifest
    format = format or next((name for name in FORMATS if manifest.dataset.startswith(name)), None)
    if format is None:
        raise UsageError(f"{manifest.dataset} has no format of its own. Choose --format {', '.join(FORMATS)}.")
    sets = _fitting(stored, format)
    for results in sets:
        _check_whole(results, may_be_partial=partial or not FORMATS[format].is_submission)
    default = f"{identifier(manifest.label)}-{manifest.dataset}"
    default += ".zip" if FORMATS[format].is_submission else f"-{sets[0].manifest.protocol}"
    target = Path(output or default).expanduser().resolve()
    is_archive = target.suffix.lower() == ".zip"
    if target.exists() and target.is_dir() == is_archive:
        raise UsageError(f"{target} is a {'folder' if is_archive else 'file'}. --output is a .zip file or a folder.")
    # Staged on the target's file system, so that nothing appears there half-written.
    nearest = next(folder for folder in target.parents or [target] if folder.is_dir())
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target if target.is_dir() else nearest) as scratch:
        (staged := Path(scratch, "files")).mkdir()
        for results in sets:
            _write(staged, results, FORMATS[format])
        if format == "vot":
            write_vot_manifest(staged, sets[0].manifest)
        if is_archive:
            moves = {Path(shutil.make_archive(str(staged), "zip", staged)): target}
        else:
            moves = {path: target / path.name for path in sorted(staged.iterdir())}
        _move(moves, force, Path(scratch))
    return target


def _of_one_tracker(store: Workspace, label: str | None, dataset: str | None, protocol: str | None) -> list[ResultSet]:
    """The sets that reports show of one tracker on one dataset."""
    labels = [label] if label else []
    selected = {
        item.folder for item in store.select(labels, dataset, protocol and registry.find("protocol", protocol).name)
    }
    if damaged := store.damaged(labels, dataset):
        raise HarnessError(f"{damaged[0]} has a damaged manifest, and may be the newest run.")
    shown = [item for item in store.shown(labels) if item.folder in selected and label in (None, item.manifest.label)]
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


def _check_whole(results: ResultSet, may_be_partial: bool) -> None:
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


def _write(folder: Path, results: ResultSet, format: Format) -> None:
    manifest = results.manifest
    protocol = registry.find("protocol", manifest.protocol)
    losses: dict[str, None] = {}
    for name in results.scorable():
        sequence = results.sequence(name)
        if (official := manifest.catalog.get(name)) not in (None, len(sequence)):
            raise HarnessError(f"{name} was run on {len(sequence)} frames, but {manifest.dataset}'s has {official}.")
        runs = align(sequence, results.read(name), protocol, results.rules)
        if format.max_runs:
            if protocol.starts(sequence)[0].key is None and len(runs) > format.max_runs:
                losses[f"Repetitions after number {format.max_runs} are left out"] = None
                runs = runs[: format.max_runs]
            if any(run.regions.counts[1:].max(initial=0) > 4 for run in runs):
                losses["Polygons become their enclosing boxes"] = None
        format.write(folder, manifest, runs)
    for loss in losses:
        log.warning("%s, as this format requires, so the scores will differ from the workspace's.", loss)
    if manifest.batched:
        log.warning("No times are written: a batched run measures throughput, not one stream's speed.")


def _move(moves: dict[Path, Path], force: bool, scratch: Path) -> None:
    taken = [target for target in moves.values() if target.exists()]
    if taken and not force:
        raise UsageError(f"{taken[0]} exists. Choose another --output, or pass --force to replace it.")
    for number, (source, target) in enumerate(moves.items()):
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.is_dir():  # old repetitions must not stay among the new
            target.rename(scratch / f"replaced-{number}")
        source.replace(target)
