"""Which folder and which sequences belong to each of the datasets in one command."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from harness import registry
from harness.arguments import one_or_many, sequence_names
from harness.datasets.benchmark import Benchmark
from harness.errors import UsageError, unknown
from harness.names import name_key
from harness.workspace.dataset_copies import find_dataset
from harness.workspace.store import Workspace

Data = str | Path | Iterable[str | Path] | Mapping[str, str | Path] | None
"""One folder, a folder for each dataset in their order, or folders by dataset, also as `NAME=FOLDER`."""


class Request(NamedTuple):
    benchmark: Benchmark
    data: str | Path | None
    sequences: list[str] | None


def requests(
    workspace: Workspace, datasets: str | Iterable[str], data: Data, sequences: str | Iterable[str] | None
) -> list[Request]:
    benchmarks = {item.name: item for item in (registry.find("dataset", name) for name in one_or_many(datasets))}
    if not benchmarks:
        raise UsageError("Name a dataset.")
    folders, wanted = _folders(benchmarks, data), sequence_names(sequences)
    found = [Request(benchmark, folders.get(name), wanted) for name, benchmark in benchmarks.items()]
    return _with_own_sequences(workspace, found, wanted) if wanted and len(found) > 1 else found


def _folders(benchmarks: dict[str, Benchmark], data: Data) -> dict[str, str | Path]:
    """One folder never serves two datasets unasked, as VOT's years would read each other's truth."""
    if isinstance(data, Mapping):
        named, bare = list(data.items()), []
    else:
        given = list(filter(None, [data] if isinstance(data, str | os.PathLike) else data or ()))
        named = [pair for folder in given if (pair := _named(str(folder)))]
        bare = [folder for folder in given if not _named(str(folder))]
    folders = {registry.find("dataset", name).name: folder for name, folder in named}
    if strangers := [name for name in folders if name not in benchmarks]:
        raise UsageError(f"--data names {strangers[0]}, which is no --dataset here.")
    others = [name for name in benchmarks if name not in folders]
    if bare and len(bare) != len(others):
        others = [name for name in others if benchmarks[name].needs_data]
    if bare and len(bare) != len(others):
        raise UsageError("Give one --data for each --dataset, in their order, or write each as --data NAME=FOLDER.")
    return folders | dict(zip(others, bare, strict=False))


def _named(text: str) -> tuple[str, str] | None:
    name, equals, folder = text.partition("=")
    return (name, folder) if equals and folder and os.sep not in name and not os.path.lexists(text) else None


def _with_own_sequences(workspace: Workspace, found: list[Request], wanted: list[str]) -> list[Request]:
    """A name that one dataset has to the letter is not looked for in the others: VOT's `crossing` is not OTB's."""
    known = [
        list(item.benchmark.official) or find_dataset(workspace, item.benchmark.name, item.data).names for item in found
    ]
    own: list[list[str]] = [[] for _ in found]
    for name in wanted:
        holders = [place for place, names in enumerate(known) if name in names]
        holders = holders or [place for place, names in enumerate(known) if name_key(name) in map(name_key, names)]
        if not holders:
            raise unknown("sequence", name, [other for names in known for other in names])
        for place in holders:
            own[place].append(name)
    if [] in own:
        raise UsageError(f"--sequences names none of {found[own.index([])].benchmark.name}'s. Run it by itself.")
    return [item._replace(sequences=names) for item, names in zip(found, own, strict=True)]
