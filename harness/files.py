"""Writing files so that a reader sees the whole of one or none of it."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path, scratch_folder: Path | None = None) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block succeeds.

    It lies in the same folder, or in `scratch_folder`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = (scratch_folder or path.parent) / f".partial-{uuid.uuid4().hex}{path.suffix}"
    try:
        yield scratch
        scratch.replace(path)
    finally:
        delete(scratch)


def delete(path: Path) -> None:
    """A file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())


def digest(path: Path) -> str:
    hasher = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            hasher.update(block)
    return hasher.hexdigest()


def locked(folder: Path) -> AbstractContextManager[object]:
    """Keeps other processes out of `folder`. The system releases the lock of one that is killed."""
    import filelock

    return filelock.FileLock(folder / ".lock")
