"""Where pictures and videos go, and the checks on what is asked for."""

import itertools
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from harness import written
from harness.datasets.dataset import Dataset
from harness.errors import HarnessError, UsageError
from harness.formats.frame_names import image_names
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
            raise _among_frames(path)
    written.check_outside_store(path, workspace.root)
    written.check_replaceable(path)


def check_beside_dataset(path: Path, copy: Dataset, workspace: Workspace) -> None:
    """As `check_output`, against all of a dataset's sequences and not only those that are drawn."""
    is_by_images = path.suffix.lower() in IMAGE_SUFFIXES and _has_others_images(path.parent)
    # This holds for channels, masks and broken sequences too, while only the frames say where a link leads.
    if is_by_images and copy.root and path.resolve().is_relative_to(copy.root):
        raise _among_frames(path)
    check_output(path, _readable_frames(copy) if is_by_images or path.exists() else (), workspace)


def _has_others_images(folder: Path) -> bool:
    """Numbered ones, which the harness did not write."""
    ours = written.Record(folder).origins()
    return any(folder / match[0] not in ours for match in image_names(folder))


def _readable_frames(copy: Dataset) -> Iterator[Frames]:
    for name in copy.names:
        with suppress(HarnessError, OSError):
            yield copy.layout.frames(name)


def _among_frames(path: Path) -> UsageError:
    return UsageError(f"{path} lies among the frames. Choose another --output.")


def default_path(workspace: Workspace, title: str, suffix: str) -> Path:
    """A name in the workspace that no file has yet, with any suffix."""
    folder, stem = workspace.root / "videos", re.sub(r"[^\w-]+", "-", title)[:60].strip("-")
    stems = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return folder / f"{next(stem for stem in stems if not any(folder.glob(f'{stem}.*')))}{suffix}"
