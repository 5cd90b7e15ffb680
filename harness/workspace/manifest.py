"""What is recorded about a set of results."""

import json
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from types import GenericAlias
from typing import TYPE_CHECKING, Any

from harness import files, registry
from harness.datasets.benchmark import Rules
from harness.errors import HarnessError
from harness.trackers.identity import differences
from harness.workspace.migrations import FORMAT_VERSION, current_manifest

if TYPE_CHECKING:
    from harness.datasets.dataset import Dataset
    from harness.protocols.protocol import Protocol

COPY_KEY = "data"


class NewerFormat(HarnessError):
    """A later release wrote the file, so nothing around it may be changed."""


@dataclass
class Manifest:
    label: str
    dataset: str
    protocol: str
    experiment: str
    """The subfolder that holds the trajectories."""
    rules: dict[str, Any]
    """The fields of the benchmark's `Rules`, so that scoring needs no plugin."""
    catalog: dict[str, int | None]
    """The benchmark's sequences, with their official lengths where those are known."""
    total_sequences: int
    identity: dict[str, Any]
    """An `Identity`, or the hash of imported files. Only equal identities continue one another."""
    max_frames: int | None = None
    data: str | None = None
    """Where the frames were."""
    is_own_data: bool = False
    """The dataset is whatever `data` holds, so a folder with other contents is another dataset."""
    provenance: dict[str, Any] = field(default_factory=dict)
    """What is worth knowing but decides no box: hardware, versions, workers."""
    batched: bool = False
    """Sequences shared tracker calls, so the times are throughput and not one stream's."""
    requested: list[str] = field(default_factory=list)
    """Every sequence that a run has asked for."""
    inputs: dict[str, str | None] = field(default_factory=dict)
    """What the tracker read while it was built."""
    last_used: float | int = field(default_factory=time.time)
    format: int = FORMAT_VERSION

    @classmethod
    def of(
        cls, label: str, dataset: "Dataset", protocol: "Protocol", requested: list[str], **fields: Any
    ) -> "Manifest":
        return cls(
            label, dataset.benchmark.name, protocol.name, protocol.experiment, asdict(dataset.benchmark.rules),
            *dataset.counted(protocol.name, requested), data=str(dataset.root) if dataset.root else None,
            is_own_data=dataset.is_own_data, requested=requested, **fields,
        )  # fmt: skip

    @property
    def slot(self) -> tuple[Any, ...]:
        """Of the sets that share a slot, reports show the newest."""
        return self.label, self.dataset, self.protocol, self.max_frames, self.is_own_data and self.data

    @property
    def copy_key(self) -> str | None:
        """Sets on one's own data that differ in this are not on copies of one folder."""
        return self.provenance.get(COPY_KEY)

    def is_rival(self, other: "Manifest") -> bool:
        is_copy = self.copy_key is not None and self.copy_key == other.copy_key
        return self.slot[:-1] == other.slot[:-1] and (is_copy or self.slot[-1] == other.slot[-1])

    def labelled(self, label: str) -> "Manifest":
        return replace(self, label=label)

    def differences(self, older: "Manifest") -> list[str]:
        """How the identity differs from an older one, in words. Empty if it does not."""
        return differences(older.identity, self.identity)

    def continue_with(self, newer: "Manifest") -> None:
        """Take in what a run that continues this set knows."""
        # An extra sequence that an earlier run named stays counted.
        named = sorted({*registry.find("dataset", self.dataset).extras} & {*self.requested} - newer.catalog.keys())
        self.catalog, self.total_sequences = newer.catalog | dict.fromkeys(named), newer.total_sequences + len(named)
        self.rules = newer.rules
        self.data, self.last_used = newer.data, newer.last_used
        self.batched |= newer.batched
        self.provenance |= newer.provenance if newer.copy_key else {}
        # A sequence that has left one's own dataset is no longer owed.
        owed = (name for name in self.requested if not self.is_own_data or name in self.catalog)
        self.requested = sorted({*owed, *newer.requested})

    def record(self, provenance: dict[str, Any]) -> None:
        """Add to the provenance. What differs between the runs that filled this set becomes a list."""
        for key, value in provenance.items():
            known = self.provenance.setdefault(key, value)
            values = known if isinstance(known, list) else [known]
            if value not in values:
                self.provenance[key] = [*values, value]

    def save(self, path: Path) -> None:
        files.write_text(path, json.dumps(asdict(self), indent=1) + "\n")

    @classmethod
    def load(cls, path: Path) -> "Manifest":
        try:
            manifest = cls(**current_manifest(read_versioned(path)))
            Rules(**manifest.rules)
        except TypeError as error:
            raise HarnessError(f"{path} is damaged ({error}).") from error
        for name, hint in cls.__annotations__.items():
            kind: Any = hint.__origin__ if type(hint) is GenericAlias else hint
            if not isinstance(getattr(manifest, name), kind):
                raise HarnessError(f"{path} is damaged (its {name} has the wrong type).")
        return manifest


def read_versioned(path: Path) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise HarnessError(f"{path} is not valid JSON: {error}.") from error
    if not (isinstance(stored, dict) and isinstance(stored.get("format"), int)):
        raise HarnessError(f'{path} must give its format as a whole number, such as "format": {FORMAT_VERSION}.')
    if stored["format"] > FORMAT_VERSION:
        raise NewerFormat(
            f"{path} has format {stored['format']}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade tracking-harness."
        )
    return stored
