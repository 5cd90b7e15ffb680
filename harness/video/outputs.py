"""Where pictures and videos go, and the checks on what is asked for."""

import itertools
import re
from collections.abc import Iterable
from pathlib import Path

from harness import written
from harness.errors import UsageError
from harness.media.frames import Frames
from harness.media.video_frames import VideoFrames
from harness.workspace.store import Workspace

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg")


def check_suffix(path: Path, allowed: tuple[str, ...]) -> str:
    if path.suffix.lower() not in allowed:
        raise UsageError(f"End the name of {path} in one of {', '.join(allowed)}.")
    return path.suffix.lower()


def check_fps(fps: float | None) -> None:
    if fps is not None and not 0.1 <= fps <= 1000:
        raise UsageError(f"--fps takes 0.1 to 1000, not {fps}.")


def check_output(path: Path, sources: Iterable[Frames], workspace: Workspace) -> None:
    """Refuse an input, even one that the harness once wrote, and a file that would be read as one."""
    for frames in sources:
        if isinstance(frames, VideoFrames) and path.exists() and path.samefile(frames.file):
            raise UsageError(f"{path} is the video that the frames come from. Choose another --output.")
        first = frames.path(0)
        if first and path.suffix.lower() in IMAGE_SUFFIXES and path.parent.resolve() == first.parent.resolve():
            raise UsageError(f"{path} lies among the frames. Choose another --output.")
    written.check_outside_store(path, workspace.root)
    written.check_replaceable(path)


def default_path(workspace: Workspace, title: str, suffix: str) -> Path:
    """A name in the workspace that no file has yet, with any suffix."""
    folder, stem = workspace.root / "videos", re.sub(r"[^\w-]+", "-", title)[:60].strip("-")
    stems = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return folder / f"{next(stem for stem in stems if not any(folder.glob(f'{stem}.*')))}{suffix}"
