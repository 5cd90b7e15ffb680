"""The leaderboards and the ablation as terminal tables."""

import textwrap

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from harness.reporting.contents import Contents
from harness.reporting.tables import content as tables
from harness.scoring.board import Board

_NOTE_WIDTH = 100


def print_report(contents: Contents) -> None:
    console = Console(width=10_000, highlight=False)  # a number is never cut to fit the window

    def show(table: tables.Table, grid: Table, notes: list[str]) -> None:
        lines = [
            Text(line, "dim")
            for note in [*table.notes, *notes]
            for line in textwrap.wrap(note, _NOTE_WIDTH, break_long_words=False, break_on_hyphens=False)
        ]
        console.print(Text(table.title, "bold"), grid, *lines, "", sep="\n")

    for section in contents.sections:
        board, table = section.board, section.leaderboard
        show(table, _grid(board, table), [*_cost_notes(board, table), *_statistics_notes(board)])
    if table_of_variants := contents.summaries.get("ablation"):
        grid = _empty_grid(table_of_variants.full_headings[1:])
        for row in table_of_variants.rows:
            grid.add_row(Text(row.label), *(Text(cell.text) for cell in row.cells))
        show(table_of_variants, grid, [])


def _empty_grid(headings: list[str]) -> Table:
    grid = Table("Tracker", box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1))
    for heading in headings:
        grid.add_column(Text("\n".join(textwrap.wrap(heading, 9, break_long_words=False))), justify="right")
    return grid


def _cost_notes(board: Board, leaderboard: tables.Table) -> list[str]:
    """As columns, they would not fit the window."""
    count = len(board.columns)
    costs = {
        row.label: [
            f"{heading} {cell.text}"
            for heading, cell in zip(leaderboard.headings[1 + count :], row.cells[count:], strict=True)
            if cell.value is not None
        ]
        for row in leaderboard.rows
    }
    return [f"{label}: {', '.join(own)}." for label, own in costs.items() if own]


def _grid(board: Board, leaderboard: tables.Table) -> Table:
    headings = leaderboard.headings[1 : 1 + len(board.columns)]
    rows = [[Text(cell.text, "bold" * cell.is_best) for cell in row.cells[: len(headings)]] for row in leaderboard.rows]
    if (metric := board.ranking) and any(metric.name in score.intervals for score in board.scores):
        position = board.columns.index(metric) + 1
        headings.insert(position, "95% interval")
        texts = [tables.formatted_interval(score, metric) for score in board.scores]
        for index, row in enumerate(rows):
            row.insert(position, Text(texts[index] if index < len(texts) else "", "dim"))
    grid = _empty_grid(headings)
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
