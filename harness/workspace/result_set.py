"""One tracker's results on one dataset under one protocol, with the annotations to score them."""

from __future__ import annotations

import json
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from harness import files
from harness.datasets.benchmark import Rules
from harness.digests import file_digest, text_digest
from harness.errors import HarnessError
from harness.trackers.inputs.reads import Reads, is_hint, merge
from harness.workspace.evidence import Probe, RunEvidence, read_stored
from harness.workspace.manifest import Manifest

# Whatever needs numpy is imported where it is used, so that listing results is quick.
if TYPE_CHECKING:
    from harness.datasets.sequence import Sequence
    from harness.workspace.trajectory import Trajectory

MANIFEST, PROBE = "manifest.json", "probe.json"
_TIME_FILES = ("_time.value", "_time_decoding.value", "_time_unit.value")
"""Not worth a wait for the disk."""


class Finished(NamedTuple):
    """One sequence's results, ready to be stored."""

    name: str
    annotations: str
    """As `Sequence.to_json` gives them."""
    runs: list[Trajectory]
    evidence: RunEvidence | None = None


@dataclass
class ResultSet:
    folder: Path
    manifest: Manifest

    @property
    def id(self) -> str:
        return self.folder.name.rpartition("-")[2]

    @property
    def address(self) -> str:
        """Names this set even when it is superseded."""
        return f"{self.manifest.label}@{self.id}"

    @property
    def rules(self) -> Rules:
        fields: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in self.manifest.rules.items()
        }
        return Rules(**fields)

    def _runs_folder(self, sequence: str = "") -> Path:
        return self.folder / self.manifest.experiment / sequence

    def annotation_file(self, sequence: str) -> Path:
        """The one that all of the dataset's sets share, or in format 1 the set's own."""
        reference = self._annotation_reference(sequence)
        with suppress(FileNotFoundError):
            if digest := re.fullmatch(rb"\s*(\w+)\s*", reference.read_bytes()):
                return self.shared_annotations / f"{digest[1].decode()}.json"
        return reference.with_suffix(".json")

    @property
    def shared_annotations(self) -> Path:
        """Hidden, so that a dataset's folder lists only sets. Beside the set itself, if this is a link to it."""
        return self.folder.resolve().parent / ".annotations"

    def _annotation_reference(self, sequence: str) -> Path:
        return self.folder / "annotations" / f"{sequence}.ref"

    def log_file(self, sequence: str) -> Path:
        """What the tracker printed on this sequence, and why it failed if it did."""
        return self.folder / "logs" / f"{sequence}.log"

    def _evidence_file(self, sequence: str) -> Path:
        return self.folder / "evidence" / f"{sequence}.json"

    def evidence(self, sequence: str) -> RunEvidence | None:
        return read_stored(self._evidence_file(sequence), RunEvidence)

    def probe(self) -> Probe | None:
        return read_stored(self.folder / PROBE, Probe)

    def all_evidence(self) -> list[RunEvidence]:
        """The probe's, and each sequence's."""
        probe = self.probe()
        return list(filter(None, [probe.evidence, *map(self.evidence, self.finished())])) if probe else []

    def all_reads(self) -> Reads:
        """Raises if the sequences are of two trackers, as after copying unlike shards together."""
        known = dict(self.manifest.inputs)
        for number, evidence in enumerate(self.all_evidence()):
            if (mixed := [key for key in merge(known, evidence.reads) if not is_hint(key)]) and number:
                raise HarnessError(
                    f"{self.address} mixes two trackers: on {evidence.sequence} it read another {mixed[0]}. Run again."
                )
        return known

    def save_probe(self, probe: Probe) -> None:
        files.write_text(self.folder / PROBE, probe.to_json())

    def finished(self) -> list[str]:
        folder = self._runs_folder()
        return sorted(path.name for path in folder.glob("[!.]*") if path.is_dir())

    def scorable(self) -> list[str]:
        """The finished sequences, but for those that have since left one's own dataset."""
        return [name for name in self.finished() if not self.manifest.is_own_data or name in self.manifest.catalog]

    def unfinished(self) -> list[str]:
        """Sequences that a run asked for and that have no result: failed, interrupted or still running."""
        return sorted(set(self.manifest.requested).difference(self.finished()))

    def has(self, sequence: str) -> bool:
        return self._runs_folder(sequence).is_dir()

    def stored_annotations(self, sequence: str) -> str:
        try:
            return self.annotation_file(sequence).read_text(encoding="utf-8", errors="replace")
        except FileNotFoundError as error:
            hint = f"If the set was copied here, copy its dataset's {self.shared_annotations.name} too"
            raise HarnessError(f"{error.filename} is missing. {hint}.") from None

    def agrees_with(self, sequence: Finished) -> bool:
        """False if this sequence was run here against other annotations."""
        return not self.has(sequence.name) or self.stored_annotations(sequence.name) == sequence.annotations

    def sequence(self, name: str) -> Sequence:
        from harness.datasets.sequence import Sequence

        return Sequence.from_json(self.stored_annotations(name))

    def read(self, sequence: str) -> list[Trajectory]:
        from harness.workspace.run_files import read_runs

        return read_runs(self._runs_folder(sequence), self.rules.pixel_base)

    def add(self, sequence: Sequence, runs: list[Trajectory], evidence: RunEvidence | None = None) -> None:
        self.add_all([Finished(sequence.name, sequence.to_json(), runs, evidence)])

    def add_all(self, finished: Iterable[Finished]) -> None:
        """Store each sequence's runs. All are on the disk before a rename makes each appear, so none is ever partial.

        If another process stored a sequence first, its runs stay.
        """
        from harness.workspace.run_files import write_runs

        with self._locked(), files.scratch_path(self.folder) as scratch:
            moves: dict[Path, Path] = {}
            written: list[Path] = []
            scratch.mkdir()
            for number, item in enumerate(finished):
                if not self.agrees_with(item):
                    raise HarnessError(f"Another run stored {item.name} with other annotations. Run again.")
                if self.has(item.name):
                    continue
                (folder := scratch / str(number)).mkdir()
                digest = text_digest(item.annotations)
                shared = self.shared_annotations / f"{digest}.json"
                is_there = shared.is_file() and file_digest(shared) == digest
                texts = {} if is_there else {shared: item.annotations}
                texts[self._annotation_reference(item.name)] = digest
                if item.evidence:
                    texts[self._evidence_file(item.name)] = item.evidence.to_json()
                for target, text in texts.items():
                    (staged := scratch / f"{len(moves)}.staged").write_text(text, encoding="utf-8")
                    moves[staged] = target
                    written.append(staged)
                write_runs(folder, item.name, item.runs, self.rules.pixel_base)
                written += folder.iterdir()
                moves[folder] = self._runs_folder(item.name)
            files.sync_all([path for path in written if not path.name.endswith(_TIME_FILES)])
            for folder in {target.parent for target in moves.values()}:
                folder.mkdir(exist_ok=True)
            for staged, target in moves.items():
                staged.replace(target)

    def withdraw(self, sequences: list[str]) -> Path:
        """Take these out of the set, and return the folder that their boxes are moved to."""
        folder = self.folder / "withdrawn" / uuid.uuid4().hex[:8]
        with self._locked():
            folder.mkdir(parents=True)
            for name in filter(self.has, sequences):
                self._runs_folder(name).rename(folder / name)
        return folder

    @contextmanager
    def updating(self) -> Iterator[Manifest]:
        """Yield the manifest as it is on disk now, which other runs may have changed, and save it after."""
        with self._locked():
            self.manifest = Manifest.load(self.folder / MANIFEST)
            before = json.dumps(vars(self.manifest))
            yield self.manifest
            if json.dumps(vars(self.manifest)) != before:
                self.save_manifest()

    def save_manifest(self) -> None:
        self.manifest.save(self.folder / MANIFEST)

    def continued(self, newer: Manifest) -> ResultSet:
        """Open it for a run with that manifest, and delete what killed runs left half-written."""
        with self.updating() as stored:
            stored.continue_with(newer)
            for path in self.folder.glob(".partial-*"):
                files.delete(path)
        return self

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with files.locked(self.folder.parent):
            if not (self.folder / MANIFEST).exists():
                raise HarnessError(f"{self.folder} was removed while it was in use.")
            yield
