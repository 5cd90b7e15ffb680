"""One tracker's results, wherever they lie, ready to be scored."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from harness.datasets.benchmark import Rules
from harness.datasets.sequence import Sequence
from harness.protocols.protocol import Protocol
from harness.workspace.trajectory import Trajectory


@dataclass(frozen=True)
class Entry:
    tracker: str
    dataset: str
    protocol: Protocol
    rules: Rules
    sequences: list[str]
    """Those to score."""
    catalog: dict[str, int | None]
    total_sequences: int
    annotations: Callable[[str], Sequence]
    runs: Callable[[str], list[Trajectory]]
    params: dict[str, Any] = field(default_factory=dict)
    max_frames: int | None = None
    batched: bool = False
    data: str | None = None
    """Where the frames may still be."""
    is_own_data: bool = False
    provenance: dict[str, Any] = field(default_factory=dict)
    unfinished: list[str] = field(default_factory=list)
    """Sequences that its run was asked for, and failed on or never reached."""
    missing: list[str] | None = None
    """The dataset's sequences that it has no result for. None where only some sequences were asked for."""
    notes: list[str] = field(default_factory=list)
    """What a reader of its score must know."""
    origin: str = ""
    """The folder that tells it from another entry with the same label."""
    is_foreign: bool = False
    """Another toolkit made the results."""
    is_stored: bool = False
    """The results lie in the workspace, with the annotations that they were made with."""
    has_own_overlap: bool = True
    """The overlap rule is the benchmark's own."""
    registered_name: str = ""
    """The tracker's own name, whatever its label. Only results that were made here have one."""

    @property
    def has_own_rules(self) -> bool:
        """It is scored as the benchmark scores, with no other overlap and not as another toolkit does."""
        return self.has_own_overlap and not self.rules.toolkit
