"""Which copy of a dataset a workspace uses."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness import registry
from harness.datasets.benchmark import Benchmark
from harness.datasets.dataset import Dataset, open_dataset
from harness.errors import HarnessError, UsageError
from harness.workspace.store import Workspace

log = logging.getLogger(__name__)


def find_dataset(
    workspace: Workspace,
    name: str,
    data: str | Path | None = None,
    *,
    sequences: Iterable[str] | None = None,
    download: bool = False,
    remember: bool = False,
) -> Dataset:
    """The copy in `data`, else the one that the workspace remembers, else the workspace's own.

    With `download`, the workspace's own copy is first given those of `sequences` (or of all) that
    it lacks. With `remember`, `data` becomes the copy that later calls find.
    """
    benchmark: Benchmark = registry.find("dataset", name)
    if not benchmark.needs_data:
        return open_dataset(name)
    if data:
        dataset = open_dataset(name, data)
        if remember:
            remember_copy(workspace, benchmark, dataset.root)
        return dataset
    own = own_copy(workspace, benchmark)
    folder = workspace.root / Path(_remembered(workspace).get(benchmark.name, own)).expanduser()
    if folder != own:
        if not folder.is_dir():
            raise UsageError(f"{benchmark.name} was in {folder}, which is gone. Pass its new place as --data.")
        log.info("Using %s in %s", benchmark.name, folder)
    elif download and benchmark.source:
        download_copy(workspace, benchmark, sequences)
    return open_dataset(name, folder if folder.is_dir() else None)


def own_copy(workspace: Workspace, benchmark: Benchmark) -> Path:
    return workspace.root / "datasets" / (benchmark.download_folder or benchmark.name)


def download_copy(workspace: Workspace, benchmark: Benchmark, sequences: Iterable[str] | None) -> None:
    from harness.datasets.download.sequences import download_sequences

    mirror = os.environ.get("HARNESS_MIRROR") or _setting(workspace, "mirror", "")
    download_sequences(benchmark, own_copy(workspace, benchmark), sequences, mirror)


def remember_copy(workspace: Workspace, benchmark: Benchmark, folder: Path | None) -> None:
    """None forgets it, so that the workspace's own copy is used."""
    current = Workspace(workspace.root)  # another process may have changed the settings since
    places = {name: place for name, place in _remembered(current).items() if name != benchmark.name}
    if folder and folder != own_copy(workspace, benchmark):
        places[benchmark.name] = str(folder)
    if places != _remembered(current):
        workspace.settings["datasets"] = current.settings["datasets"] = places
        current.save_settings()


def _remembered(workspace: Workspace) -> dict[str, str]:
    return {name: str(place) for name, place in _setting(workspace, "datasets", {}).items()}


def _setting(workspace: Workspace, key: str, default: Any) -> Any:
    value = workspace.settings.get(key) or default
    if not isinstance(value, type(default)):
        kind = "text" if isinstance(default, str) else '{"name": "folder", ...}'
        raise HarnessError(f'"{key}" in the settings of {workspace.root} must be {kind}.')
    return value
