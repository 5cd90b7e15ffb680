"""`harness.report`."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.arguments import one_or_many, sequence_names
from harness.errors import HarnessError, UsageError, together, unknown
from harness.reporting import selection
from harness.reporting.config import Config
from harness.reporting.json_rows import json_rows
from harness.scoring.board import boards
from harness.scoring.entry import Entry
from harness.scoring.gate import Limits, breaches, parse_limits
from harness.scoring.gather import Omissions, describe
from harness.scoring.score import Score
from harness.workspace.several_datasets import Data
from harness.workspace.store import Workspace

log = logging.getLogger(__name__)


class ReportFailed(HarnessError):
    """The report was made, but it lacks something or a tracker missed a limit. `rows` is what it does hold."""

    def __init__(self, reasons: list[str], rows: list[dict[str, Any]]) -> None:
        super().__init__("\n".join(reasons))
        self.rows = rows


def report(
    dataset: str | Iterable[str] | None = None,
    *,
    config: str | Path | None = None,
    data: Data = None,
    protocol: str | None = None,
    results: str | Path | Iterable[str | Path] = (),
    tracker: str | Iterable[str] = (),
    sequences: str | Iterable[str] | None = None,
    common: bool = False,
    overlap: str | None = None,
    rules: str | None = None,
    baseline: str | None = None,
    quoted: bool | None = None,
    fail_under: Limits = (),
    fail_over: Limits = (),
    pictures: bool = True,
    workspace: str | Path | None = None,
    json: bool = False,
    breakdown: bool = False,
    statistics: bool = False,
    curves: bool = False,
) -> list[dict[str, Any]]:
    """Do what `harness report` does, and return the rows that its `--json` prints.

    With `json`, no table is printed and nothing is written.
    """
    limits = parse_limits(fail_under, is_floor=True) + parse_limits(fail_over, is_floor=False)
    store, omissions = Workspace(workspace), Omissions()
    datasets, trackers = one_or_many(dataset or ()), one_or_many(tracker)
    options = {
        "results": list(map(str, [results] if isinstance(results, str | Path) else results)),
        "protocol": protocol, "sequences": sequence_names(sequences), "overlap": overlap, "rules": rules,
    }  # fmt: skip
    chosen = selection.narrowed(_read(config, store), datasets, data, options, store)
    quotes = []
    if config or not json:
        from harness.reporting.tables.quoted import quotations

        quotes = quotations(replace(chosen, papers=True) if quoted else chosen)
    asked = [item for item in quotes if item.is_asked_for]
    entries = selection.chosen_entries(store, chosen, options, trackers, common, asked, omissions)
    if mistakes := [f"{config}: {text}" for text in selection.misnamed(chosen, (e.tracker for e in entries), asked)]:
        # The options, or results that cannot be read, may be why a tracker is not there.
        if not (datasets or trackers or any(options.values()) or omissions.errors or omissions.empty):
            raise UsageError("\n".join(mistakes))
        log.warning("%s", "\n".join(mistakes))
    chosen = replace(chosen, baseline=chosen.name_of(baseline or chosen.baseline))

    scores = _scores(selection.renamed(entries, chosen), omissions)
    wanted = {chosen.baseline, *map(chosen.name_of, trackers)}
    shown = [score for score in scores if chosen.is_shown(score.entry.tracker) or score.entry.tracker in wanted]
    if not shown:
        raise HarnessError("\n".join([*omissions.errors, "None of the listed trackers has results."]))
    ranked = boards(shown, chosen.baseline or None)
    if baseline is not None and chosen.baseline not in (names := [score.entry.tracker for score in scores]):
        raise HarnessError(omissions.errors[0]) if omissions.errors else unknown("tracker", baseline, names)
    rows = json_rows(ranked, breakdown, statistics or bool(chosen.baseline), curves)

    problems = []
    if json:
        for score in scores:
            for caution in score.cautions:
                log.warning("%s: %s", score.entry.tracker, caution)
    else:
        from harness.reporting.contents import assemble
        from harness.reporting.folder import write_report
        from harness.reporting.tables.terminal import print_report

        quotes = [] if quoted is False else [replace(item, tracker=chosen.name_of(item.tracker)) for item in quotes]
        contents = assemble(ranked, scores, chosen, quotes, store, has_config=bool(config), with_pictures=pictures)
        problems = contents.problems
        print_report(contents)
        log.info("Wrote %s", write_report(contents, store, _failures(scores, omissions) + problems + omissions.empty))
    reasons = _failures(scores, omissions) + problems
    if limits:
        reasons += [*omissions.empty, *breaches(ranked, limits)]
    else:
        for text in omissions.empty:
            log.warning("%s", text)
    if reasons:
        raise ReportFailed(reasons, rows)
    return rows


def _read(config: str | Path | None, workspace: Workspace) -> Config:
    if not config:
        return Config()
    from harness.reporting.config_file import read_config

    return read_config(Path(config).expanduser(), workspace)


def _scores(entries: list[Entry], omissions: Omissions) -> list[Score]:
    """Results that cannot be scored cost only their own row."""
    scores, errors = [], []
    for entry in entries:
        try:
            scores.append(Score(entry))
        except (HarnessError, OSError) as error:
            errors.append(error)
            omissions.errors.append(
                f"{describe(entry.tracker, entry.dataset, entry.protocol.name)} is not scored: {error}"
            )
    if not scores:
        raise together(errors)
    return scores


def _failures(scores: list[Score], omissions: Omissions) -> list[str]:
    return [*omissions.errors, *dict.fromkeys(problem for score in scores for problem in score.problems)]
