"""The leaderboards as terminal tables."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from harness.scoring.board import Board


def print_boards(boards: list[Board]) -> None:
    console = Console(width=10_000, highlight=False)  # a number is never cut to fit the window
    for board in boards:
        table = Table("Tracker", box=box.SIMPLE_HEAD, show_edge=False)
        for metric in board.columns:
            table.add_column(Text(metric.summary), justify="right")
        for score in board.scores:
            values = [score.metrics[metric.name] for metric in board.columns]
            table.add_row(Text(score.entry.tracker), *("-" if value is None else f"{value:.3f}" for value in values))
        console.print(Text(board.title, "bold"), table, *(Text(note, "dim") for note in board.notes), "", sep="\n")
