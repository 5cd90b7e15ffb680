"""Finding files among what archives and desktops leave behind."""

import os
from pathlib import Path

from harness.names import name_key

_UNREADABLE = (FileNotFoundError, NotADirectoryError, PermissionError)


def is_litter(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "Thumbs.db", "desktop.ini")


def entries(folder: Path, suffixes: tuple[str, ...] = ("",)) -> list[Path]:
    """What a folder holds, in order. Nothing, if it is not there or may not be read."""
    try:
        names = os.listdir(folder)  # noqa: PTH208 (a Path for each of thousands of frames is slow)
    except _UNREADABLE:
        return []
    return [folder / name for name in sorted(names) if name.lower().endswith(suffixes) and not is_litter(name)]


def subfolders(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as listing:  # asking the disk about each of thousands of frames is slow
            names = [item.name for item in listing if item.is_dir(follow_symlinks=False) or _may_link_a_folder(item)]
    except _UNREADABLE:
        return []
    return [folder / name for name in sorted(names) if not is_litter(name) and (folder / name).is_dir()]


def _may_link_a_folder(item: os.DirEntry[str]) -> bool:
    return item.is_symlink() and not item.name.lower().endswith((".jpg", ".jpeg", ".png"))


def unnested(folder: Path) -> Path:
    """`bag/bag` for `bag`, where an archive was unpacked into a folder of its own name."""
    inner = folder / folder.name
    if not inner.is_dir():
        return folder
    return inner if all(name_key(path.name) == name_key(folder.name) for path in entries(folder)) else folder
