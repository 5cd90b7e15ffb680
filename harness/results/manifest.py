"""What is recorded about a set of results."""

import json
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from harness import files
from harness.errors import HarnessError

FORMAT_VERSION = 1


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
    """All that decides the boxes, `params` included. Only equal identities continue one another."""
    max_frames: int | None = None
    data: str | None = None
    """Where the frames were."""
    is_own_data: bool = False
    """The dataset is whatever `data` holds, so another folder is another dataset."""
    provenance: dict[str, Any] = field(default_factory=dict)
    """What is worth knowing but decides no box: hardware, versions, workers."""
    batched: bool = False
    """Sequences shared tracker calls, so the times are throughput and not one stream's."""
    last_used: float = field(default_factory=time.time)
    format: int = FORMAT_VERSION

    @property
    def slot(self) -> tuple[Any, ...]:
        """Of the sets that share a slot, reports show the newest."""
        return self.label, self.dataset, self.protocol, self.max_frames, self.is_own_data and self.data

    def save(self, path: Path) -> None:
        files.write_text(path, json.dumps(asdict(self), indent=1) + "\n")

    @classmethod
    def load(cls, path: Path) -> "Manifest":
        return cls(**read_versioned(path))


def read_versioned(path: Path) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_text(encoding="utf-8-sig"))
        is_newer = stored["format"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise HarnessError(f"{path} is damaged ({type(error).__name__}: {error}).") from error
    if is_newer:
        raise HarnessError(
            f"{path} has format {stored['format']}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade tracking-harness."
        )
    return stored
