"""Hashes that tell whether something has changed. They guard against accidents, not against forgery."""

import os
import sys
import time
from typing import NamedTuple

import xxhash

Hasher = xxhash.xxh3_128
_BLOCK_BYTES = 1 << 20
_LINUX_FILE_CLOCK = 5


class Stamp(NamedTuple):
    """While a file's stamp stays the same, so does its content."""

    size: int
    inode: int
    modified: int
    changed: int
    """Unlike `modified`, no program can set this time back."""

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls(status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)


def file_clock() -> int:
    """The time that a file would get if it were changed now, which on Linux lags the true time."""
    return time.clock_gettime_ns(_LINUX_FILE_CLOCK) if sys.platform == "linux" else time.time_ns()


def text_digest(text: str) -> str:
    return Hasher(text.encode(errors="surrogatepass")).hexdigest()


def add_file(hasher: Hasher, path: str | os.PathLike[str]) -> Stamp:
    """Feed it a file, and return that file's stamp. It has no buffer, since this is done for every frame."""
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        stamp = Stamp.of(os.fstat(descriptor))
        for start in range(0, stamp.size, _BLOCK_BYTES):
            hasher.update(os.read(descriptor, min(stamp.size - start, _BLOCK_BYTES)))
        return stamp
    finally:
        os.close(descriptor)


def file_digest(path: str | os.PathLike[str]) -> str:
    add_file(hasher := Hasher(), path)
    return hasher.hexdigest()
