"""One tracker's results on one dataset under one protocol, with the annotations to score them."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import files
from harness.datasets.benchmark import Rules
from harness.datasets.sequence import Sequence
from harness.results.manifest import Manifest
from harness.results.trajectory import Trajectory
from harness.results.vot_format import read_runs, write_runs

MANIFEST = "manifest.json"


@dataclass
class ResultSet:
    folder: Path
    manifest: Manifest

    @property
    def rules(self) -> Rules:
        fields: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in self.manifest.rules.items()
        }
        return Rules(**fields)

    def _runs_folder(self, sequence: str = "") -> Path:
        return self.folder / self.manifest.experiment / sequence

    def annotation_file(self, sequence: str) -> Path:
        return self.folder / "annotations" / f"{sequence}.json"

    def finished(self) -> list[str]:
        folder = self._runs_folder()
        return sorted(path.name for path in folder.glob("[!.]*") if path.is_dir())

    def has(self, sequence: str) -> bool:
        return self._runs_folder(sequence).is_dir()

    def agrees_with(self, sequence: Sequence) -> bool:
        """False if this sequence was run here against other annotations."""
        path = self.annotation_file(sequence.name)
        return not self.has(sequence.name) or path.read_text(encoding="utf-8") == sequence.to_json()

    def sequence(self, name: str) -> Sequence:
        return Sequence.from_json(self.annotation_file(name).read_text(encoding="utf-8"))

    def read(self, sequence: str) -> list[Trajectory]:
        return read_runs(self._runs_folder(sequence), self.rules.pixel_base)

    def add(self, sequence: Sequence, runs: list[Trajectory]) -> None:
        """Store all of a sequence's runs. One rename makes them appear, so none is ever partial."""
        files.write_text(self.annotation_file(sequence.name), sequence.to_json())
        self._runs_folder().mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=self.folder) as scratch:
            staged = Path(scratch) / "runs"
            staged.mkdir()
            write_runs(staged, sequence.name, runs, self.rules.pixel_base)
            staged.rename(self._runs_folder(sequence.name))

    def save_manifest(self) -> None:
        self.manifest.save(self.folder / MANIFEST)
