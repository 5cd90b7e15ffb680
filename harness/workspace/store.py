"""The folder that holds settings, downloaded datasets, results and reports."""

import json
import logging
import os
import re
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness import files, registry
from harness.errors import HarnessError, unknown
from harness.workspace.evidence import Probe
from harness.workspace.manifest import Manifest, NewerFormat, read_versioned
from harness.workspace.migrations import FORMAT_VERSION
from harness.workspace.result_set import MANIFEST, ResultSet

log = logging.getLogger(__name__)


class Workspace:
    def __init__(self, root: str | Path | None = None) -> None:
        """Nothing is written until there is something to store."""
        self.root = Path(root or os.environ.get("HARNESS_WORKSPACE") or "workspace").expanduser().resolve()
        self._settings_file = self.root / "settings.json"
        self.settings: dict[str, Any] = {"format": FORMAT_VERSION}
        if self._settings_file.exists():
            self.settings = read_versioned(self._settings_file)
        self._damaged: set[Path] = set()

    def save_settings(self) -> None:
        files.write_text(self._settings_file, json.dumps(self.settings, indent=2) + "\n")

    def load_log_file(self, label: str) -> Path:
        """Where the reason goes when a tracker cannot be loaded."""
        return self.root / "logs" / f"{_file_name(label)}.log"

    def result_sets(self) -> list[ResultSet]:
        """Every set, superseded ones too, newest first. One whose manifest is damaged is named and left out."""
        found = []
        for path in self.root.glob(f"results/*/*/{MANIFEST}"):
            try:
                found.append(ResultSet(path.parent, Manifest.load(path)))
            except NewerFormat:
                raise
            except (HarnessError, OSError) as error:
                if path.parent not in self._damaged and path.exists():
                    self._damaged.add(path.parent)
                    log.warning("%s Its results are left out until you mend it, or delete its folder.", error)
        found.sort(key=lambda results: results.manifest.last_used, reverse=True)
        return found

    def damaged(self, labels: Collection[str] = (), dataset: str | None = None) -> list[Path]:
        """The folders that `result_sets` has left out and that, by their names, may hold such results."""
        stems = {_file_name(label) for label in labels}
        return [
            folder
            for folder in sorted(self._damaged)
            if (not dataset or folder.parent.name == _file_name(dataset))
            and (not stems or folder.name.rpartition("-")[0] in stems)
        ]

    def shown(self, addresses: Collection[str] = ()) -> list[ResultSet]:
        """The newest set with any results for each label, dataset, protocol and `--max-frames`.

        Also each set whose `LABEL@ID` is among `addresses`, under that as its label.
        """
        newest: dict[tuple[Any, ...], ResultSet] = {}
        addressed = []
        for results in self.result_sets():
            if results.manifest.slot not in newest and results.finished():
                newest[results.manifest.slot] = results
            if results.address in addresses:
                addressed.append(ResultSet(results.folder, results.manifest.labelled(results.address)))
        return [*newest.values(), *addressed]

    def select(
        self, labels: Collection[str] = (), dataset: str | None = None, protocol: str | None = None
    ) -> list[ResultSet]:
        """The sets that meet every condition given. A label may be a `LABEL@ID`."""
        stored = self.result_sets()
        known = {name for results in stored for name in (results.manifest.label, results.address)}
        for label in labels:
            if label not in known:
                raise unknown("stored tracker", label, known)
        if dataset and all(results.manifest.dataset != dataset for results in stored):
            dataset = registry.find("dataset", dataset).name
        return [
            results
            for results in stored
            if (not labels or results.manifest.label in labels or results.address in labels)
            and dataset in (None, results.manifest.dataset)
            and protocol in (None, results.manifest.protocol)
        ]

    def open_set(self, manifest: Manifest, agrees: Callable[[ResultSet], bool]) -> ResultSet:
        """The newest set with this identity that `agrees`, else a new one."""
        with self.choosing():
            same = (old for old in self.rivals(manifest) if not manifest.differences(old.manifest) and agrees(old))
            old = next(same, None)
            return old.continued(manifest) if old else self.new_set(manifest)

    @contextmanager
    def choosing(self) -> Iterator[None]:
        """Inside, no other process adds a set."""
        self.result_sets()  # refuses a set of a newer format before anything is written
        if not self._settings_file.exists() or self.settings["format"] < FORMAT_VERSION:
            self.settings = Workspace(self.root).settings | {"format": FORMAT_VERSION}
            self.save_settings()
        (folder := self.root / "results").mkdir(exist_ok=True)
        with files.locked(folder):
            yield

    def new_set(self, manifest: Manifest, probe: Probe | None = None, name: str | None = None) -> ResultSet:
        """Sets with one `name` get one folder in each workspace, so that copying those together joins them."""
        stem = self.root / "results" / _file_name(manifest.dataset) / _file_name(manifest.label)
        folders = [Path(f"{stem}-{text[:8]}") for text in (name, uuid.uuid4().hex) if text]
        results = ResultSet(next(folder for folder in folders if not os.path.lexists(folder)), manifest)
        if probe:
            results.save_probe(probe)
        results.save_manifest()
        return results

    def rivals(self, manifest: Manifest) -> list[ResultSet]:
        """The sets in this manifest's slot, and those on what may be a copy of its data, newest first."""
        return [results for results in self.result_sets() if manifest.is_rival(results.manifest)]


def _file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "-", text)[-48:].strip("-") or "results"
