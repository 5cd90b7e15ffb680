"""`--fail-under` and `--fail-over`: limits that every reported tracker must meet."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from harness import registry
from harness.arguments import one_or_many
from harness.errors import UsageError, unknown
from harness.scoring.board import Board
from harness.wording import listed

Limits = str | Iterable[str] | Mapping[str, float]


class Limit(NamedTuple):
    metric: str
    value: float
    is_floor: bool


def parse_limits(given: Limits, is_floor: bool) -> list[Limit]:
    """From `success=0.6,precision=0.7`, several such texts, or a mapping."""
    if isinstance(given, Mapping):
        given = [f"{name}={value}" for name, value in given.items()]
    return [_parse(part, is_floor) for text in one_or_many(given) for part in text.split(",")]


def _parse(text: str, is_floor: bool) -> Limit:
    name, _, number = (part.strip() for part in text.partition("="))
    try:
        value = float(number)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise UsageError(f"{_option(is_floor)} takes METRIC=NUMBER, such as success=0.6, not {text!r}.")
    metrics = [metric for metric in registry.described("metric") if not metric.axis]
    if all(metric.name != name for metric in metrics):
        raise unknown("metric", name, [metric.name for metric in metrics])
    if all(metric.higher_is_better != is_floor for metric in metrics if metric.name == name):
        raise UsageError(_wrong_way(Limit(name, value, is_floor)))
    return Limit(name, value, is_floor)


def _option(is_floor: bool) -> str:
    return "--fail-under" if is_floor else "--fail-over"


def _wrong_way(limit: Limit) -> str:
    better = "Lower" if limit.is_floor else "Higher"
    return f"{better} is better for {limit.metric}: use {_option(not limit.is_floor)} {limit.metric}={limit.value:g}."


def breaches(boards: list[Board], limits: list[Limit]) -> Iterator[str]:
    """Why the gate fails. What could not be measured never passes."""
    for board in boards if limits else ():
        for score in board.scores:
            who = f"{score.entry.tracker} on {board.title}"
            if score.entry.unfinished:
                yield f"{who}: no result for {listed(score.entry.unfinished)}."
            for limit in limits:
                value = score.metrics.get(limit.metric)
                if value is None:
                    yield f"{who}: there is no {limit.metric} to check."
                elif score.measurements[limit.metric].metric.higher_is_better != limit.is_floor:
                    yield f"{who}: {_wrong_way(limit)}"
                elif value < limit.value if limit.is_floor else value > limit.value:
                    side = "under" if limit.is_floor else "over"
                    yield f"{who}: {limit.metric} {value:.6g} is {side} {limit.value:g}."
