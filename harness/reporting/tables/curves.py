"""Every tracker's curves as numbers, for those who plot their own."""

from harness.reporting.file_names import file_names
from harness.reporting.json_rows import curves_of
from harness.reporting.tables.formats import csv_text
from harness.scoring.board import Board


def curve_files(board: Board, folder: str) -> dict[str, bytes]:
    """A CSV file for each curve, by its path, with a row for each point. The whole benchmark has no attribute."""
    rows: dict[str, list[list[str | float | None]]] = {}
    for index, score in enumerate(board.scores):
        attributes = board.subsets["attribute"][index] if "attribute" in board.subsets else {}
        parts = {"": curves_of(score.measurements)} | {
            name: curves_of(subset.measurements, is_subset=True) for name, subset in attributes.items()
        }
        for attribute, curves in parts.items():
            for name, curve in curves.items():
                points = zip(curve["x"], curve["y"], strict=True)
                rows.setdefault(name, []).extend([score.entry.tracker, attribute, x, y, board.title] for x, y in points)
    for own in rows.values():  # once, as there are many rows
        own[0][-1] = ". ".join(filter(None, [board.title, " ".join(board.cautions)]))
    header: list[str | float | None] = ["Tracker", "Attribute", "x", "y", "Source"]
    return {
        f"{folder}/{stem}.csv": csv_text([header, *own]).encode()
        for stem, own in zip(file_names(rows), rows.values(), strict=True)
    }
