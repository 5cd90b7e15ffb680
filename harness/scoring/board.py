"""Scores that may be ranked against each other: the same sequences under the same rules."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from harness.geometry.overlap import OVERLAP_RULES
from harness.metrics.metric import Metric
from harness.scoring.score import Score


@dataclass(frozen=True)
class Board:
    scores: list[Score]
    """Best first."""
    columns: list[Metric]
    """The metrics that any of the scores has a number for. The first one ranks."""

    @property
    def title(self) -> str:
        first = self.scores[0]
        return f"{first.entry.dataset}, {first.entry.protocol.name}: {first.coverage}"

    @property
    def notes(self) -> list[str]:
        first = self.scores[0]
        partial = None if first.complete else "Partial: not comparable with scores on the whole benchmark."
        overlap = f"Overlap: {OVERLAP_RULES[first.entry.rules.overlap].summary}."
        return [note for note in (partial, first.eao_note, overlap) if note]


def boards(scores: Iterable[Score]) -> list[Board]:
    groups = defaultdict(list)
    for score in scores:
        groups[score.comparison_key].append(score)

    def order(board: Board) -> tuple[object, ...]:
        first = board.scores[0]
        return (
            first.entry.dataset,
            first.entry.protocol.name,
            not first.complete,
            -len(first.evidence),
            board.title,
        )

    return sorted(map(_ranked, groups.values()), key=order)


def _ranked(scores: list[Score]) -> Board:
    columns = [
        scores[0].measurements[name].metric
        for name in scores[0].metrics
        if any(score.metrics[name] is not None for score in scores)
    ]

    def rank(score: Score) -> tuple[float, str]:
        value = score.metrics[columns[0].name] if columns else None
        return math.inf if value is None else -value if columns[0].higher_is_better else value, score.entry.tracker

    return Board(sorted(scores, key=rank), columns)
