"""Where it goes wrong: the sequences on which a tracker is furthest behind the baseline."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from harness.metrics.evidence import Evidence
from harness.protocols.reset import RESTART_DELAY
from harness.reporting.config import Config
from harness.reporting.failures import by_frame, lost_rows, measured_overlaps, shown_runs
from harness.reporting.tables.content import Cell, Row, Table, formatted, sequence_metric
from harness.scoring.board import Board, badness
from harness.scoring.score import Score

_TRACKERS_UNASKED = 3


@dataclass(frozen=True)
class Losses:
    score: Score
    baseline: Score
    table: Table
    frames: dict[str, int]
    """The number of the frame to look at, by sequence."""


def losses(board: Board, config: Config) -> Iterator[Losses]:
    """Of the trackers that were chosen, else of the highlighted one, else of the best few."""
    baseline, metric = board.baseline, sequence_metric(board)
    others = {score.entry.tracker: score for score in board.scores if score is not baseline}
    chosen = [*map(config.name_of, config.losses.trackers)] or [config.highlighted] * bool(config.highlighted)
    if metric is None:
        return
    for label in (label for label in chosen or list(others)[:_TRACKERS_UNASKED] if label in others):
        score, behind = others[label], []
        for own, other in zip(score.evidence, baseline.evidence, strict=True):
            value, level = (item.by_sequence[own.sequence.name][metric.name] for item in (score, baseline))
            if value is not None and level is not None and badness(metric, value - level) > 0:
                behind.append((value, level, own, other))
        behind.sort(key=lambda item: -abs(item[0] - item[1]))
        rows, frames = [], {}
        for value, level, own, other in behind[: config.losses.count]:
            index, is_lost = _decisive_frame(own, other, score.entry.protocol.family)
            number = frames[own.sequence.name] = own.sequence.first_frame + index
            cells = [Cell(formatted(metric, item), item) for item in (value, level, value - level)]
            rows.append(Row(own.sequence.name, [*cells, Cell(str(number), number), Cell("yes" if is_lost else "no")]))
        if rows:
            title = f"{metric.summary} where {label} is furthest behind {baseline.entry.tracker}. {board.title}"
            headings = ["Sequence", label, baseline.entry.tracker, "Gap", "Frame", "Lost"]
            note = (
                f"Frame: where the loss begins that costs {label} most. "
                f"If it is never lost while {baseline.entry.tracker} holds on, where their overlaps differ most."
            )
            table = Table(f"losses-{label}", title, headings, rows, [note, *board.cautions], board.cautions)
            yield Losses(score, baseline, table, frames)


def _decisive_frame(own: Evidence, other: Evidence, family: str) -> tuple[int, bool]:
    """And whether the target is lost there. A loss costs the overlap that the baseline has meanwhile."""
    candidates = []
    for run, rival in zip(shown_runs(own), shown_runs(other), strict=True):
        overlaps, theirs = measured_overlaps(run, family), by_frame(measured_overlaps(rival, family), rival)
        for rows in lost_rows(run, overlaps, family):
            frames = run.frames[rows]
            # A failure is shared if the baseline fails about then too.
            near = theirs[max(frames[0] - RESTART_DELAY, 0) : frames[0] + RESTART_DELAY + 1]
            cost = float(not (near == 0).any()) if family == "reset" else np.nansum(theirs[frames])
            candidates += [(True, cost, -int(frames[0]))] * bool(cost > 0)
        gaps = np.nan_to_num(theirs - by_frame(overlaps, run), nan=-1)
        candidates.append((False, gaps.max(), -int(gaps.argmax())))
    is_lost, _, frame = max(candidates)
    return -frame, is_lost
