"""The leaderboards as terminal tables."""

import textwrap

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from harness.reporting.tables import content as tables
from harness.scoring.board import Board

_NOTE_WIDTH = 100


def print_boards(boards: list[Board]) -> None:
    console = Console(width=10_000, highlight=False)  # a number is never cut to fit the window
    for board in boards:
        leaderboard = tables.leaderboard(board)
        notes = [*leaderboard.notes, *_statistics_notes(board)]
        lines = [
            Text(line, "dim")
            for note in notes
            for line in textwrap.wrap(note, _NOTE_WIDTH, break_long_words=False, break_on_hyphens=False)
        ]
        console.print(Text(board.title, "bold"), _grid(board, leaderboard), *lines, "", sep="\n")


def _grid(board: Board, leaderboard: tables.Table) -> Table:
    grid = Table("Tracker", box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1))
    headings = leaderboard.headings[1:]
    rows = [[Text(cell.text, "bold" * cell.is_best) for cell in row.cells] for row in leaderboard.rows]
    if (metric := board.ranking) and any(metric.name in score.intervals for score in board.scores):
        position = board.columns.index(metric) + 1
        headings.insert(position, "95% interval")
        texts = [tables.formatted_interval(score, metric) for score in board.scores]
        for index, row in enumerate(rows):
            row.insert(position, Text(texts[index] if index < len(texts) else "", "dim"))
    for heading in headings:
        grid.add_column(Text("\n".join(textwrap.wrap(heading, 9, break_long_words=False))), justify="right")
    for index, (source, row) in enumerate(zip(leaderboard.rows, rows, strict=True), 1):
        is_last_measured = index == len(board.scores)
        grid.add_row(Text(source.label), *row, style="dim" if source.source else None, end_section=is_last_measured)
    return grid


def _statistics_notes(board: Board) -> list[str]:
    if not (metric := board.ranking):
        return []
    notes = [
        f"{score.entry.tracker}: {board.heading(metric)} has a standard deviation of "
        f"{tables.formatted(metric, score.spread[metric.name].deviation)} over {score.repetitions} repetitions."
        for score in board.scores
        if metric.name in score.spread and score.spread[metric.name].varies
    ]
    return notes + tables.verdicts(board)
