"""A benchmark is data: a layout, a list of sequences, a default protocol and scoring rules."""

import csv
import functools
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple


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
    skip_absent_frames: bool = False
    """In one pass, frames marked `absent` are left out. Otherwise they count, by OTB's rule."""
    skip_first_frame: bool = False
    """In one pass, the frame that the tracker was given is left out."""
    clamp_boxes: bool = False
    """GOT-10k's way into the frame: a box's corner is moved in, and only then is its size cut."""
    round_boxes: bool = False
    one_pass_scores: str = "points"
    """`points`: OTB's, with sequences weighing equally. `pooled`: GOT-10k's AO and SR, with frames
    weighing equally. `areas`: TrackingNet's areas under all three curves."""
    hidden_truth: bool = False
    """Only the first box is public, so results are exported to the benchmark's server and never scored."""
    repeats_for_any_nan: bool = False
    """A box with a single NaN stands for the one before it too."""
    invalid_truth: str = "marked"
    """In one pass, which true boxes are not measured. `marked`: those that the dataset marks, as with a number that is
    not above 0. `empty`: those without an area. `none`: all are measured."""
    invalid_hits: tuple[str, ...] = ("distance", "normalised_distance")
    """The errors that are 0 where the truth is not measured. The others are misses."""
    flagged_hits: tuple[str, ...] = ()
    """The same where the benchmark flags the target as absent."""
    surplus_rows: str = "refused"
    """Or `cut`, in another toolkit's one-pass file."""
    missing_rows: str = "refused"
    """Or `left out`, `missed`, or `zeros` for boxes of 0,0,0,0."""
    missing_files: str = "left out"
    """Or `zeros`, for a sequence that another toolkit's results lack."""
    toolkit: str = ""
    """Whose rules these are, if not the benchmark's own."""


class Stack(NamedTuple):
    """A VOT challenge's experiments, all of which its archive needs."""

    name: str
    """As vot-toolkit calls it."""
    protocols: tuple[str, ...]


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
    """The official number of sequences, where there is no table of them. The layout must then
    offer only sequences that belong to the benchmark."""
    needs_data: bool = True
    source: Any = None
    """A `Site` class, or `"module:Class"`, that knows where to download the sequences."""
    address: str = ""
    """Relative to the source's host, or to a mirror."""
    download_folder: str = ""
    """Names the downloaded copy, where several benchmarks share one."""
    stack: Stack | None = None
    other_layouts: tuple[Any, ...] = ()
    """Of the copies that toolkits make."""
    export_format: str = ""
    """What its own kit reads."""
    in_pytracking: tuple[tuple[str, Any], ...] = ()
    """The fields of `Rules` in which pytracking's scorer makes an exception for it."""
    extras: tuple[str, ...] = ()
    """Sequences that are run and counted only under the `protocols_with_extras`, or when they are named."""
    protocols_with_extras: tuple[str, ...] = ()
    title: str = ""
    """As papers spell its name."""
    customary_metrics: tuple[tuple[str, str], ...] = ()
    """The name and the heading of each metric that papers give for it."""
    in_percent: bool = False
    """Papers give those as percentages."""

    def left_out(self, protocol: str, named: Iterable[str] = ()) -> set[str]:
        return set() if protocol in self.protocols_with_extras else set(self.extras).difference(named)

    @functools.cached_property
    def official(self) -> dict[str, dict[str, str]]:
        """The table's row for each official sequence."""
        rows = read_table(self.table) if self.table else []
        return {row["name"]: row for row in rows if row.get(self.name, "1") == "1"}


@functools.cache
def read_table(name: str) -> list[dict[str, str]]:
    with (Path(__file__).parent / "tables" / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))
