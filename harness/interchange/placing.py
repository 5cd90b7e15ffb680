"""Puts a finished export in its place, over nothing but an earlier export."""

import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from harness import written
from harness.errors import UsageError
from harness.folders import is_litter


def pack(folder: Path, is_compressed: bool) -> Path:
    """A .zip beside the folder, of its files alone."""
    archive = folder.with_suffix(".zip")
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED if is_compressed else zipfile.ZIP_STORED) as opened:
        for path in sorted(_files(folder)):
            opened.write(path, path.relative_to(folder))
    return archive


def place_archive(archive: Path, target: Path, force: bool) -> None:
    written.check_replaceable(target)
    if target.exists() and not force:
        raise _needs_force(target)
    with written.replacing(target) as scratch:
        archive.replace(scratch)


def place_folder(
    staged: dict[str, Path], target: Path, force: bool, is_stale: Callable[[str], bool], shares_folders: bool
) -> None:
    """Move in what each staged folder holds, recorded under its key as its origin.

    Earlier exports' files go if they are in the way, or if `is_stale` says so of their origin.
    """
    record = written.Record(target)
    moves = {
        origin: {target / path.relative_to(folder): path for path in _files(folder)}
        for origin, folder in staged.items()
    }
    # A sequence's or an experiment's folder is replaced whole, so that old repetitions do not stay among the new.
    tops = {target / top.name for folder in staged.values() for top in folder.iterdir()}
    old = {path for top in (set().union(*moves.values()) if shares_folders else tops) for path in _files(top)}
    old |= {path for path, origin in record.origins().items() if is_stale(origin)}
    if old and target.is_symlink():
        raise UsageError(f"{target} is a link, and nothing is replaced through one. Name {target.resolve()} instead.")
    for path in sorted(old.union(*moves.values())):
        record.check(path)
    if old and not force:
        raise _needs_force(min(old))

    target.mkdir(parents=True, exist_ok=True)
    for origin, own in moves.items():
        record.add(own, origin)
    # All the old go before any new comes, so that an export that is cut short holds one version.
    for path in old:
        path.unlink()
        with suppress(OSError):  # the folder still holds something
            for folder in path.relative_to(target).parents[:-1]:
                (target / folder).rmdir()
    for own in moves.values():
        for path, source in own.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            source.replace(path)


def _files(path: Path) -> Iterator[Path]:
    """The files and links at or below `path`, but for what desktops leave behind."""
    if path.is_dir() and not path.is_symlink():
        for child in path.iterdir():
            if not is_litter(child.name):
                yield from _files(child)
    elif os.path.lexists(path):
        yield path


def _needs_force(path: Path) -> UsageError:
    return UsageError(f"{path} is from an earlier export. Choose another --output, or pass --force to replace it.")
