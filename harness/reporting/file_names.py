"""The names of a report's folders and files."""

import re
from collections.abc import Iterable
from pathlib import Path

from harness.scoring.board import Board


def folder_name(board: Board) -> str:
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


def file_names(texts: Iterable[str]) -> list[str]:
    """Safe on any system and in LaTeX, and distinct even where case is ignored."""
    names: list[str] = []
    for text in texts:
        name = stem = re.sub("[^a-z0-9]+", "-", text.lower()).strip("-")[:80] or "unnamed"
        count = 1
        while name in names:
            name = f"{stem}-{(count := count + 1)}"
        names.append(name)
    return names
