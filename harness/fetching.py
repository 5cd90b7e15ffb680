"""`harness.fetch`."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness.arguments import one_or_many
from harness.datasets.benchmark import Benchmark
from harness.errors import UsageError
from harness.trackers.direct import opened
from harness.trackers.spec import TrackerSpec
from harness.workspace.dataset_copies import download_copy, find_dataset, own_copy, remember_copy
from harness.workspace.several_datasets import Data, requests
from harness.workspace.store import Workspace

log = logging.getLogger(__name__)


def fetch(
    dataset: str | Iterable[str] | None = None,
    *,
    tracker: str | Iterable[str] = (),
    sequences: str | Iterable[str] | None = None,
    data: Data = None,
    workspace: str | Path | None = None,
) -> Any:
    """Do what `harness fetch` does, and return the dataset's folder, or a list of folders for a list of datasets."""
    specs = [TrackerSpec.parse(text) for text in one_or_many(tracker)]
    if not dataset and (not specs or sequences or data):
        raise UsageError("Say what to fetch: --dataset NAME or --tracker SPEC.")
    store = Workspace(workspace)
    wanted = requests(store, dataset, data, sequences) if dataset else []
    for spec in specs:
        with opened(spec, "cpu"):  # a tracker fetches its weights as it loads
            log.info("%s is ready.", spec.text)
    folders = [_fetch(store, *request) for request in wanted]
    return next(iter(folders), None) if isinstance(dataset, str | None) else folders


def _fetch(store: Workspace, benchmark: Benchmark, data: str | Path | None, wanted: list[str] | None) -> Path | None:
    if data or not benchmark.needs_data:
        copy = find_dataset(store, benchmark.name, data, remember=True)
    elif benchmark.source:
        download_copy(store, benchmark, wanted)
        copy = find_dataset(store, benchmark.name, own_copy(store, benchmark))
        if wanted is None:  # a few sequences do not displace a copy that the workspace remembers
            remember_copy(store, benchmark, None)
    else:
        raise UsageError(f"{benchmark.name} has no download. Get it from its authors, and pass its folder as --data.")
    log.info("%s: %d of %d sequences are there.", benchmark.name, len(copy.names), copy.total_sequences)
    return copy.root
