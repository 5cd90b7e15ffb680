"""Hashes that tell whether something has changed. They guard against accidents, not against forgery."""

import io
import os
import struct
import sys
import time
from typing import NamedTuple

import xxhash

Hasher = xxhash.xxh3_128
_BLOCK_BYTES = 1 << 20
_LINUX_FILE_CLOCK = 5
_STAMP = struct.Struct("<QQqq")
STAMP_BYTES = _STAMP.size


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


def stamp_bytes(status: os.stat_result) -> bytes:
    return _STAMP.pack(status.st_size, status.st_ino % 2**64, status.st_mtime_ns, status.st_ctime_ns)


def read_marked(path: str | os.PathLike[str]) -> tuple[bytes, bytes]:
    """A file's content, and its mark: the stamp's bytes and then the hash's. It is done for every frame."""
    with io.FileIO(path) as file:
        stamp, content = stamp_bytes(os.fstat(file.fileno())), file.readall()
    return content, stamp + xxhash.xxh3_128_digest(content)


def file_mark(path: str | os.PathLike[str]) -> bytes:
    """The same for a file of any size."""
    with io.FileIO(path) as file:
        status, hasher = os.fstat(file.fileno()), Hasher()
        for start in range(0, status.st_size, _BLOCK_BYTES):
            hasher.update(file.read(min(status.st_size - start, _BLOCK_BYTES)))
    return stamp_bytes(status) + hasher.digest()


def changed_at(mark: bytes) -> int:
    return Stamp(*_STAMP.unpack_from(mark)).changed


def file_digest(path: str | os.PathLike[str]) -> str:
    return file_mark(path)[STAMP_BYTES:].hex()
