"""Where pictures and videos go, and the checks on what is asked for."""

import itertools
import re
from pathlib import Path

from harness.errors import UsageError
from harness.results.workspace import Workspace


def check_suffix(path: Path, allowed: tuple[str, ...]) -> str:
    if path.suffix.lower() not in allowed:
        raise UsageError(f"End the name of {path} in one of {', '.join(allowed)}.")
    return path.suffix.lower()


def check_fps(fps: float | None) -> None:
    if fps is not None and not 0.1 <= fps <= 1000:
        raise UsageError(f"--fps takes 0.1 to 1000, not {fps}.")


def default_path(workspace: Workspace, title: str, suffix: str) -> Path:
    """A name in the workspace that no file has yet, with any suffix."""
    folder, stem = workspace.root / "videos", re.sub(r"[^\w-]+", "-", title)[:60].strip("-")
    stems = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return folder / f"{next(stem for stem in stems if not any(folder.glob(f'{stem}.*')))}{suffix}"
