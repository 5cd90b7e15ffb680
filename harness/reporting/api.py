"""`harness.report`."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness.errors import HarnessError, together, unknown
from harness.reporting.json_rows import json_rows
from harness.scoring.board import boards
from harness.scoring.entry import Entry
from harness.scoring.gate import Limits, breaches, parse_limits
from harness.scoring.gather import Omissions, describe, gather
from harness.scoring.score import Score
from harness.workspace.store import Workspace

log = logging.getLogger(__name__)


class ReportFailed(HarnessError):
    """The report was made, but it lacks something or a tracker missed a limit. `rows` is what it does hold."""

    def __init__(self, reasons: list[str], rows: list[dict[str, Any]]) -> None:
        super().__init__("\n".join(reasons))
        self.rows = rows


def report(
    dataset: str | None = None,
    *,
    data: str | Path | None = None,
    protocol: str | None = None,
    results: str | Path | Iterable[str | Path] = (),
    tracker: str | Iterable[str] = (),
    sequences: str | Iterable[str] | None = None,
    common: bool = False,
    overlap: str | None = None,
    rules: str | None = None,
    baseline: str | None = None,
    fail_under: Limits = (),
    fail_over: Limits = (),
    pictures: bool = True,
    workspace: str | Path | None = None,
    json: bool = False,
    breakdown: bool = False,
    statistics: bool = False,
) -> list[dict[str, Any]]:
    """Do what `harness report` does, and return the rows that its `--json` prints.

    With `json`, no table is printed and nothing is written.
    """
    limits = parse_limits(fail_under, is_floor=True) + parse_limits(fail_over, is_floor=False)
    store, omissions = Workspace(workspace), Omissions()
    entries = gather(
        store,
        dataset=dataset,
        data=data,
        protocol=protocol,
        results=results,
        trackers=tracker,
        sequences=sequences,
        common=common,
        overlap=overlap,
        rules=rules,
        omissions=omissions,
    )
    scores = _scores(entries, omissions)
    ranked = boards(scores, baseline)
    if baseline is not None and baseline not in (labels := [score.entry.tracker for score in scores]):
        raise HarnessError(omissions.errors[0]) if omissions.errors else unknown("tracker", baseline, labels)
    rows = json_rows(ranked, breakdown, statistics or baseline is not None)

    if json:
        for score in scores:
            for caution in score.cautions:
                log.warning("%s: %s", score.entry.tracker, caution)
    else:
        from harness.reporting.folder import write_report
        from harness.reporting.tables.terminal import print_boards

        print_boards(ranked)
        log.info("Wrote %s", write_report(ranked, store, _failures(scores, omissions) + omissions.empty, pictures))
    reasons = _failures(scores, omissions)
    if limits:
        reasons += [*omissions.empty, *breaches(ranked, limits)]
    else:
        for text in omissions.empty:
            log.warning("%s", text)
    if reasons:
        raise ReportFailed(reasons, rows)
    return rows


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
