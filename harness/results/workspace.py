"""The folder that holds settings, downloaded datasets, results and reports."""

import json
import os
import re
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import files
from harness.results.manifest import FORMAT_VERSION, Manifest, read_versioned
from harness.results.result_set import MANIFEST, ResultSet


class Workspace:
    def __init__(self, root: str | Path | None = None) -> None:
        """Nothing is written until there is something to store."""
        self.root = Path(root or os.environ.get("HARNESS_WORKSPACE") or "workspace").expanduser().resolve()
        self._settings_file = self.root / "settings.json"
        self.settings: dict[str, Any] = {"format": FORMAT_VERSION}
        if self._settings_file.exists():
            self.settings = read_versioned(self._settings_file)

    def save_settings(self) -> None:
        files.write_text(self._settings_file, json.dumps(self.settings, indent=2) + "\n")

    def result_sets(self) -> list[ResultSet]:
        """Every set, superseded ones too, newest first."""
        paths = self.root.glob(f"results/*/*/{MANIFEST}")
        found = [ResultSet(path.parent, Manifest.load(path)) for path in paths]
        return sorted(found, key=lambda results: results.manifest.last_used, reverse=True)

    def shown(self) -> list[ResultSet]:
        """The newest set with any results for each label, dataset, protocol and `--max-frames`."""
        newest: dict[tuple[Any, ...], ResultSet] = {}
        for results in self.result_sets():
            if results.manifest.slot not in newest and results.finished():
                newest[results.manifest.slot] = results
        return list(newest.values())

    def open_set(self, manifest: Manifest, agrees: Callable[[ResultSet], bool]) -> ResultSet:
        """The set that a run with this manifest continues, else a new one.

        `agrees` says whether a set's annotations are those that the run will use.
        """
        if not self._settings_file.exists():
            self.save_settings()
        identity = json.loads(json.dumps(manifest.identity))
        for old in self.result_sets():
            if old.manifest.slot == manifest.slot and old.manifest.identity == identity and agrees(old):
                manifest.batched |= old.manifest.batched
                results = ResultSet(old.folder, manifest)
                break
        else:
            name = f"{_file_name(manifest.label)}-{uuid.uuid4().hex[:8]}"
            results = ResultSet(self.root / "results" / _file_name(manifest.dataset) / name, manifest)
        results.save_manifest()
        return results


def _file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "-", text)[-48:].strip("-") or "results"
