"""Reads the report's TOML file. Each mistake is named with its key."""

import os
import re
import typing
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from harness import registry
from harness.arguments import one_or_many
from harness.errors import UsageError, unknown
from harness.files import read_text
from harness.geometry.overlap import OVERLAP_RULES
from harness.reporting.config import Config
from harness.reporting.cost import SPEED_AND_COST
from harness.scoring.toolkits import TOOLKITS
from harness.workspace.store import Workspace


def read_config(path: Path, workspace: Workspace) -> Config:
    """Paths in it are relative to the file."""
    try:
        document = msgspec.toml.decode(read_text(path))
        _refuse(path, _unknown_keys(document, Config, ""))
        config = msgspec.convert(document, Config)
    except msgspec.ValidationError as error:
        raise UsageError(f"{path}: {_in_tomls_words(str(error))}.") from None
    except msgspec.DecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.{_syntax_hint(str(error))}") from None
    _refuse(path, _wrong_values(config))
    _refuse(path, _unknown_names(config, workspace))

    def beside(texts: str | list[str]) -> list[str]:
        # Path.expanduser raises for a name such as ~old.
        return [str((path.parent / os.path.expanduser(text)).resolve()) for text in one_or_many(texts)]  # noqa: PTH111

    benchmarks = [
        replace(item, data=beside(item.data)[0] if item.data else None, results=beside(item.results))
        for item in config.benchmarks
    ]
    return replace(config, benchmarks=benchmarks, quoted=beside(config.quoted))


def _refuse(path: Path, mistakes: Iterator[str]) -> None:
    if lines := [f"{path}: {mistake}" for mistake in mistakes]:
        raise UsageError("\n".join(lines))


def _sections(kind: Any) -> dict[str, Any]:
    """The keys of a table that are tables, or lists of them, with their classes."""
    inner = {key: (typing.get_args(hint) or [hint])[0] for key, hint in typing.get_type_hints(kind).items()}
    return {key: item for key, item in inner.items() if is_dataclass(item)}


def _unknown_keys(table: Any, kind: Any, place: str) -> Iterator[str]:
    if isinstance(table, list):
        for number, item in enumerate(table, 1):
            yield from _unknown_keys(item, kind, f"{place[:-1]}[{number}].")
    keys, sections = typing.get_type_hints(kind), _sections(kind)
    for key, value in table.items() if isinstance(table, dict) else ():
        if key in sections:
            yield from _unknown_keys(value, sections[key], f"{place}{key}.")
        elif key not in keys:
            places = {"above the first table": Config} | {
                f"under {name}": own for name, own in _sections(Config).items()
            }
            homes = [words for words, own in places.items() if key in typing.get_type_hints(own)]
            hint = f" It is a key {' or '.join(homes)}." if homes else ""
            yield str(unknown("key", key, keys)).replace(repr(key), repr(place + key), 1) + hint


def _in_tomls_words(message: str) -> str:
    text, _, place = message.partition(" - at `$.")
    place = re.sub(r"\[(\d+)\]", lambda match: f"[{int(match[1]) + 1}]", place.removesuffix("`"))
    text = (
        text.replace(" | null", "").replace("`object`", "a table").replace("Object missing required field", "It needs")
    )
    if text == "Expected `array`, got a table" and place in _sections(Config):
        text = f"Write [[{place}]], once for each"
    return f"{place}: {text}" if place else text


def _syntax_hint(message: str) -> str:
    if re.search(r"Unescaped '\\'|Invalid hex value", message):
        return " Write a path with / or between single quotes."
    return ' Text needs straight quotes, as in "text"; true and false are in lower case.' * ("Invalid value" in message)


def _wrong_values(config: Config) -> Iterator[str]:
    for column in config.table.columns or ():
        if column not in SPEED_AND_COST:
            yield f"table.columns: {unknown('column', column, SPEED_AND_COST)}"
    colours = [("trackers.colour", item.colour) for item in config.trackers if item.colour]
    for key, colour in colours + [("figures.colours", colour) for colour in config.figures.colours]:
        if not re.fullmatch("#[0-9a-fA-F]{6}", colour):
            yield f'{key}: Write a colour as "#d55e00", not {colour!r}.'
    names = Counter(name for item in config.trackers for name in {*item.labels, item.shown_as})
    for name in (name for name, count in names.items() if count > 1):
        yield f"trackers: {name!r} is given twice. For one row from several labels, write label = [...]."
    if config.only_listed and not config.trackers:
        yield "only_listed: No [[trackers]] are listed."


def _unknown_names(config: Config, workspace: Workspace) -> Iterator[str]:
    datasets = [name for item in registry.described("dataset") for name in (item.name, *item.aliases)]
    known: dict[str, Collection[str]] = {
        "dataset": datasets + [item.manifest.dataset for item in workspace.result_sets()],
        "protocol": [item.name for item in registry.described("protocol")],
        "overlap": OVERLAP_RULES,
        "rules": TOOLKITS,
    }
    for section in ("benchmarks", "strips"):
        for number, item in enumerate(getattr(config, section), 1):
            for key, names in known.items():
                if (name := getattr(item, key, None)) is not None and name not in names:
                    yield f"{section}[{number}].{key}: {unknown(key, name, names)}"
