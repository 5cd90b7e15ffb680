"""`harness.import_results`."""

import hashlib
import logging
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from harness import registry
from harness.datasets.archives import unpack
from harness.datasets.dataset import Dataset, match_names
from harness.datasets.folders import entries, subfolders
from harness.datasets.region_files import read_text
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError, UsageError, unknown
from harness.protocols.protocol import Protocol
from harness.results.dataset_copies import find_dataset
from harness.results.finder import MAX_DEPTH
from harness.results.foreign import ForeignResults, find_trackers
from harness.results.manifest import Manifest
from harness.results.result_set import ResultSet
from harness.results.trajectory import Trajectory
from harness.results.workspace import Workspace
from harness.scoring.alignment import align

log = logging.getLogger(__name__)
Checked = list[tuple[Sequence, list[Trajectory]]]


def import_results(
    source: str | Path,
    dataset: str,
    *,
    data: str | Path | None = None,
    protocol: str | None = None,
    tracker: str | Iterable[str] = (),
    name: str | None = None,
    sequences: str | Iterable[str] | None = None,
    workspace: str | Path | None = None,
) -> list[ResultSet]:
    """Do what `harness import` does, and return each tracker's result set. One bad file, and none is stored."""
    store, origin = Workspace(workspace), Path(source).expanduser().resolve()
    copy = find_dataset(store, dataset, data)
    chosen = registry.find("protocol", protocol or copy.benchmark.protocol)
    with _as_folder(origin) as folder:
        found = _of_labels(find_trackers(folder, copy, chosen), [tracker] if isinstance(tracker, str) else [*tracker])
        if name and len(found) > 1:
            labels = ", ".join(item.label for item in found)
            raise UsageError(f"--name labels one tracker, but there are {labels}. Choose one with --tracker.")
        names = sorted({sequence for item in found for sequence in item.paths})
        if sequences is not None:
            names = match_names(sequences.split(",") if isinstance(sequences, str) else sequences, names)
        annotations = [copy.annotations(sequence) for sequence in names]
        checked = {name or item.label: _checked(item, annotations) for item in found}
    return [_store(store, label, results, copy, chosen, origin) for label, results in checked.items() if results]


@contextmanager
def _as_folder(source: Path) -> Iterator[Path]:
    if source.is_dir():
        yield _unwrapped(source)
        return
    if not source.exists():
        raise UsageError(f"{source} does not exist.")
    if source.suffix.lower() != ".zip":
        raise UsageError(f"{source} is neither a folder nor a .zip archive. Pass the folder that holds the results.")
    with tempfile.TemporaryDirectory(prefix="harness-import-") as scratch:
        folder = Path(scratch, source.stem.lstrip(".") or "results")
        folder.mkdir()
        unpack(source, folder)
        try:
            folder = _named(folder)
            yield _unwrapped(folder)
        except HarnessError as error:
            raise type(error)(str(error).replace(str(folder), str(source))) from None


def _named(folder: Path) -> Path:
    """The folder to search, renamed after the tracker where it holds one tracker's VOT manifest."""
    manifests = [*folder.glob("manifest.yml"), *folder.glob("*/manifest.yml")]
    for manifest in manifests if len(manifests) == 1 else ():
        if match := re.search(r"^identifier: ['\"]?([\w-]{1,100})", read_text(manifest), re.MULTILINE):
            return manifest.parent.rename(manifest.parent.with_name(match[1]))
    return folder


def _unwrapped(folder: Path) -> Path:
    """An extra top folder is no tracker's name."""
    for _ in range(MAX_DEPTH):
        listed = entries(folder)
        if len(listed) != 1 or not subfolders(listed[0]):
            break
        folder = listed[0]
    return folder


def _of_labels(found: list[ForeignResults], labels: list[str]) -> list[ForeignResults]:
    known = {item.label: item for item in found}
    for label in labels:
        if label not in known:
            raise unknown("tracker", label, known)
    return [known[label] for label in dict.fromkeys(labels)] or found


def _checked(results: ForeignResults, sequences: list[Sequence]) -> Checked:
    rules = results.dataset.benchmark.rules
    return [
        (sequence, [run.trajectory for run in align(sequence, results.read(sequence.name), results.protocol, rules)])
        for sequence in sequences
        if sequence.name in results.paths
    ]


def _store(
    store: Workspace, label: str, checked: Checked, copy: Dataset, protocol: Protocol, origin: Path
) -> ResultSet:
    manifest = Manifest(
        label, copy.benchmark.name, protocol.name, protocol.experiment, asdict(copy.benchmark.rules), copy.catalog,
        copy.total_sequences, {"imported": _digest(checked), "params": {}},
        data=str(copy.root) if copy.root else None, is_own_data=copy.is_own_data,
        provenance={"imported_from": str(origin)}, requested=[sequence.name for sequence, _ in checked],
    )  # fmt: skip
    results = store.open_set(manifest, lambda old: all(old.agrees_with(sequence) for sequence, _ in checked))
    for sequence, runs in checked:
        results.add(sequence, runs)
    for older in store.rivals(manifest)[1:2]:
        log.warning("Reports now show these results as %s. The earlier ones stay as %s.", label, older.address)
    return results


def _digest(checked: Checked) -> str:
    """The same files, imported again, continue their set. Others never mix with it."""
    digest = hashlib.sha256()
    for sequence, runs in checked:
        for run in runs:
            digest.update(f"{sequence.name}/{run.key}/{sorted(run.values)}".encode())
            for numbers in (run.regions.numbers, run.seconds, *(run.values[name] for name in sorted(run.values))):
                digest.update(b"" if numbers is None else numbers.tobytes())
    return digest.hexdigest()
