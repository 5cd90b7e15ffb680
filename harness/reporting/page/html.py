"""The report as one HTML file that needs nothing else."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import jinja2

from harness.reporting.figures.charts import Chart
from harness.reporting.page.pictures import MOST_PICTURES, Album
from harness.reporting.page.timelines import FRAMES_TO_BE_LOST, timelines
from harness.reporting.styles import Style
from harness.reporting.tables import content as tables
from harness.reporting.tables.formats import FORMATS
from harness.scoring.board import Board
from harness.scoring.measurement import Values
from harness.version import VERSION


@dataclass(frozen=True)
class Figure:
    chart: Chart
    stem: str
    """Of its files, relative to the page."""
    files: dict[str, bytes]


@dataclass(frozen=True)
class Section:
    board: Board
    folder: str
    tables: list[tables.Table]
    figures: list[Figure]


def page(sections: list[Section], styles: Mapping[str, Style], omissions: list[str], with_pictures: bool) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("harness.reporting.page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.get_template("page.html.j2").render(
        sections=sections,
        details=[_details(section.board, styles, Album() if with_pictures else None) for section in sections],
        styles=styles,
        omissions=omissions,
        tables=tables,
        table_formats=FORMATS,
        version=VERSION,
    )


def _details(board: Board, styles: Mapping[str, Style], album: Album | None) -> dict[str, Any] | None:
    """What the page's script builds the grids and timelines from."""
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
            {"cells": cells([score.by_sequence[name] for score in board.scores])} for name in board.typical.by_sequence
        ],
    }
    sequences = timelines(board, album)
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
        f"The page holds {MOST_PICTURES} pictures at most: choose fewer trackers or sequences to see the rest."
        * bool(album and album.is_short_of_room),
    ]
    return {
        "title": board.title,
        "trackers": [{"label": (label := score.entry.tracker), **vars(styles[label])} for score in board.scores],
        "metrics": [
            {"name": metric.name, "heading": board.heading(metric), "higherIsBetter": metric.higher_is_better}
            for metric in board.columns
        ],
        "grids": grids,
        "sequences": sequences,
        "pictures": album.pictures if album else [],
        "failureWords": ["failure", "failures"] if is_reset else ["loss", "losses"],
        "note": " ".join(filter(None, notes)),
    }
