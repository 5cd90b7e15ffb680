"""`harness.fetch`."""

import logging
from collections.abc import Iterable
from pathlib import Path

from harness import registry
from harness.arguments import one_or_many, sequence_names
from harness.errors import UsageError
from harness.trackers.direct import opened
from harness.trackers.spec import TrackerSpec
from harness.workspace.dataset_copies import download_copy, find_dataset, own_copy, remember_copy
from harness.workspace.store import Workspace

log = logging.getLogger(__name__)


def fetch(
    dataset: str | None = None,
    *,
    tracker: str | Iterable[str] = (),
    sequences: str | Iterable[str] | None = None,
    data: str | Path | None = None,
    workspace: str | Path | None = None,
) -> Path | None:
    """Do what `harness fetch` does, and return the dataset's folder."""
    specs = [TrackerSpec.parse(text) for text in one_or_many(tracker)]
    if not dataset and (not specs or sequences or data):
        raise UsageError("Say what to fetch: --dataset NAME or --tracker SPEC.")
    benchmark = registry.find("dataset", dataset) if dataset else None
    for spec in specs:
        with opened(spec, "cpu"):  # a tracker fetches its weights as it loads
            log.info("%s is ready.", spec.text)
    if benchmark is None:
        return None
    store, wanted = Workspace(workspace), sequence_names(sequences)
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
