"""A paper's main table: a row for each tracker, and a group of columns for each benchmark."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from harness.reporting.config import BenchmarkChoice, Config
from harness.reporting.cost import SPEED_AND_COST, cost_of
from harness.reporting.tables.columns import Column, columns_of, title_of
from harness.reporting.tables.content import MISSING, Cell, Row, Table, cost_cell, formatted
from harness.reporting.tables.quoted import Quotation, source_notes
from harness.scoring.board import Board, badness
from harness.scoring.caveats import caveats_on
from harness.scoring.score import Score


@dataclass
class Group:
    """One benchmark under one protocol and one set of rules."""

    choice: BenchmarkChoice
    protocol: str
    boards: list[Board] = field(default_factory=list)
    """The fullest first."""
    quoted: dict[str, Quotation] = field(default_factory=dict)
    """By row."""

    @property
    def ranked(self) -> Board | None:
        """The board whose scores are ranked. A quoted score is a full one, so beside it a partial board is not."""
        first = next((board for board in self.boards if board.ranking), None)
        return first if first and (first.typical.complete or not self.quoted) else None

    @property
    def title(self) -> str:
        return self.title_with(self.ranked)

    def title_with(self, board: Board | None) -> str:
        title = title_of(self.choice, self.protocol, next(iter(self.boards), None))
        return f"{title}, {board.typical.coverage}" if board and not board.typical.complete else title

    @property
    def scores(self) -> dict[str, Score]:
        """Each tracker's fullest."""
        return {score.entry.tracker: score for board in reversed(self.boards) for score in board.scores}


def groups_of(boards: list[Board], config: Config) -> list[Group]:
    def fullness(board: Board) -> tuple[Any, ...]:
        score = board.typical
        return score.complete, score.entry.max_frames or float("inf"), len(score.evidence), len(board.scores)

    groups: dict[tuple[Any, ...], Group] = {}
    for board in boards:
        entry = board.typical.entry
        rules = entry.has_own_overlap or entry.rules.overlap, entry.rules.toolkit
        key = entry.dataset, entry.protocol.name, rules, entry.is_own_data and entry.data
        group = groups.setdefault(key, Group(config.benchmark_of(entry), entry.protocol.name))
        group.boards = sorted([*group.boards, board], key=fullness, reverse=True)
    return _in_chosen_order(list(groups.values()), config)


def _in_chosen_order(groups: list[Group], config: Config) -> list[Group]:
    chosen = config.benchmarks
    return sorted(groups, key=lambda group: chosen.index(group.choice) if group.choice in chosen else len(chosen))


def _with_quotations(groups: list[Group], quoted: list[Quotation], config: Config) -> list[Group]:
    """A quotation fills its tracker's row. Where that has a score already, it gets a row of its own."""
    for item in quoted:
        if not item.scores.keys() - SPEED_AND_COST:
            continue
        found = [own for own in groups if (own.choice.dataset, own.protocol) == (item.dataset, item.protocol)]
        if not (found or item.is_from_plugin):
            choices = config.benchmarks or [BenchmarkChoice(item.dataset)]
            choices = [own for own in choices if own.dataset == item.dataset and own.protocol in (None, item.protocol)]
            groups += (found := [Group(choice, item.protocol) for choice in choices[:1]])
        for group in found:
            if item.is_from_plugin and not any(map(item.fits, group.boards)):
                continue
            name = item.tracker
            if name in group.scores and group.scores[name].has_truth:
                name = item.label
            while name in group.quoted:
                name = f"{name} {item.mark}"
            group.quoted[name] = item
    return _in_chosen_order([group for group in groups if group.ranked or group.quoted], config)


def score_cell(column: Column, value: float | Decimal | None, digits: int) -> Cell:
    """A quoted value keeps the digits that it has."""
    if value is None:
        return Cell(MISSING)
    if isinstance(value, Decimal):
        value = value.scaleb(2 * column.in_percent)
        return Cell(f"{value:f}", float(value))
    if column.in_percent:
        return Cell(f"{100 * value:.{digits}f}", 100 * value)
    return Cell(formatted(column.metric, value), value)


def _cells(group: Group, column: Column, digits: int) -> dict[str, Cell]:
    """By row, with the best and the second marked among those that may be ranked."""
    name, cells, apart = column.metric.name, {}, {}
    ranked = group.ranked.scores if group.ranked else []
    for label, score in group.scores.items():
        if (cell := score_cell(column, score.metrics.get(name), digits)).value is None:
            continue
        if score in ranked:
            cells[label] = cell
        else:  # without a value, no page or spreadsheet sorts it among the others
            apart[label] = Cell(f"[{cell.text}]")
    for label, item in group.quoted.items():
        if name in item.scores:
            cells[label] = replace(score_cell(column, item.scores[name], digits), mark=item.mark, source=item.source)
    places = sorted({badness(column.metric, float(cell.text)) for cell in cells.values()})
    for label, cell in cells.items() if len(places) > 1 else ():
        place = places.index(badness(column.metric, float(cell.text)))
        cells[label] = replace(cell, is_best=place == 0, is_second=place == 1)
    return cells | apart


def _speed_and_cost(scores: list[Score], quoted: list[Quotation]) -> dict[str, Cell]:
    """What was measured, else what was quoted."""
    cells = {
        name: replace(cost_cell(name, float(value)), mark=item.mark, source=item.source)
        for item in reversed(quoted)
        for name, value in item.scores.items()
        if name in SPEED_AND_COST
    }
    for name in ("fps", "batched_fps"):
        timed = [score.measurements[name] for score in scores if score.metrics.get(name)]
        if timed:
            seconds = sum(item.denominators.sum() for item in timed)
            cells[name] = cost_cell(name, float(sum(item.numerators.sum() for item in timed) / seconds))
    return cells | {name: cost_cell(name, value) for name, value in cost_of(score.entry for score in scores).items()}


def _caveats(group: Group, label: str, with_cautions: bool) -> list[str]:
    """What qualifies one row's measured scores on one benchmark, in words that follow its label."""
    score = group.scores.get(label)
    if not (score and score.has_truth):
        return []
    texts = score.cautions if with_cautions else list(caveats_on(score.entry))
    if not (group.ranked and score in group.ranked.scores):
        reason = "other ground truth or rules" if score.complete else score.coverage
        texts = [f"{reason}, so it is in brackets and not ranked.", score.eao_note or "", *texts]
    return [f"on {group.title_with(None)}: {' '.join(filter(None, texts))}"] if texts else []


def _in_order(
    labels: list[str], leading: list[tuple[Column, dict[str, Cell]]], config: Config
) -> list[tuple[str, str]]:
    """Each row's group and label: as listed, and the rest by their ranked scores from the left."""
    listed = {item.shown_as: item.group for item in config.trackers if item.shown_as in labels}
    rest = sorted(
        (label for label in labels if label not in listed),
        key=lambda label: ([badness(own.metric, cells.get(label, Cell("")).value) for own, cells in leading], label),
    )
    rows = [(group, label) for label, group in listed.items()] + [("", label) for label in rest]
    groups = list(dict.fromkeys(group for group, _ in rows))
    return sorted(rows, key=lambda row: groups.index(row[0]))


def overview(boards: list[Board], quoted: list[Quotation], config: Config, mixed: set[str]) -> Table | None:
    """`mixed` are the trackers whose scores are from several versions."""
    quoted = [item for item in quoted if item.is_asked_for and config.is_shown(item.tracker)]
    measured = groups_of(boards, config)
    groups = _with_quotations(list(measured), quoted, config)
    columns = [
        (group, column, by_row)
        for group in groups
        for column in columns_of(group.choice, group.protocol, group.ranked)
        if (by_row := _cells(group, column, config.table.digits))
    ]
    if not columns:
        return None
    scores, quotes = defaultdict(list), defaultdict(list)
    for group in measured:
        for label, score in group.scores.items():
            scores[label].append(score)
    for group in groups:
        for label, item in group.quoted.items():
            quotes[label].append(item)
    for item in quoted:
        if item.scores and not item.scores.keys() - SPEED_AND_COST:
            quotes[item.tracker].append(item)
    labels = list({*scores, *quotes})
    costs = {label: _speed_and_cost(scores[label], quotes[label]) for label in labels}
    known = [name for name in SPEED_AND_COST if any(name in own for own in costs.values())]
    last = known if config.table.columns is None else config.table.columns

    headings = [column.heading for _, column, _ in columns] + [SPEED_AND_COST[name] for name in last]
    rows, used, cautioned = [], [], defaultdict(list)
    for heading, label in _in_order(labels, [item[1:] for item in columns], config):
        cells = [own.get(label, Cell(MISSING)) for *_, own in columns]
        cells += [costs[label].get(name, Cell(MISSING)) for name in last]
        remarks = [text for group in groups for text in _caveats(group, label, config.table.cautions)]
        if len({repr(sorted(score.entry.params.items())) for score in scores[label] if score.entry.params}) > 1:
            remarks.append("across benchmarks: The parameters are not the same on all.")
        elif label in mixed:
            remarks.append("across benchmarks: The code or the weights are not the same on all.")
        for text in remarks:
            cautioned[text].append(label)
        used += [item for item in quotes[label] if any(cell.source == item.source for cell in cells)]
        rows.append(Row(label, cells, group=heading, remarks=[f"{label} {text}" for text in remarks]))
    cautions = [f"{', '.join(trackers)} {text}" for text, trackers in cautioned.items()]
    notes = ["Bold: the best. Underlined: the second."]
    if any(group.ranked and not group.ranked.typical.complete for group in groups):
        notes.append("Scores on part of a benchmark are not comparable with scores on the whole.")
    if {"fps", "batched_fps"} & {*last} & {*known}:
        notes.append("A speed is over all of a tracker's timed frames, on whichever machine ran it.")
    if "flops" in last:
        notes.append("Measured FLOPs are for a frame, and count a multiply-add as two.")
    return Table(
        "overview",
        config.table.caption or f"Results on {'; '.join(group.title for group in groups)}",
        ["Tracker", *headings],
        rows,
        notes + source_notes(sorted(used, key=quoted.index)) + cautions,
        groups=[group.title for group, *_ in columns] + [""] * len(last),
        metrics=[column.metric for _, column, _ in columns],
    )
