"""Light descriptions of what plugins register, so that listing them imports nothing heavy."""

import pkgutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any


def resolve(target: Any) -> Any:
    """The object that a `"module:name"` string stands for; anything else is itself."""
    return pkgutil.resolve_name(target) if isinstance(target, str) else target


@dataclass(frozen=True)
class Lazy:
    """Stands in for a protocol, executor or command until it is asked for by name."""

    name: str
    summary: str
    target: str


@dataclass(frozen=True)
class Caveat:
    """What reports say beside some trackers' scores on one dataset, such as that they were trained on part of it."""

    trackers: tuple[str, ...]
    dataset: str
    text: str
    unless: str = ""
    """A parameter that, if it has a value, replaces what the caveat is about."""


@dataclass(frozen=True)
class Paper:
    """Its scores are quoted beside full runs of the same benchmark."""

    name: str
    """Its title."""
    mark: str
    """Follows the name of each tracker that is quoted from it."""
    scores: Path
    """Tab-separated, with the columns `table`, `dataset`, `protocol`, `tracker`, and one for each metric."""
    caveats: tuple[Caveat, ...] = ()
    """About the plugin's own trackers of this paper."""


@dataclass(frozen=True)
class AnnotationFormat:
    """A tool's files, as `--dataset folder` reads them."""

    name: str
    read: Any
    """A function or `"module:function"`, from an `AnnotationFile` to a list: `Annotations` for each video in it,
    or none if it is of another format."""
    per_frame: bool = False
    """There is a file for each frame, and the reader takes the file's stem for the frame's name."""
