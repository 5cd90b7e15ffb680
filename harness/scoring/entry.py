"""One tracker's results, wherever they lie, ready to be scored."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from harness.datasets.benchmark import Rules
from harness.datasets.sequence import Sequence
from harness.protocols.protocol import Protocol
from harness.results.trajectory import Trajectory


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
