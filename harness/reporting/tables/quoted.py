"""Scores quoted from papers' tables, to stand beside full runs of the same benchmark."""

import csv
from dataclasses import dataclass

from harness import registry
from harness.files import read_text
from harness.scoring.board import Board, badness


@dataclass(frozen=True)
class Reference:
    tracker: str
    mark: str
    source: str
    scores: dict[str, str]
    """With the digits that the paper prints."""

    @property
    def label(self) -> str:
        return f"{self.tracker} {self.mark}"


def references(board: Board) -> list[Reference]:
    """Best first. There are none for part of a benchmark, or for another overlap rule than its own."""
    entry = board.typical.entry
    if not (board.typical.complete and entry.has_own_overlap) or entry.rules.toolkit:
        return []
    found = []
    for paper in registry.described("paper"):
        for row in csv.DictReader(read_text(paper.scores).splitlines(), delimiter="\t"):
            if (row["dataset"], row["protocol"]) == (entry.dataset, entry.protocol.name):
                scores = {metric.name: row[metric.name] for metric in board.columns if row.get(metric.name)}
                found.append(Reference(row["tracker"], paper.mark, f"Table {row['table']} of “{paper.name}”", scores))

    def rank(reference: Reference) -> list[float]:
        texts = [reference.scores.get(metric.name) for metric in board.columns]
        return [badness(m, float(text) if text else None) for m, text in zip(board.columns, texts, strict=True)]

    return sorted(found, key=rank)


def reference_notes(quoted: list[Reference]) -> list[str]:
    return list(dict.fromkeys(f"{item.mark} Not measured here: quoted from {item.source}." for item in quoted))
