"""Unpacks zip files from strangers."""

import re
import shutil
import stat
import zipfile
import zlib
from pathlib import Path

from harness.errors import HarnessError
from harness.folders import is_litter

MAX_UNPACKED_BYTES = 20 * 2**30
MAX_MEMBERS = 1_000_000


def is_plain_name(name: str) -> bool:
    """Names something inside a folder, on any system."""
    return bool(name.strip(". ")) and not re.search(r"[/\\:\x00-\x1f]", name)


def unpack(archive: Path, folder: Path, *, drop_top_folder: bool = False, called: str = "") -> None:
    """Write the plain files of `archive` under `folder`, having checked all their names and sizes.

    A damaged archive may leave some behind, so unpack into a scratch folder.
    """
    called = called or str(archive)
    try:
        with zipfile.ZipFile(archive) as opened:
            members = _checked_members(opened.infolist(), called)
            while drop_top_folder and len({parts[0] for parts in members}) == 1 and min(map(len, members)) > 1:
                members = {parts[1:]: member for parts, member in members.items()}
            for parts, member in members.items():
                target = folder.joinpath(*parts)
                target.parent.mkdir(parents=True, exist_ok=True)
                with opened.open(member) as source, target.open("wb") as copy:
                    shutil.copyfileobj(source, copy)  # zipfile stops at the size that the member declares
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, FileExistsError, NotADirectoryError) as error:
        raise HarnessError(f"{called} is not a whole, plain zip file ({error}).") from None


def _checked_members(members: list[zipfile.ZipInfo], called: str) -> dict[tuple[str, ...], zipfile.ZipInfo]:
    if len(members) > MAX_MEMBERS or sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise HarnessError(f"{called} is over the limit of {MAX_UNPACKED_BYTES >> 30} GB or {MAX_MEMBERS:,} files.")
    checked = {}
    for member in members:
        name = member.filename.replace("\\", "/")
        parts = tuple(part for part in name.split("/") if part not in ("", "."))
        if name.startswith("/") or not all(map(is_plain_name, parts)) or stat.S_ISLNK(member.external_attr >> 16):
            raise HarnessError(f"{called} is refused: {member.filename!r} is a link, or leads outside its folder.")
        if parts and not name.endswith("/") and not any(map(is_litter, parts)):
            checked[parts] = member
    return checked
