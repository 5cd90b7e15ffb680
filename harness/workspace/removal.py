"""Deleting result sets: only the files that the harness wrote, and never through a link."""

import functools
import json
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from harness import files
from harness.wording import listed
from harness.workspace.result_set import MANIFEST, PROBE, ResultSet
from harness.workspace.store import Workspace

_SET_FILES = (MANIFEST, PROBE)
_SEQUENCE_FILES = {"annotations": (".ref", ".json"), "evidence": (".json",), "logs": (".log",)}
_WITHDRAWN = "withdrawn"


@dataclass
class Removal:
    doomed: list[ResultSet] = field(default_factory=list)
    kept: dict[str, str] = field(default_factory=dict)
    """Why each set that matches must stay, by its address."""


def plan_removal(
    store: Workspace,
    labels: Collection[str] = (),
    dataset: str | None = None,
    protocol: str | None = None,
    superseded: bool = False,
) -> Removal:
    """Of the sets that meet every condition given, those that may be deleted and those that may not."""
    successors = {results.manifest.slot: results for results in store.shown()} if superseded else {}
    plan = Removal()
    for results in store.select(labels, dataset, protocol):
        successor = successors.get(results.manifest.slot)
        # A set with no results yet may be a run that has just begun.
        if superseded and not (successor and successor.folder != results.folder and results.finished()):
            continue
        if link := _link_to(results, store):
            plan.kept[results.address] = f"{link} is a link, and nothing is deleted through one."
        elif successor and (reason := _shortfall(successor, results, store)):
            plan.kept[results.address] = f"{reason}. To delete it all the same: harness remove {results.address}"
        else:
            plan.doomed.append(results)
    return plan


def remove(results: ResultSet) -> list[Path]:
    """Delete the set's own files, and return whatever else its folder holds, which stays."""
    with files.locked(results.folder.parent):
        own = [path for path in _contents(results.folder) if _is_own(path, results)]
        references = {path for path in own if path.suffix == ".ref" and path.parent == results.folder / "annotations"}
        # The manifest goes first, so that a removal that is cut short leaves no set with files missing.
        # The references go inside the lock, or two removals would each leave a shared file to the other.
        for path in (results.folder / MANIFEST, *_annotations_of_no_other(results, references), *references):
            path.unlink(missing_ok=True)
        with suppress(OSError):  # it holds other sets' annotations
            results.shared_annotations.rmdir()
    for path in own:
        if path.is_dir():
            with suppress(OSError):  # it holds something else
                path.rmdir()
        else:
            path.unlink(missing_ok=True)
    if not (left := list(_contents(results.folder))):
        results.folder.rmdir()
    return sorted(set(left) - {path.parent for path in left})


def _annotations_of_no_other(results: ResultSet, references: set[Path]) -> set[Path]:
    """A set with a damaged manifest may be mended, so every reference counts."""
    others = set(results.folder.parent.glob("*/annotations/*.ref")) - references
    used = {path.read_text(errors="replace").strip() for path in others if path.is_file()}
    shared = {results.annotation_file(path.stem) for path in references}
    return {path for path in shared if path.stem not in used and not (path.is_symlink() or path.parent.is_symlink())}


def _link_to(results: ResultSet, store: Workspace) -> Path | None:
    """The first link between the workspace and the set's manifest."""
    manifest = results.folder / MANIFEST
    way = [path for path in (*reversed(manifest.parents), manifest) if store.root in path.parents]
    return next(filter(Path.is_symlink, way), None)


def _shortfall(successor: ResultSet, older: ResultSet, store: Workspace) -> str | None:
    """Linked runs do not count as the successor's: they may be the older set's own, or somebody else's to delete."""
    if _link_to(successor, store):
        return f"{successor.address}, which supersedes it, is behind a link"
    held = _runs(successor)
    lacking = [
        f"some runs of {name}" if name in held else name
        for name, keys in sorted(_runs(older).items())
        if not keys <= held.get(name, set())
    ]
    return f"{successor.address}, which supersedes it, lacks {listed(lacking)}" if lacking else None


def _runs(results: ResultSet) -> dict[str, set[str]]:
    """The repetitions or starts that the set's own folder holds of each sequence."""
    runs: dict[str, set[str]] = {}
    for path in _contents(results.folder):
        if path.suffix == ".txt" and not path.is_symlink() and (key := _run_key(path, results)):
            runs.setdefault(path.parent.name, set()).add(key)
    return runs


def _run_key(path: Path, results: ResultSet) -> str | None:
    """`001` for EXPERIMENT/SEQUENCE/SEQUENCE_001.txt and its values, and `2_001` for those of target 2."""
    if path.parent.parent != results.folder / results.manifest.experiment:
        return None
    sequence = path.parent.name
    targets = "|".join(f"{re.escape(name)}_" for name in _targets_in(results.annotation_file(sequence)))
    match = re.fullmatch(rf"{re.escape(sequence)}_((?:{targets})\d+)(\.txt|_.+\.value)", path.name)
    return match[1] if match else None


@functools.lru_cache(1)
def _targets_in(annotations: Path) -> list[str]:
    with suppress(OSError, ValueError, TypeError, AttributeError):
        return [name for name, _ in json.loads(annotations.read_bytes()).get("targets", ())]
    return []


def _is_own(path: Path, results: ResultSet) -> bool:
    """Whether the layout of a set has a place for this. The harness makes no links."""
    manifest = results.manifest
    top, *below = path.relative_to(results.folder).parts
    if path.is_symlink():
        return False
    if top == _WITHDRAWN or any(part.startswith(".partial-") for part in (top, *below)):
        return True
    if not below:
        return top in (manifest.experiment, *_SEQUENCE_FILES) if path.is_dir() else top in _SET_FILES
    if top == manifest.experiment:
        return _is_sequence(below[0], results) and (len(below) == 1 if path.is_dir() else bool(_run_key(path, results)))
    return len(below) == 1 and path.suffix in _SEQUENCE_FILES.get(top, ()) and _is_sequence(path.stem, results)


def _is_sequence(name: str, results: ResultSet) -> bool:
    manifest = results.manifest
    # One that has left one's own dataset is in neither list.
    is_stored = results.has(name) and results.annotation_file(name).exists()
    return name in manifest.catalog or is_stored or name in manifest.requested


def _contents(folder: Path) -> Iterator[Path]:
    """All that lies below, each folder after what it holds. Links are not followed."""
    for parent, folders, names in os.walk(folder, topdown=False):
        yield from (Path(parent, name) for name in (*names, *folders))
