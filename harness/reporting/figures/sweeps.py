"""The score against a parameter that `harness run --grid` swept."""

import os
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from natsort import natsorted

from harness.metrics.metric import Metric
from harness.reporting.figures.chart import Chart, Series
from harness.reporting.styles import numbered_style
from harness.scoring.board import Board

Point = tuple[dict[str, Any], float]
"""The swept values, and their score."""


def sweeps(board: Board, metric: Metric, colours: list[str]) -> Iterator[Chart]:
    """One for each swept parameter, with a line for each combination of the others."""
    families: dict[tuple[str, str], list[Point]] = defaultdict(list)
    for score in sorted(board.scores, key=lambda score: score.entry.tracker):
        if (grid := score.entry.provenance.get("grid")) and (value := score.metrics[metric.name]) is not None:
            for parameter in grid["values"]:
                families[grid["family"], parameter].append((grid["values"], value))
    for (family, parameter), points in families.items():
        swept = [values[parameter] for values, _ in points]
        if len(texts := natsorted(set(map(str, swept)))) < 2:
            continue
        are_numbers = all(type(value) in (int, float) and np.isfinite(value) for value in swept)
        lines = defaultdict(list)
        for values, height in points:
            others = ", ".join(f"{key}={value}" for key, value in sorted(values.items()) if key != parameter)
            place = values[parameter] if are_numbers else texts.index(str(values[parameter]))
            lines[others or family].append((place, height))
        series = [
            Series(label, numbered_style(number, colours), *np.array(sorted(lines[label]), float).T)
            for number, label in enumerate(natsorted(lines))
        ]
        yield Chart(
            f"sweep_{family[:40]}_{parameter}", "sweep", f"{family}: {metric.summary} by {parameter}", board.title,
            parameter, board.heading(metric), series, ticks=[] if are_numbers else _without_shared_folders(texts),
            is_x_logarithmic=are_numbers and 0 < 100 * min(swept) <= max(swept),
        )  # fmt: skip


def _without_shared_folders(texts: list[str]) -> list[str]:
    shared = os.path.commonprefix(texts).replace("\\", "/").rfind("/") + 1  # noqa: RUF071
    return [text[shared:] for text in texts]
