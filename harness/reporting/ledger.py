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
            if path.parent != root and path.parent.is_symlink():
                _set_aside(path.parent)
            path.parent.mkdir(exist_ok=True)
            if path.is_symlink() or (path.is_file() and files.digest(path) not in (earlier.get(name), digests[name])):
                _set_aside(path)
            staged[name].replace(path)
        _delete_unchanged(root, {name: digest for name, digest in earlier.items() if name not in contents})
        files.write_text(root / _LEDGER, json.dumps(digests))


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
    for path in list(root.glob("*/*")):
        name = path.relative_to(root).as_posix()
        is_linked = path.is_symlink() or path.parent.is_symlink()
        if name in stale and not is_linked and path.is_file() and files.digest(path) == stale[name]:
            path.unlink()
            with contextlib.suppress(OSError):  # it holds something else
                path.parent.rmdir()
