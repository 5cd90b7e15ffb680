"""`harness.import_results`."""

import logging
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import registry
from harness.arguments import check_label, one_or_many, sequence_names
from harness.datasets.dataset import match_names
from harness.datasets.download.archives import unpack
from harness.errors import HarnessError, SequenceFault, UsageError, together, unknown
from harness.files import read_text
from harness.folders import entries, subfolders
from harness.foreign.finder import MAX_DEPTH
from harness.foreign.results import ForeignResults, find_trackers
from harness.interchange.checked import CheckedResults
from harness.workspace.dataset_copies import find_dataset
from harness.workspace.manifest import Manifest
from harness.workspace.result_set import ResultSet
from harness.workspace.store import Workspace

log = logging.getLogger(__name__)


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
    check_label(name)
    store, origin, wanted = Workspace(workspace), Path(source).expanduser().resolve(), sequence_names(sequences)
    copy = find_dataset(store, dataset, data)
    chosen = registry.find("protocol", protocol or copy.benchmark.protocol)
    with _as_folder(origin) as folder, tempfile.TemporaryDirectory(prefix="harness-import-") as scratch:
        found = _of_labels(find_trackers(folder, copy, chosen), one_or_many(tracker))
        if name and len(found) > 1:
            labels = ", ".join(item.label for item in found)
            raise UsageError(f"--name labels one tracker, but there are {labels}. Choose one with --tracker.")
        names = sorted({sequence for item in found for sequence in item.paths})
        checked = [CheckedResults(item, Path(scratch, str(number))) for number, item in enumerate(found)]
        faults = []
        for sequence in map(chosen.staged, map(copy.annotations, match_names(wanted, names) if wanted else names)):
            annotations = sequence.to_json()
            for results in checked:
                if sequence.name in results.source.paths:
                    try:
                        results.check(sequence, annotations)
                    except SequenceFault as fault:
                        faults.append(fault.with_traceback(None))
        if faults:
            raise together(faults)
        return [_store(store, name or results.source.label, results, origin) for results in checked if results.names]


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


def _store(store: Workspace, label: str, checked: CheckedResults, origin: Path) -> ResultSet:
    manifest = Manifest.of(
        label, checked.source.dataset, checked.source.protocol, identity={"imported": checked.digest(), "params": {}},
        provenance={"imported_from": str(origin)}, requested=checked.names,
    )  # fmt: skip
    for warning in checked.warnings():
        log.warning("%s: %s", checked.source.label, warning)
    results = store.open_set(manifest, lambda old: all(map(old.agrees_with, checked)))
    # A stored run is plain text, so what was noticed in its source is kept beside it.
    if checked.remarks:
        with results.updating() as stored:
            stored.provenance["remarks"] = checked.remarks
    results.add_all(checked)
    for older in store.rivals(manifest)[1:2]:
        log.warning("Reports now show these results as %s. The earlier ones stay as %s.", label, older.address)
    return results
