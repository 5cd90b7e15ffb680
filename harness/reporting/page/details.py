"""What the page's script builds a board's grids and timelines from."""

from collections.abc import Mapping
from typing import Any

from harness.reporting.failures import FRAMES_TO_BE_LOST
from harness.reporting.page.pictures import Album
from harness.reporting.page.timelines import timelines
from harness.reporting.styles import Style
from harness.reporting.tables import content as tables
from harness.scoring.board import Board
from harness.scoring.measurement import Values


def details(board: Board, styles: Mapping[str, Style], album: Album | None, points: int) -> dict[str, Any] | None:
    """The `grids` are unpacked when the page opens, and the `timelines` when the first is asked for."""
    if board.ranking is None:
        return None

    def cells(rivals: list[Values]) -> dict[str, list[str]]:
        return {metric.name: [tables.formatted(metric, own[metric.name]) for own in rivals] for metric in board.columns}

    grids: dict[str, Any] = {
        kind: {
            "metric": board.ranking.name,
            "rows": [
                {
                    "labels": {
                        metric.name: tables.subset_heading(tables.spelled_out(board, name), subset, metric)
                        for metric in board.columns
                    },
                    "cells": cells([own[name].metrics for own in subsets]),
                }
                for name, subset in subsets[0].items()
            ],
        }
        for kind, subsets in board.subsets.items()
    }
    grids["sequence"] = {
        "metric": (tables.sequence_metric(board) or board.ranking).name,
        "rows": [
            {"name": name, "cells": cells([score.by_sequence[name] for score in board.scores])}
            for name in board.typical.by_sequence
        ],
    }
    return {
        "grids": {
            "title": board.title,
            "trackers": [{"label": (label := score.entry.tracker), **vars(styles[label])} for score in board.scores],
            "metrics": [
                {"name": metric.name, "heading": board.heading(metric), "higherIsBetter": metric.higher_is_better}
                for metric in board.columns
            ],
            "kinds": grids,
        },
        "timelines": _timelines(board, album, points),
    }


def _timelines(board: Board, album: Album | None, points: int) -> dict[str, Any]:
    sequences = timelines(board, album, points)
    is_reset = board.typical.entry.protocol.family == "reset"
    runs = [run for sequence in sequences for run in sequence["runs"]]
    has_masks = any(
        item.sequence.has_masks or item.runs[0].regions.has_masks for score in board.scores for item in score.evidence
    )
    has_pictures = bool(album and album.pictures)
    notes = [
        "A red mark is a failure."
        if is_reset
        else f"A red mark is where the target is lost: no overlap for {FRAMES_TO_BE_LOST} frames or more.",
        "Shaded: the target is absent." * any(run["absent"] for run in runs),
        "A bar below: the tracker says that it is absent." * any(run["reportedAbsent"] for run in runs),
        f"Pictures show the truth dashed, and the tracker's box{' of the frame before' * is_reset} in its colour."
        * has_pictures,
        "A mask is shown by its enclosing box: harness render draws its pixels." * (has_pictures and has_masks),
        "The page has no room for more pictures: choose fewer trackers or sequences to see the rest."
        * bool(album and album.is_short_of_room),
    ]
    return {
        "sequences": sequences,
        "pictures": album.pictures if album else [],
        "failureWords": ["failure", "failures"] if is_reset else ["loss", "losses"],
        "note": " ".join(filter(None, notes)),
    }
