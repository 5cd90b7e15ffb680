"""The folder that holds settings, downloaded datasets, results and reports."""

import json
import logging
import os
import re
import uuid
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from harness import files, registry
from harness.errors import HarnessError, unknown
from harness.results.manifest import FORMAT_VERSION, Manifest, NewerFormat, read_versioned
from harness.results.result_set import MANIFEST, ResultSet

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
        return sorted(found, key=lambda results: results.manifest.last_used, reverse=True)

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
        self,
        labels: Collection[str] = (),
        dataset: str | None = None,
        protocol: str | None = None,
        superseded: bool = False,
    ) -> list[ResultSet]:
        """The sets that meet every condition given. A label may be a `LABEL@ID`."""
        stored = self.result_sets()
        known = {name for results in stored for name in (results.manifest.label, results.address)}
        for label in labels:
            if label not in known:
                raise unknown("stored tracker", label, known)
        if dataset and all(results.manifest.dataset != dataset for results in stored):
            dataset = registry.find("dataset", dataset).name
        shown = {results.folder for results in self.shown()} if superseded else set()
        return [
            results
            for results in stored
            if (not labels or results.manifest.label in labels or results.address in labels)
            and dataset in (None, results.manifest.dataset)
            and protocol in (None, results.manifest.protocol)
            # A set with no results yet may be a run that has just begun.
            and not (superseded and (results.folder in shown or not results.finished()))
        ]

    def open_set(self, manifest: Manifest, agrees: Callable[[ResultSet], bool]) -> ResultSet:
        """The set that a run with this manifest continues, else a new one.

        `agrees` is asked of each set with the same identity, and says whether its annotations and
        input files are those that the run will use.
        """
        self.result_sets()  # refuses a set of a newer format before anything is written
        if not self._settings_file.exists():
            self.save_settings()
        folder = self.root / "results" / _file_name(manifest.dataset)
        folder.mkdir(parents=True, exist_ok=True)
        with files.locked(folder.parent):
            for old in self.rivals(manifest):
                if not manifest.differences(old.manifest) and agrees(old):
                    old.clear_leftovers()
                    with old.updating() as stored:
                        stored.continue_with(manifest)
                    return old
            results = ResultSet(folder / f"{_file_name(manifest.label)}-{uuid.uuid4().hex[:8]}", manifest)
            results.save_manifest()
            return results

    def rivals(self, manifest: Manifest) -> list[ResultSet]:
        """The sets in this manifest's slot, newest first."""
        return [results for results in self.result_sets() if results.manifest.slot == manifest.slot]


def _file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "-", text)[-48:].strip("-") or "results"
