"""What a tracker has read from outside itself, and whether that is still the same.

A key is a kind and a name, such as `file <tracker>/net.pt`. A hint is something that the tracker may have seen, so a
change in one proves nothing and calls for a longer replay.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from harness.digests import file_digest, text_digest
from harness.machine import THREAD_VARIABLES
from harness.trackers.inputs.packages import Packages

Reads = dict[str, str | None]
"""Hashes and versions by key. None marks a file that the tracker writes, which is no input."""

FILE, SERIES, VARIABLE, PACKAGE, HINT = "file", "series", "variable", "package", "hint"
ENVIRONMENT_HINT = "hint the environment"
MEMORY_HINT, ARRAYS_HINT = "hint the tracker's attributes", "hint the tracker's weights or other arrays"
ABSENT, UNSTEADY, PATH = "absent", "changed while it was read", "a path"
NEW = "new "
"""Before the hash of a file that appeared while the tracker worked, so that it or its program may have written it."""

_JOB_VARIABLE = re.compile(
    r"(SLURM|PBS|LSB|LSF|SGE|OAR|CONDOR|DASK|SSH|XDG|CONDA|GITHUB|RUNNER|CI|HARNESS|PYTEST|TERM|TMUX|LC)(_.*)?"
    r"|_|HOME|USER|LOGNAME|HOST(NAME)?|(OLD)?PWD|SHLVL|SHELL|TE?MP(DIR)?|JOB_ID|(LOCAL_)?RANK|COLUMNS|LINES|LANG|DISPLAY"
    r"|(LD_LIBRARY_|PYTHON)?PATH|VIRTUAL_ENV|PYTHON(HASHSEED|IOENCODING)|(CUDA|NVIDIA)_VISIBLE_DEVICES|"
    + "|".join(THREAD_VARIABLES)
)


def describes_the_job(variable: str) -> bool:
    """It says where or as whom a run is made, and differs between runs of one tracker."""
    return bool(_JOB_VARIABLE.fullmatch(variable))


def is_path(value: object) -> bool:
    """A word such as `train` is no path just because a folder has that name."""
    looks_so = isinstance(value, Path) or (isinstance(value, str) and (os.sep in value or "." in value))
    return looks_so and os.path.exists(os.path.expanduser(str(value)))  # noqa: PTH110, PTH111 (Path's may raise)


def variable_value(text: str | None) -> str:
    """Hashed, since it may be a secret."""
    return ABSENT if text is None else PATH if is_path(text) else text_digest(text)


def environment_value(environment: Mapping[str, str]) -> str:
    return text_digest(repr(sorted(item for item in environment.items() if not describes_the_job(item[0]))))


def file_value(path: str) -> str:
    with suppress(OSError, ValueError):
        if os.path.isfile(path):  # noqa: PTH113
            return file_digest(path)
    return ABSENT


def series_of(name: str) -> str:
    """`epoch#.pt` for `epoch12.pt`."""
    return re.sub(r"\d+", "#", name)


def series_value(path: str) -> str:
    """The hash of the names that belong to a series, which gains one when training saves a checkpoint."""
    folder, series = os.path.split(path)
    with suppress(OSError):
        names = os.listdir(folder)  # noqa: PTH208
        return text_digest(repr(sorted(name for name in names if series_of(name) == series)))
    return ABSENT


@dataclass
class Surroundings:
    """Where a loaded tracker would look."""

    places: dict[str, str]
    """Folders and files that names are relative to, so that a project can be moved: `<tracker>`, `<data>`, `.`"""
    environment: dict[str, str] = field(repr=False)
    search_path: list[str]

    def path(self, name: str) -> str:
        place, _, rest = name.partition("/")
        variable = self.environment.get(place[1:], place) if place.startswith("$") else place or "/"
        base = Path(self.places["."], os.path.expanduser(self.places.get(place, variable)))  # noqa: PTH111
        return os.path.normpath(base / rest)

    def value(self, key: str) -> str | None:
        """What the tracker would read now, if that can be told without it."""
        kind, _, name = key.partition(" ")
        if kind in (FILE, SERIES):
            return (file_value if kind == FILE else series_value)(self.path(name))
        if kind == VARIABLE:
            return variable_value(self.environment.get(name))
        if kind == PACKAGE:
            return self._packages.versions.get(name)
        if key == ENVIRONMENT_HINT:
            return environment_value(self.environment)
        return text_digest(self.environment.get(name[1:], "")) if name.startswith("$") else None

    def describe(self, key: str) -> str:
        kind, _, name = key.partition(" ")
        if kind in (FILE, SERIES):
            return f"{'the file' if kind == FILE else 'the files'} {self.path(name).replace('#', '*')}"
        return name if kind == HINT else f"the {kind} {name}"

    @cached_property
    def _packages(self) -> Packages:
        return Packages(self.search_path)


def is_hint(key: str) -> bool:
    return key.startswith(HINT)


def has_just_changed(value: str | None) -> bool:
    return value is None or value == UNSTEADY or value.startswith(NEW)


def merge(known: Reads, more: Mapping[str, str | None]) -> list[str]:
    """Add to what is known, and return the keys that were read with two values."""
    conflicts = []
    for key, value in more.items():
        old = known.setdefault(key, value)
        if old is None or value is None:
            known[key] = None
        elif old.removeprefix(NEW) == value.removeprefix(NEW):
            known[key] = value if old.startswith(NEW) else old
        elif not (old.startswith(NEW) and has_just_changed(value)):
            conflicts.append(key)
    return conflicts


class Changes(NamedTuple):
    certain: list[str]
    possible: list[str]


def changes(stored: Reads, seen: Reads, surroundings: Surroundings) -> Changes:
    """The keys in which what a tracker read then differs from what it has now `seen`, or would see."""
    found = Changes([], [])
    contents = {value.removeprefix(NEW) for value in stored.values() if value}
    elsewhere = {key: value for key, value in seen.items() if key not in stored and key.startswith(FILE)}
    moved = set(elsewhere.values()) - {ABSENT}
    for key, old in stored.items():
        if old is None or (key not in seen and old in moved):
            continue
        now = seen[key] if key in seen else surroundings.value(key)
        if now and (old == UNSTEADY or now.removeprefix(NEW) != old.removeprefix(NEW)):
            (found.possible if is_hint(key) or old.startswith(NEW) else found.certain).append(key)
    for key, now in elsewhere.items():
        if now and now not in contents and now != ABSENT and not now.startswith(NEW):
            found.certain.append(key)
    found.possible.extend(key for key in seen if is_hint(key) and key not in stored)
    return found
