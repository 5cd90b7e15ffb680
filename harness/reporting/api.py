"""`harness.report`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness.results.workspace import Workspace
from harness.scoring.board import boards
from harness.scoring.gather import gather
from harness.scoring.score import Score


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
    workspace: str | Path | None = None,
    json: bool = False,
    breakdown: bool = False,
) -> list[dict[str, Any]]:
    """Do what `harness report` does, and return the rows that its `--json` prints."""
    entries = gather(
        Workspace(workspace),
        dataset=dataset,
        data=data,
        protocol=protocol,
        results=[results] if isinstance(results, str | Path) else results,
        trackers=[tracker] if isinstance(tracker, str) else tracker,
        sequences=sequences.split(",") if isinstance(sequences, str) else sequences,
        common=common,
        overlap=overlap,
    )
    ranked = boards(map(Score, entries))
    if not json:
        from harness.reporting.terminal import print_boards

        print_boards(ranked)
    return [score.as_dict(breakdown) for board in ranked for score in board.scores]
