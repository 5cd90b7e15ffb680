"""All that a report shows, before any of it is written."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from harness.errors import HarnessError
from harness.reporting.config import AblationChoice, Config, FigureChoice, StripChoice
from harness.reporting.figures.chart import Chart
from harness.reporting.figures.charts import charts
from harness.reporting.figures.qualitative import Illustrator, Picture
from harness.reporting.file_names import file_names, folder_name
from harness.reporting.overlays.footage import Footage
from harness.reporting.styles import Style, chosen_styles
from harness.reporting.tables.ablation import ablation
from harness.reporting.tables.content import Table, leaderboard, tables
from harness.reporting.tables.losses import losses
from harness.reporting.tables.overview import groups_of, overview
from harness.reporting.tables.quoted import Quotation, beside
from harness.reporting.versions import mixed_versions
from harness.scoring.board import Board
from harness.scoring.score import Score
from harness.wording import listed
from harness.workspace.store import Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Section:
    """One board's part. Its dictionaries are by the path of the files, without a suffix."""

    board: Board
    folder: str
    leaderboard: Table
    """With the quoted rows that nobody asked for, which are for the screen alone."""
    tables: dict[str, Table]
    losses: dict[str, Table]
    charts: dict[str, Chart]
    pictures: dict[str, Picture] = field(default_factory=dict)
    """That of a table of losses has the table's path."""


@dataclass(frozen=True)
class Contents:
    summaries: dict[str, Table]
    """The tables that span benchmarks."""
    sections: list[Section]
    styles: dict[str, Style]
    footage: Footage | None
    """None keeps frames out of the page."""
    problems: list[str]
    """What was asked for and could not be made."""


def assemble(
    boards: list[Board],
    scores: list[Score],
    config: Config,
    quoted: list[Quotation],
    workspace: Workspace,
    *,
    has_config: bool,
    with_pictures: bool,
) -> Contents:
    """`scores` also has the trackers that only the ablation shows."""
    if config.figures.font != FigureChoice.font:
        from harness.reporting.figures.drawing import check_fonts

        check_fonts(config.figures)
    groups, footage = groups_of(boards, config), Footage()
    boards = [board for group in groups for board in group.boards]
    mixed = mixed_versions([score.entry for group in groups for score in group.scores.values()], config, workspace)
    if mixed:
        log.warning(
            "The code or the weights of %s changed between benchmarks. Run the older ones again.", listed(sorted(mixed))
        )
    has_overview = has_config or len(groups) > 1
    found = [overview(boards, quoted, config, mixed) if has_overview else None, ablation(scores, config)]
    styles = chosen_styles([score.entry.tracker for board in boards for score in board.scores], workspace, config)
    sections = [
        _section(Illustrator(board, styles, footage), folder, beside(board, quoted), config, with_pictures)
        for board, folder in zip(boards, file_names(map(folder_name, boards)), strict=True)
    ]
    summaries, problems = {table.name: table for table in found if table}, []
    if config.ablation != AblationChoice() and "ablation" not in summaries:
        problems.append(
            "There is no ablation: it needs a `baseline`, and `trackers` with scores on the same sequences."
        )
    for number, choice in enumerate(config.strips, 1):
        nth = sum(other.dataset == choice.dataset for other in config.strips[:number])
        try:
            section = _section_for(choice, sections, config)
            picture = Illustrator(section.board, styles, footage).strip(choice, config)
            section.pictures[f"{section.folder}/strip" + f"-{nth}" * (nth > 1)] = picture
        except (HarnessError, OSError) as error:
            problems.append(f"strips[{number}] is not drawn: {error}")
    return Contents(summaries, sections, styles, footage if with_pictures else None, problems)


def _section(
    illustrator: Illustrator, folder: str, quoted: list[Quotation], config: Config, with_pictures: bool
) -> Section:
    def paths(names: Iterable[str]) -> list[str]:
        return [f"{folder}/{name}" for name in file_names(names)]

    board = illustrator.board
    quoted = [item for item in quoted if config.is_shown(item.tracker)]
    usual, behind = tables(board, quoted), list(losses(board, config))
    planned = charts(board, illustrator.styles, quoted, config)
    section = Section(
        board, folder, leaderboard(board, quoted),
        dict(zip(paths(table.name for table in usual), usual, strict=True)),
        dict(zip(paths(item.table.name for item in behind), (item.table for item in behind), strict=True)),
        dict(zip(paths(chart.name for chart in planned), planned, strict=True)),
    )  # fmt: skip
    if with_pictures:
        for path, item in zip(section.losses, behind, strict=True):
            if picture := illustrator.losses(item):
                section.pictures[path] = picture
        if len(board.scores) > 1 and not config.strips:
            with suppress(HarnessError, OSError):  # nobody asked for it
                section.pictures[f"{folder}/strip"] = illustrator.strip(
                    StripChoice(board.typical.entry.dataset), config
                )
    return section


def _section_for(choice: StripChoice, sections: list[Section], config: Config) -> Section:
    """That of the fullest board that has the strip's trackers."""
    names = {*map(config.name_of, choice.trackers)}
    own = [section for section in sections if section.board.typical.entry.dataset == choice.dataset]
    if not own:
        raise HarnessError(f"The report has no results on {choice.dataset}.")
    return min(own, key=lambda section: len(names - {score.entry.tracker for score in section.board.scores}))
