"""Scores that were not measured here: from the user's CSV files, and from the papers that plugins bring."""

import csv
import itertools
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from harness import registry
from harness.arguments import one_or_many
from harness.files import read_text
from harness.reporting.config import Config
from harness.scoring.board import Board, badness

_RAISED_LETTERS = "ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"


@dataclass(frozen=True)
class Quotation:
    tracker: str
    dataset: str
    """Empty for a speed or a cost that belongs to no benchmark."""
    protocol: str
    source: str
    scores: dict[str, Decimal]
    """In the harness's own units, with the digits that the source prints."""
    mark: str = ""
    is_asked_for: bool = True
    """Only then may it stand in a table's file."""
    is_from_plugin: bool = False

    @property
    def label(self) -> str:
        return f"{self.tracker} {self.mark}"

    def fits(self, board: Board) -> bool:
        """Never beside part of a benchmark, and a plugin's never under other rules than the benchmark's own."""
        entry = board.typical.entry
        return (
            (self.dataset, self.protocol) == (entry.dataset, entry.protocol.name)
            and board.typical.complete
            and (entry.has_own_rules or not self.is_from_plugin)
        )


def quotations(config: Config) -> list[Quotation]:
    from harness.reporting.tables.quoted_file import read_quotations

    own = [item for path in one_or_many(config.quoted) for item in read_quotations(Path(path))]
    letters = ("".join(word) for size in (1, 2, 3) for word in itertools.product(_RAISED_LETTERS, repeat=size))
    marks = dict(zip(dict.fromkeys(item.source for item in own), letters, strict=False))
    found = [replace(item, mark=marks[item.source]) for item in own]
    for paper in () if config.papers is False else registry.described("paper"):
        for row in csv.DictReader(read_text(paper.scores).splitlines(), delimiter="\t"):
            table, dataset, protocol, tracker = (row.pop(key) for key in ("table", "dataset", "protocol", "tracker"))
            scores = {item.name: Decimal(row[item.name]) for item in registry.described("metric") if row.get(item.name)}
            source = f"Table {table} of “{paper.name}”"
            found.append(Quotation(tracker, dataset, protocol, source, scores, paper.mark, bool(config.papers), True))
    return found


def beside(board: Board, quoted: list[Quotation]) -> list[Quotation]:
    """Best first."""
    found = [item for item in quoted if item.fits(board) and any(m.name in item.scores for m in board.columns)]

    def rank(item: Quotation) -> list[float]:
        return [badness(m, float(item.scores[m.name]) if m.name in item.scores else None) for m in board.columns]

    return sorted(found, key=rank)


def source_notes(quoted: list[Quotation]) -> list[str]:
    return list(dict.fromkeys(f"{item.mark} Not measured here: quoted from {item.source}." for item in quoted))
