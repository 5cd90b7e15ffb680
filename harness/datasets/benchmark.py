"""A benchmark is data: a layout, a list of sequences, a default protocol and scoring rules."""

import csv
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Rules:
    """How a benchmark scores. Protocols and metrics read these, never a dataset's name."""

    overlap: str = "exact"
    clip: bool = False
    """Only what lies inside the frame counts towards overlap."""
    eao_interval: tuple[int, int] | None = None
    """Sequence lengths that EAO averages over. None derives them from the sequences."""
    pixel_base: int = 0
    """The first pixel's number in result files."""
    first_row_is_code: bool = False
    """One-pass results begin with the code 1, as VOT's do, and that frame's mean overlap is 0."""
    repeat_previous_box: bool = True
    """In one pass, an empty or all-NaN box stands for the one before it."""


@dataclass(frozen=True)
class Benchmark:
    name: str
    layout: Any
    """A `Layout` class, or `"module:Class"`."""
    summary: str = ""
    protocol: str = "ope"
    rules: Rules = Rules()
    aliases: tuple[str, ...] = ()
    table: str | None = None
    """A file in `tables/` with a row for each official sequence: `name`, maybe `length`, and
    whatever the layout needs. If it has a column named as this benchmark, 1 marks the members."""
    size: int | None = None
    """The official number of sequences, where there is no table of them."""
    needs_data: bool = True

    @property
    def official(self) -> dict[str, dict[str, str]]:
        """The table's row for each official sequence."""
        rows = read_table(self.table) if self.table else []
        return {row["name"]: row for row in rows if row.get(self.name, "1") == "1"}


@functools.cache
def read_table(name: str) -> list[dict[str, str]]:
    with (Path(__file__).parent / "tables" / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))
