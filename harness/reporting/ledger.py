"""Replaces one report's files with the next one's. A ledger of their hashes tells them from the user's own."""

import contextlib
import hashlib
import itertools
import json
import logging
import tempfile
from collections.abc import Mapping
from pathlib import Path

from harness import files

log = logging.getLogger(__name__)
_LEDGER = ".written.json"


def replace_contents(root: Path, contents: Mapping[str, bytes]) -> None:
    """Only a file that a report wrote, and that nobody has changed since, is ever deleted or overwritten."""
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
    with files.locked(root), tempfile.TemporaryDirectory(prefix=".partial-", dir=root) as scratch:
        earlier = _read(root / _LEDGER)
        # All is written before anything is replaced, so a full disk leaves the last report whole.
        staged = {name: Path(scratch, name.replace("/", "_")) for name in contents}
        for name, content in contents.items():
            staged[name].write_bytes(content)
        files.write_text(root / _LEDGER, json.dumps(earlier | digests))
        for name in contents:
            path = root / name
            for folder in _folders(root, name):
                if folder.is_symlink() or folder.is_file():
                    _set_aside(folder)
                folder.mkdir(exist_ok=True)
            present = files.digest(path) if path.is_file() and not path.is_symlink() else None
            if present == digests[name]:
                continue  # it keeps its date, so a paper's build has nothing to do
            if path.is_symlink() or (present and present != earlier.get(name)):
                _set_aside(path)
            staged[name].replace(path)
        _delete_unchanged(root, {name: digest for name, digest in earlier.items() if name not in contents})
        files.write_text(root / _LEDGER, json.dumps(digests))


def _folders(root: Path, name: str) -> list[Path]:
    """Those between the root and the file, from the outermost."""
    return [root / folder for folder in reversed(Path(name).parents)][1:]


def _read(ledger: Path) -> dict[str, str]:
    try:
        return json.loads(ledger.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}


def _set_aside(path: Path) -> None:
    names = (path.with_stem(f"{path.stem}.edited-{number}") for number in itertools.count(1))
    kept = path.rename(next(name for name in names if not name.exists()))
    log.warning("%s had been changed, and is kept as %s.", path, kept.name)


def _delete_unchanged(root: Path, stale: Mapping[str, str]) -> None:
    for name, digest in stale.items():
        path, folders = root / name, _folders(root, name)
        is_linked = any(place.is_symlink() for place in (path, *folders))
        if is_linked or not path.is_file() or not path.resolve().is_relative_to(root.resolve()):
            continue
        if files.digest(path) != digest:
            log.warning("%s is out of date, but is kept because it had been changed.", path)
            continue
        path.unlink()
        with contextlib.suppress(OSError):  # it holds something else
            for folder in reversed(folders):
                folder.rmdir()
