"""`harness.import_results`."""

import hashlib
import logging
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import registry
from harness.arguments import check_label, one_or_many, sequence_names
from harness.datasets.dataset import Dataset, match_names
from harness.datasets.download.archives import unpack
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError, UsageError, unknown
from harness.files import read_text
from harness.folders import entries, subfolders
from harness.foreign.finder import MAX_DEPTH
from harness.foreign.first_rows import in_the_truths_numbering
from harness.foreign.results import ForeignResults, find_trackers
from harness.protocols.protocol import Protocol
from harness.scoring.alignment import align
from harness.workspace.dataset_copies import find_dataset
from harness.workspace.manifest import Manifest
from harness.workspace.result_set import Finished, ResultSet
from harness.workspace.store import Workspace
from harness.workspace.trajectory import remarks_in_words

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
    with _as_folder(origin) as folder:
        found = _of_labels(find_trackers(folder, copy, chosen), one_or_many(tracker))
        if name and len(found) > 1:
            labels = ", ".join(item.label for item in found)
            raise UsageError(f"--name labels one tracker, but there are {labels}. Choose one with --tracker.")
        names = sorted({sequence for item in found for sequence in item.paths})
        truths = map(chosen.staged, map(copy.annotations, match_names(wanted, names) if wanted else names))
        annotations = {sequence: sequence.to_json() for sequence in truths}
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


def _checked(results: ForeignResults, annotations: dict[Sequence, str]) -> list[Finished]:
    finished, as_scored = [], {}
    protocol, rules = results.protocol, results.dataset.benchmark.rules
    for sequence, text in annotations.items():
        if sequence.name in results.paths:
            runs = [run.trajectory for run in align(sequence, results.read(sequence.name), protocol, rules)]
            finished.append(Finished(sequence.name, text, runs))
            as_scored[sequence.name] = in_the_truths_numbering(
                runs, sequence, protocol, rules.pixel_base, results.dataset.is_own_data
            )
    for remark in remarks_in_words(as_scored):
        log.warning("%s: %s", results.label, remark)
    return finished


def _store(
    store: Workspace, label: str, finished: list[Finished], copy: Dataset, protocol: Protocol, origin: Path
) -> ResultSet:
    manifest = Manifest.of(
        label, copy, protocol, identity={"imported": _digest(finished), "params": {}},
        provenance={"imported_from": str(origin)}, requested=[item.name for item in finished],
    )  # fmt: skip
    results = store.open_set(manifest, lambda old: all(map(old.agrees_with, finished)))
    # A stored run is plain text, so what was noticed in its source is kept beside it.
    remarks = {
        name: said for name, _, runs, _ in finished if (said := sorted({r for run in runs for r in run.remarks}))
    }
    if remarks:
        with results.updating() as stored:
            stored.provenance["remarks"] = remarks
    results.add_all(finished)
    for older in store.rivals(manifest)[1:2]:
        log.warning("Reports now show these results as %s. The earlier ones stay as %s.", label, older.address)
    return results


def _digest(finished: list[Finished]) -> str:
    """The same files, imported again, continue their set. Others never mix with it."""
    digest = hashlib.sha256()
    for name, _, runs, _ in finished:
        for run in runs:
            digest.update(f"{name}/{run.key}/{sorted(run.values)}".encode())
            digest.update(run.target.encode() + run.regions.to_bytes())
            for numbers in (run.seconds, *(run.values[key] for key in sorted(run.values))):
                digest.update(b"" if numbers is None else numbers.tobytes())
    return digest.hexdigest()
