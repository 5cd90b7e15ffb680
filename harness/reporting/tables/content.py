"""What the tables of a board hold, whichever format they are written in."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from harness.metrics.metric import Metric
from harness.metrics.vots import FEWEST_ABSENT_FRAMES
from harness.reporting.cost import COSTS, cost_of
from harness.reporting.tables.quoted import Quotation, source_notes
from harness.scoring.board import Board, badness
from harness.scoring.measurement import SPEEDS
from harness.scoring.score import Score
from harness.scoring.statistics import ERROR_RATE, FEWEST_SEQUENCES, least_p
from harness.scoring.subsets import Subset
from harness.wording import counted, listed

MISSING = "-"
_ATTRIBUTES = {
    "IV": "Illumination variation", "OPR": "Out-of-plane rotation", "SV": "Scale variation", "OCC": "Occlusion",
    "DEF": "Deformation", "MB": "Motion blur", "FM": "Fast motion", "IPR": "In-plane rotation", "OV": "Out of view",
    "BC": "Background clutter", "LR": "Low resolution", "POC": "Partial occlusion", "FOC": "Full occlusion",
    "CM": "Camera motion", "ROT": "Rotation", "VC": "Viewpoint change", "ARC": "Aspect ratio change",
    "ARV": "Aspect ratio variation", "FCM": "Fast camera motion", "SOA": "Similar objects around",
    "SOB": "Similar object", "AS": "Adversarial sample", "TC": "Thermal crossover", "MS": "Modality switch",
    "INV": "Invisibility", "OM": "Object motion", "SO": "Small object", "OB": "Object blur", "LTT": "Long-term",
    "LO": "Large occlusion",
}  # fmt: skip


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None
    is_best: bool = False
    is_second: bool = False
    mark: str = ""
    source: str = ""
    """Where a cell with a mark is quoted from."""


@dataclass(frozen=True)
class Row:
    label: str
    cells: list[Cell]
    source: str | None = None
    """The paper that a row is quoted from."""
    group: str = ""
    remarks: list[str] = field(default_factory=list)
    """Those of the table's notes that a copy of this row must carry."""


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    """It says what was scored, and goes wherever the table goes."""
    headings: list[str]
    """The labels' heading, then one for each cell."""
    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    """Those of the notes that even a format without notes must carry."""
    groups: list[str] = field(default_factory=list)
    """A title above each cell's heading, if any has one."""
    metrics: list[Metric] = field(default_factory=list)
    """Those of the first cells, where the page is to explain them."""

    @property
    def spans(self) -> list[tuple[str, int]]:
        """Each group's title and its number of columns."""
        return [(title, len(list(own))) for title, own in itertools.groupby(self.groups)]

    @property
    def full_headings(self) -> list[str]:
        """With their groups' titles, for formats that have one row of headings."""
        pairs = itertools.zip_longest(["", *self.groups], self.headings, fillvalue="")
        return [f"{group} {heading}" if group else heading for group, heading in pairs]


def formatted(metric: Metric, value: float | None) -> str:
    if value is None:
        return MISSING
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    is_coarse = metric.is_total or abs(value) >= (1 if metric.name in SPEEDS else 100)
    return f"{value:.{0 if abs(value) >= 1000 else 1 if is_coarse else 3}f}"


def cost_cell(name: str, value: float | None) -> Cell:
    """Or a speed's."""
    if value is None:
        return Cell(MISSING)
    value /= COSTS[name].unit if name in COSTS else 1
    return Cell(f"{value:.{0 if value >= 99.95 else 1}f}" if value >= 1 else f"{value:.2g}", value)


def formatted_interval(score: Score, metric: Metric) -> str:
    ends = score.intervals.get(metric.name)
    return f"[{formatted(metric, ends[0])}, {formatted(metric, ends[1])}]" if ends else ""


def _rivals(metric: Metric, values: list[float | None]) -> list[Cell]:
    """A cell for each, with the best marked unless all look the same."""
    texts = [formatted(metric, value) for value in values]
    best = formatted(metric, min(values, key=lambda value: badness(metric, value)))
    # Speeds may come from different machines.
    has_winner = len(set(texts) - {MISSING}) > 1 and metric.name not in SPEEDS
    return [Cell(text, value, has_winner and text == best) for text, value in zip(texts, values, strict=True)]


def _by_tracker(board: Board, columns: list[list[Cell]]) -> list[Row]:
    return [Row(score.entry.tracker, [cells[row] for cells in columns]) for row, score in enumerate(board.scores)]


def leaderboard(board: Board, quoted: list[Quotation]) -> Table:
    """A row for each score in the board's order, then the quoted rows. The costs follow the metrics."""
    costs = [cost_of([score.entry]) for score in board.scores]
    known = [name for name in COSTS if any(name in own for own in costs)]
    columns = [_rivals(metric, [score.metrics[metric.name] for score in board.scores]) for metric in board.columns]
    rows = _by_tracker(board, columns + [[cost_cell(name, own.get(name)) for own in costs] for name in known])
    for item in quoted:
        given = {name: Cell(f"{value:f}", float(value)) for name, value in item.scores.items()}
        cells = [given.get(metric.name, Cell(MISSING)) for metric in board.columns]
        cells += [cost_cell(name, given.get(name, Cell(MISSING)).value) for name in known]
        rows.append(Row(item.label, cells, item.source))
    notes = board.notes + _absence_notes(board) + source_notes(quoted)
    if board.has_foreign_times or any("fps" in item.scores for item in quoted):
        notes.append("Speeds that were not measured here are from their authors' machines.")
    headings = ["Tracker", *map(board.heading, board.columns), *(COSTS[name].heading for name in known)]
    return Table("leaderboard", board.title, headings, rows, notes, metrics=board.columns)


def _absence_notes(board: Board) -> list[str]:
    """How the scores treat a target that leaves."""
    measured = board.typical.metrics
    if "adq" in measured:
        adq = "ADQ: absent frames that were reported so."
        if measured["adq"] is None:
            adq = f"No ADQ: it needs a target that is absent in {FEWEST_ABSENT_FRAMES} frames."
        return [f"NRE: present frames that were reported absent. DRE: those with the tracker elsewhere. {adq}"]
    unsure = [
        score.entry.tracker
        for score in (board.scores if "f_score" in measured else ())
        if not any("confidence" in run.trajectory.values for item in score.evidence for run in item.runs)
    ]
    return [f"No confidences from {listed(unsure)}, so every frame counts as an answer."] * bool(unsure)


def interval_note(board: Board) -> str:
    if len(board.typical.evidence) < FEWEST_SEQUENCES:
        return f"No intervals: they need {FEWEST_SEQUENCES} sequences."
    return "Intervals: 95%, by a bootstrap over sequences."


def comparison_note(board: Board) -> str:
    return (
        f"Noise: the gap to {board.baseline.entry.tracker} may be luck in the choice of sequences "
        f"(paired test at 5%, corrected for {counted(board.comparisons_corrected_for, 'comparison')})."
    )


def has_too_few_sequences(board: Board) -> bool:
    """Even a win on every one of them would count as noise."""
    return least_p(len(board.typical.evidence)) * board.comparisons_corrected_for >= ERROR_RATE


def verdicts(board: Board) -> list[str]:
    """The comparisons with the baseline, in plain words."""
    if not (board.ranking and board.comparisons):
        return []
    if has_too_few_sequences(board):
        return ["These are too few sequences to tell any lead from noise."]
    baseline, metric = board.baseline.entry.tracker, board.heading(board.ranking)
    openings = {
        "better": f"Clearly better than {baseline} in {metric}",
        "noise": f"Within noise of {baseline} in {metric}, so the gap may be luck",
        "worse": f"Clearly worse than {baseline} in {metric}",
    }
    return [
        f"{opening}: {listed(labels)}."
        for verdict, opening in openings.items()
        if (labels := [label for label, item in board.comparisons.items() if item.verdict == verdict])
    ]


def intervals(board: Board) -> Table | None:
    rows = [
        Row(
            score.entry.tracker,
            [Cell(board.heading(metric))]
            + [Cell(formatted(metric, value), value) for value in (score.metrics[metric.name], *ends)],
        )
        for metric in board.columns
        for score in board.scores
        if (ends := score.intervals.get(metric.name))
    ]
    headings = ["Tracker", "Metric", "Score", "Low", "High"]
    notes = [interval_note(board), *board.notes]
    return Table("intervals", f"Intervals. {board.title}", headings, rows, notes) if rows else None


def comparisons(board: Board) -> Table | None:
    metric = board.ranking
    if not (metric and board.comparisons):
        return None
    rows = [
        Row(
            label,
            [
                Cell("+" * (item.difference > 0) + formatted(metric, item.difference), item.difference),
                Cell(f"{item.p:.3f}" if item.p >= 0.001 else "< 0.001", item.p),
                Cell(item.verdict),
            ],
        )
        for label, item in board.comparisons.items()
    ]
    headings = ["Tracker", f"Gap in {board.heading(metric)}", "Corrected p", "Verdict"]
    title = f"Compared with {board.baseline.entry.tracker}. {board.title}"
    return Table("comparisons", title, headings, rows, [comparison_note(board)])


def repetitions(board: Board) -> Table | None:
    rows = [
        Row(
            score.entry.tracker,
            [Cell(board.heading(metric)), Cell(str(score.repetitions), score.repetitions)]
            + [Cell(formatted(metric, value), value) for value in score.spread[metric.name]],
        )
        for score in board.scores
        for metric in board.columns
        if metric.name in score.spread
    ]
    headings = ["Tracker", "Metric", "Repetitions", "Standard deviation", "Lowest", "Highest"]
    return Table("repetitions", f"Spread over repetitions. {board.title}", headings, rows) if rows else None


def spelled_out(board: Board, attribute: str) -> str:
    return attribute if board.typical.entry.is_own_data else _ATTRIBUTES.get(attribute, attribute)


def subset_heading(name: str, subset: Subset, metric: Metric) -> str:
    caveat = f"; {subset.eao_caveat}" if metric.name == "eao" and subset.eao_caveat else ""
    return f"{name} ({subset.size}{caveat})"


def _subset_tables(board: Board, metric: Metric) -> Iterator[Table]:
    for kind, subsets in board.subsets.items():
        columns = [_rivals(metric, [own[name].metrics[metric.name] for own in subsets]) for name in subsets[0]]
        headings = [subset_heading(name, subset, metric) for name, subset in subsets[0].items()]
        title = f"{board.heading(metric)} by {kind}. {board.title}"
        yield Table(f"by-{kind}", title, ["Tracker", *headings], _by_tracker(board, columns), board.notes)


def sequence_metric(board: Board) -> Metric | None:
    """What says most about one sequence. EAO does not: most sequences are too short for it."""
    quality = [metric for metric in board.columns if metric.name not in (*SPEEDS, "eao")]
    return next((metric for metric in quality if metric.name == "failures"), quality[0] if quality else None)


def _sequences(board: Board, metric: Metric) -> Table:
    rows = [
        Row(name, _rivals(metric, [score.by_sequence[name][metric.name] for score in board.scores]))
        for name in board.typical.by_sequence
    ]
    headings = ["Sequence", *(score.entry.tracker for score in board.scores)]
    return Table("by-sequence", f"{metric.summary} by sequence. {board.title}", headings, rows, board.notes)


def tables(board: Board, quoted: list[Quotation]) -> list[Table]:
    found = [
        leaderboard(board, [item for item in quoted if item.is_asked_for]),
        intervals(board),
        comparisons(board),
        repetitions(board),
    ]
    if board.ranking:
        found += _subset_tables(board, board.ranking)
    if metric := sequence_metric(board):
        found.append(_sequences(board, metric))
    return [
        replace(table, notes=list(dict.fromkeys(table.notes + board.cautions)), cautions=board.cautions)
        for table in found
        if table
    ]
