"""Writes a report's files, and clears away those of the report before."""

import contextlib
import hashlib
import itertools
import json
import logging
import re
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from harness import files
from harness.reporting.charts import charts
from harness.reporting.json_rows import json_rows
from harness.reporting.page import Figure, Section, page
from harness.reporting.studio import draw_all
from harness.reporting.styles import tracker_styles
from harness.reporting.table_formats import FORMATS
from harness.reporting.tables import tables
from harness.results.workspace import Workspace
from harness.scoring.board import Board

log = logging.getLogger(__name__)
_LEDGER = ".written.json"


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
    with files.locked(root):
        _replace_contents(root, contents)
    return root / "index.html"


def _folder_name(board: Board) -> str:
    score = board.typical
    entry = score.entry
    parts = [
        entry.dataset,
        entry.is_own_data and Path(entry.data or "").name,
        entry.protocol.name,
        not entry.has_own_overlap and entry.rules.overlap,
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


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _set_aside(path: Path) -> None:
    names = (path.with_stem(f"{path.stem}.edited-{number}") for number in itertools.count(1))
    kept = path.rename(next(name for name in names if not name.exists()))
    log.warning("%s had been changed, and is kept as %s.", path, kept.name)


def _replace_contents(root: Path, contents: Mapping[str, bytes]) -> None:
    """Only a file that a report wrote, and that nobody has changed since, is ever deleted or overwritten."""
    try:
        earlier = json.loads((root / _LEDGER).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        earlier = {}
    digests = {name: _digest(content) for name, content in contents.items()}
    # All is written before anything is replaced, so a full disk leaves the last report whole.
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=root) as scratch:
        for name, content in contents.items():
            (Path(scratch) / name.replace("/", "_")).write_bytes(content)
        files.write_text(root / _LEDGER, json.dumps(earlier | digests))
        for name in contents:
            (root / name).parent.mkdir(exist_ok=True)
            if (root / name).is_file() and _digest((root / name).read_bytes()) not in (
                earlier.get(name),
                digests[name],
            ):
                _set_aside(root / name)
            (Path(scratch) / name.replace("/", "_")).replace(root / name)
    for path in list(root.glob("*/*")):
        name = path.relative_to(root).as_posix()
        if name in earlier and name not in contents and path.is_file() and _digest(path.read_bytes()) == earlier[name]:
            path.unlink()
            with contextlib.suppress(OSError):  # it holds something else
                path.parent.rmdir()
    files.write_text(root / _LEDGER, json.dumps(digests))
