"""Tells the files that commands wrote, in places that the user chose, from all others. Only those may be replaced."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import files
from harness.errors import UsageError

RECORD = ".harness-written"


class Record:
    """The names and hashes of what was written in one folder.

    It lies in that folder, so that it moves with the files, and servers and toolkits get nothing extra inside theirs.
    Lines are only ever added, so commands that share the folder need no lock.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._origins: dict[str, dict[str, str]] = {}
        with suppress(FileNotFoundError, NotADirectoryError):
            for line in (folder / RECORD).read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # cut short by a full disk
                    name, digest, origin = json.loads(line)
                    self._origins.setdefault(name, {})[digest] = origin

    def origins(self) -> dict[Path, str]:
        """What each recorded file that is still there was made from. An edited one counts as its last version."""
        paths = {self.folder / name: known for name, known in self._origins.items() if ".." not in Path(name).parts}
        return {
            path: known.get(files.digest(path), [*known.values()][-1])
            for path, known in paths.items()
            if path.is_file() and path.is_relative_to(self.folder)
        }

    def check(self, path: Path) -> None:
        """Refuse unless `path` is free, or holds a file just as a command wrote it."""
        name = path.relative_to(self.folder)
        for place in (path, *path.parents[: len(name.parts) - 1], self.folder / RECORD):
            if place.is_symlink():
                raise UsageError(f"{place} is a link, and nothing is replaced through one. Choose another output.")
        known = self._origins.get(name.as_posix(), {})
        if path.exists() and not (known and path.is_file() and files.digest(path) in known):
            reason = "has changed since the harness wrote it" if known else "is not known as the harness's own output"
            raise UsageError(f"{path} {reason}, so it is not replaced. Choose another output, or delete it yourself.")

    def add(self, contents: Mapping[Path, Path], origin: str = "") -> None:
        """Note that each path holds, or is about to hold, the contents of the file that it maps to."""
        lines = []
        for path, source in contents.items():
            name, digest = path.relative_to(self.folder).as_posix(), files.digest(source)
            if self._origins.get(name, {}).get(digest) != origin:
                self._origins.setdefault(name, {})[digest] = origin
                lines.append(json.dumps([name, digest, origin]))
        if lines:
            with (self.folder / RECORD).open("ab", buffering=0) as file:
                file.write("\n".join(["", *lines]).encode())


def check_replaceable(*paths: Path) -> None:
    """For a command to call before its work, so that a refusal costs nothing."""
    for path in paths:
        Record(path.parent).check(path)


def note(paths: Iterable[Path]) -> None:
    """Record those of these files that exist, which a command has just written in place."""
    for path in filter(os.path.isfile, paths):
        Record(path.parent).add({path: path})


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """As `files.replacing`, but only in place of a command's own unchanged output."""
    check_replaceable(path)
    with files.replacing(path) as scratch:
        yield scratch
        record = Record(path.parent)
        record.check(path)  # writing may have taken long
        record.add({path: scratch})


def check_outside_store(path: Path, workspace: Path) -> None:
    """A new file among results or downloaded frames would be read as one of them."""
    for name in ("results", "datasets"):
        if path.resolve().is_relative_to((workspace / name).resolve()):
            raise UsageError(f"{path} lies in the workspace's {name}. Choose another output.")
