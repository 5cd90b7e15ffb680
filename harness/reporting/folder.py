"""Lays out a report's folder: the page, the tables that span benchmarks, and each board's figures and tables."""

import json
import logging
from pathlib import Path

from harness.reporting.contents import Contents
from harness.reporting.figures import reuse
from harness.reporting.figures.parallel import draw_all
from harness.reporting.json_rows import json_rows
from harness.reporting.ledger import replace_contents
from harness.reporting.page.html import page
from harness.reporting.tables.curves import curve_files
from harness.reporting.tables.formats import table_files
from harness.reporting.tables.latex_text import letters_without_a_font
from harness.workspace.store import Workspace

log = logging.getLogger(__name__)


def write_report(contents: Contents, workspace: Workspace, omissions: list[str]) -> Path:
    """Return the page's path."""
    root = workspace.root / "reports"
    charts = {stem: chart for section in contents.sections for stem, chart in section.charts.items()}
    prints = reuse.fingerprints(charts)
    drawn = reuse.already_drawn(root, prints)
    changed = {stem: chart for stem, chart in charts.items() if stem not in drawn}
    drawn |= zip(changed, draw_all(list(changed.values())), strict=True)
    log.info("Figures: %d drawn, %d unchanged.", len(changed), len(charts) - len(changed))

    files = {f"{stem}.{suffix}": data for stem, own in drawn.items() for suffix, data in own.items()}
    tables = dict(contents.summaries)
    for section in contents.sections:
        tables |= section.tables | section.losses
        files |= {f"{stem}.{end}": data for stem, own in section.pictures.items() for end, data in own.files.items()}
        files |= curve_files(section.board, f"{section.folder}/curves")
    for stem, table in tables.items():
        files |= {f"{stem}.{suffix}": text.encode() for suffix, text in table_files(table, stem).items()}
    if letters := letters_without_a_font(b"".join(files[f"{stem}.tex"] for stem in tables).decode()):
        log.warning("pdflatex has no font for %s, and prints code points. Rename, or use XeLaTeX or LuaLaTeX.", letters)
    boards = [section.board for section in contents.sections]
    files["scores.json"] = json.dumps(json_rows(boards, breakdown=True, statistics=True)).encode()
    files["index.html"] = page(contents, files, omissions).encode()
    replace_contents(root, files | {reuse.RECORD: reuse.record(prints, drawn)})
    return root / "index.html"
