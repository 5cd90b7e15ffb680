"""The ablation table: what each variant of a baseline changes, and whether that moves its score beyond noise."""

from dataclasses import replace
from typing import Any

from natsort import natsorted

from harness.errors import UsageError, unknown
from harness.reporting.config import Config
from harness.reporting.tables.columns import Column, columns_of
from harness.reporting.tables.content import MISSING, Cell, Row, Table, comparison_note, has_too_few_sequences
from harness.reporting.tables.overview import groups_of, score_cell
from harness.scoring.board import Board, boards
from harness.scoring.entry import Entry
from harness.scoring.score import Score


def _is_variant(entry: Entry, baseline: Entry, config: Config) -> bool:
    """By its SPEC, or, since labels can be chosen, by having the same parameters."""
    one, other = (config.labels_of(item.tracker)[0].partition(":")[0] for item in (entry, baseline))
    return entry.params != baseline.params and (one == other or entry.params.keys() == baseline.params.keys())


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "+".join(map(_text, value)) if isinstance(value, list | tuple) else "none" if value is None else str(value)


def _changes(board: Board, column: Column, digits: int) -> dict[str, list[Cell]]:
    """Each tracker's score, its change and the verdict."""
    cells = {}
    for score in board.scores:
        change = [Cell(""), Cell("")]
        if comparison := board.comparisons.get(score.entry.tracker):
            gap = score_cell(column, comparison.difference, digits)
            change = [replace(gap, text="+" * (comparison.difference > 0) + gap.text), Cell(comparison.verdict)]
        cells[score.entry.tracker] = [score_cell(column, score.metrics[column.metric.name], digits), *change]
    return cells


def ablation(scores: list[Score], config: Config) -> Table | None:
    choice = config.ablation
    baseline = config.name_of(choice.baseline or config.baseline)
    entries = {score.entry.tracker: score.entry for score in scores}
    if baseline not in entries:
        return None
    variants = [*map(config.name_of, choice.trackers)] or natsorted(
        label for label, entry in entries.items() if _is_variant(entry, entries[baseline], config)
    )
    labels = [label for label in dict.fromkeys([baseline, *variants]) if label in entries]
    if len(labels) < 2:
        return None

    members = [score for score in scores if score.entry.tracker in labels]
    cells: dict[str, list[Cell]] = {label: [] for label in labels}
    headings, groups, notes, cautions, shown = [], [], [], [], []
    for group in groups_of(boards(members, baseline), config):
        board = next((own for own in group.boards if own.baseline.entry.tracker == baseline and own.comparisons), None)
        if not (board and board.ranking):
            continue
        choice_of_metric = replace(group.choice, metrics=[board.ranking.name])
        [column], title = columns_of(choice_of_metric, group.protocol, board), group.title_with(board)
        changes = _changes(board, column, config.table.digits)
        for label in labels:
            cells[label] += changes.get(label, [Cell(MISSING)] * 3)
        headings += [column.heading, "Change", "Verdict"]
        groups += [title] * 3
        notes.append(comparison_note(board))
        cautions += [f"{title} has too few sequences to tell any change from noise."] * has_too_few_sequences(board)
        shown += [score.entry for score in board.scores]
        cautions += [f"{title}: {text}" for text in board.cautions]
        if apart := [label for label in group.scores if label not in changes]:
            cautions.append(f"Not scored on the same sequences of {title} as {baseline}: {', '.join(apart)}.")
    if not headings:
        return None

    def setting(label: str, key: str) -> str:
        """All its values, should it have other ones on other benchmarks."""
        own = [entry for entry in shown if entry.tracker == label] or [entries[label]]
        return " / ".join(dict.fromkeys(_text(item.params[key]) if key in item.params else MISSING for item in own))

    keys = dict.fromkeys(key for score in members for key in score.entry.params)
    for key in choice.headings.keys() - keys.keys():
        raise UsageError(f"ablation.headings: {unknown('parameter', key, keys)}")
    differing = [key for key in keys if len({setting(label, key) for label in labels}) > 1]
    return Table(
        "ablation",
        choice.caption or f"Ablation against {baseline}",
        ["Tracker", *(choice.headings.get(key, key) for key in differing), *headings],
        [Row(label, [Cell(setting(label, key)) for key in differing] + cells[label]) for label in labels],
        list(dict.fromkeys(notes)) + cautions,
        cautions,
        groups=[""] * len(differing) + groups,
    )
