"""Lays out a report's folder: the page, and each board's figures and tables."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from harness.reporting.figures.charts import charts
from harness.reporting.figures.parallel import draw_all
from harness.reporting.json_rows import json_rows
from harness.reporting.ledger import replace_contents
from harness.reporting.page.html import Figure, Section, page
from harness.reporting.styles import tracker_styles
from harness.reporting.tables.content import tables
from harness.reporting.tables.formats import FORMATS
from harness.scoring.board import Board
from harness.workspace.store import Workspace


def write_report(boards: list[Board], workspace: Workspace, omissions: list[str], with_pictures: bool) -> Path:
    """Return the page's path."""
    styles = tracker_styles((score.entry.tracker for board in boards for score in board.scores), workspace, True)
    planned = [charts(board, styles) for board in boards]
    drawn = iter(draw_all([chart for own in planned for chart in own]))
    sections = []
    contents: dict[str, bytes] = {}
    for board, folder, own in zip(boards, _file_names(map(_folder_name, boards)), planned, strict=True):
        stems = _file_names(chart.name for chart in own)
        figures = [Figure(chart, f"{folder}/{stem}", next(drawn)) for chart, stem in zip(own, stems, strict=True)]
        sections.append(Section(board, folder, tables(board), figures))
        contents |= {f"{figure.stem}.{suffix}": data for figure in figures for suffix, data in figure.files.items()}
        for table in sections[-1].tables:
            for suffix, write in FORMATS.items():
                contents[f"{folder}/{table.name}.{suffix}"] = write(table).encode()
    contents["scores.json"] = json.dumps(json_rows(boards, breakdown=True, statistics=True)).encode()
    contents["index.html"] = page(sections, styles, omissions, with_pictures).encode()
    root = workspace.root / "reports"
    replace_contents(root, contents)
    return root / "index.html"


def _folder_name(board: Board) -> str:
    score = board.typical
    entry = score.entry
    parts = [
        entry.dataset,
        entry.is_own_data and Path(entry.data or "").name,
        entry.protocol.name,
        not entry.has_own_overlap and entry.rules.overlap,
        entry.rules.toolkit or None,
        len(score.evidence) != entry.total_sequences and f"{len(score.evidence)}-of-{entry.total_sequences}",
        entry.max_frames and f"first-{entry.max_frames}",
    ]
    return "-".join(part for part in parts if isinstance(part, str))


def _file_names(texts: Iterable[str]) -> list[str]:
    """Safe on any system and in LaTeX, and distinct even where case is ignored."""
    names: list[str] = []
    for text in texts:
        name = stem = re.sub("[^a-z0-9]+", "-", text.lower()).strip("-")[:80] or "unnamed"
        count = 1
        while name in names:
            name = f"{stem}-{(count := count + 1)}"
        names.append(name)
    return names
