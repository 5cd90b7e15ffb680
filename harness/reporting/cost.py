"""What a tracker costs, as its runs recorded it."""

from collections.abc import Iterable
from typing import NamedTuple

from harness.scoring.entry import Entry


class Cost(NamedTuple):
    heading: str
    unit: float
    explanation: str


COSTS = {
    "parameters": Cost("Params (M)", 1e6, "The number of the networks' parameters, in millions."),
    "flops": Cost("FLOPs (G)", 1e9, "Floating-point operations a frame, in billions. A multiply-add counts as two."),
    "host_memory": Cost("Host memory (MB)", 1e6, "The peak of the main memory that was used."),
    "gpu_memory": Cost("GPU memory (MB)", 1e6, "The peak of the GPU's memory that was used."),
}
SPEED_AND_COST = {"fps": "fps", "batched_fps": "Batched fps"} | {name: cost.heading for name, cost in COSTS.items()}
"""The headings of the columns that belong to a tracker, and to no one benchmark."""


def cost_of(entries: Iterable[Entry]) -> dict[str, float]:
    """The highest that any of one tracker's sets recorded."""
    recorded = [entry.provenance.get("cost", {}) for entry in entries]
    return {name: max(own) for name in COSTS if (own := [item[name] for item in recorded if name in item])}
