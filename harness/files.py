"""Reading files within limits, and writing them so that a reader sees the whole of one or none of it."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from harness.errors import HarnessError

MAX_TEXT_BYTES = 256 * 2**20
_SYNCING_THREADS, _WORTH_THREADS = 16, 4


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise HarnessError(f"{path} is over the limit of {MAX_TEXT_BYTES >> 20} MB for a text file.")
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise HarnessError(f"{path} is missing.") from None
    except OSError as error:
        raise HarnessError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise HarnessError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


@contextmanager
def scratch_path(folder: Path, suffix: str = "") -> Iterator[Path]:
    """Yield an unused path in `folder`, and afterwards delete whatever is there."""
    scratch = folder / f".partial-{uuid.uuid4().hex}{suffix}"
    try:
        yield scratch
    finally:
        delete(scratch)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_path(path.parent, path.suffix) as scratch:
        yield scratch
        scratch.replace(path)


def delete(path: Path) -> None:
    """A file or a folder, if it is there. Of a link, only the link."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")
        _sync(scratch)


def sync_all(paths: list[Path]) -> None:
    """Wait until these files are on the disk, which serves many waits at once in the time of one."""
    with ThreadPoolExecutor(_SYNCING_THREADS) as threads:
        list((threads.map if len(paths) > _WORTH_THREADS else map)(_sync, paths))


def _sync(path: Path) -> None:
    with path.open("ab", buffering=0) as file:
        os.fsync(file.fileno())


def digest(path: Path, algorithm: str = "sha256") -> str:
    hasher = hashlib.new(algorithm, usedforsecurity=False)
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            hasher.update(block)
    return hasher.hexdigest()


def locked(folder: Path) -> AbstractContextManager[object]:
    """Keeps other processes out of `folder`. The system releases the lock of one that is killed."""
    import filelock

    return filelock.FileLock(folder / ".lock")
