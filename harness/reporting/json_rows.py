"""What `harness report --json` prints."""

from typing import Any

from harness.scoring.board import Board
from harness.scoring.measurement import number
from harness.scoring.score import Score
from harness.scoring.subsets import Measurements

Row = dict[str, Any]


def json_rows(boards: list[Board], breakdown: bool, statistics: bool, curves: bool = False) -> list[Row]:
    return [
        _summary(score)
        | (_statistics(board, score) if statistics else {})
        | (_breakdown(score) if breakdown else {})
        | ({"curves": curves_of(score.measurements)} if curves else {})
        for board in boards
        for score in board.scores
    ]


def curves_of(measurements: Measurements, is_subset: bool = False) -> dict[str, dict[str, list[float | None]]]:
    """A subset's expected overlap is not defined for all the lengths that its curve has."""
    return {
        name.removesuffix("_curve"): {key: [*map(number, side)] for key, side in zip("xy", item.curve, strict=True)}
        for name, item in measurements.items()
        if item.metric.axis and item.denominators.any() and not (is_subset and name == "eao_curve")
    }


def _summary(score: Score) -> Row:
    entry = score.entry
    row: Row = {
        "tracker": entry.tracker,
        "params": entry.params,
        "dataset": entry.dataset,
        "protocol": entry.protocol.name,
        "overlap": entry.rules.overlap,
        "sequences": len(score.evidence),
        "total_sequences": entry.total_sequences,
        "max_frames": entry.max_frames,
        "complete": score.complete,
        "coverage": score.coverage,
        "metrics": score.metrics,
    }
    row |= {key: entry.provenance[key] for key in ("cost", "grid") if key in entry.provenance}
    if entry.rules.toolkit:
        row["rules"] = entry.rules.toolkit
    if "eao" in score.measurements:
        lengths = score.eao_lengths
        row |= {"eao_interval": [lengths[0], lengths[-1]] if lengths else None, "eao_note": score.eao_note}
    if note := " ".join(filter(None, [score.truth_note, score.protocol_note, *score.cautions])):
        row["note"] = note
    if entry.unfinished:
        row["unfinished"] = entry.unfinished
    if missing := sorted({*entry.unfinished, *(entry.missing or ())}):
        row["missing"] = missing
    return row


def _statistics(board: Board, score: Score) -> Row:
    comparison = board.comparisons.get(score.entry.tracker)
    return {
        "intervals": {name: [number(end) for end in ends] for name, ends in score.intervals.items()},
        "repetitions": score.repetitions,
        "spread": {name: spread._asdict() for name, spread in score.spread.items()},
        "comparison": comparison and comparison._asdict(),
    }


def _breakdown(score: Score) -> Row:
    row: Row = {"by_sequence": score.by_sequence}
    for kind, subsets in score.subsets.items():
        row[f"by_{kind}"] = {
            name: subset.metrics | ({"eao_note": subset.eao_caveat} if subset.eao_caveat else {})
            for name, subset in subsets.items()
        }
    return row
