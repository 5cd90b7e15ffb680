"""`harness.run`."""

import logging
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from harness import registry
from harness.datasets.dataset import open_dataset
from harness.execution.driver import drive
from harness.execution.job import Job
from harness.execution.loading import load_tracker
from harness.execution.spec import TrackerSpec
from harness.results.manifest import Manifest
from harness.results.result_set import ResultSet
from harness.results.workspace import Workspace

log = logging.getLogger(__name__)


def run(
    tracker: str | Iterable[str],
    dataset: str,
    *,
    name: str | None = None,
    data: str | Path | None = None,
    protocol: str | None = None,
    sequences: str | Iterable[str] | None = None,
    max_frames: int | None = None,
    repetitions: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    device: str = "auto",
    workspace: str | Path | None = None,
) -> list[ResultSet]:
    """Do what `harness run` does, and return each tracker's result set."""
    specs = [TrackerSpec.parse(text) for text in ([tracker] if isinstance(tracker, str) else tracker)]
    store, copy = Workspace(workspace), open_dataset(dataset, data)
    chosen = registry.find("protocol", protocol or copy.benchmark.protocol)
    rules = copy.benchmark.rules
    loaded = map(copy.load, copy.select(sequences.split(",") if isinstance(sequences, str) else sequences))
    jobs = [Job(item.shortened(max_frames), frames, chosen, rules, repetitions, seed) for item, frames in loaded]
    sets = []
    for spec in specs:
        ready = load_tracker(spec, device)
        identity = ready.identity | {"seed": seed, "repetitions": repetitions, "protocol": chosen.settings()}
        manifest = Manifest(
            name or spec.text, copy.benchmark.name, chosen.name, chosen.experiment, asdict(rules), copy.catalog,
            copy.total_sequences, identity, max_frames, str(copy.root) if copy.root else None, copy.is_own_data,
            batched=getattr(ready.tracker, "batch_size", 1) > 1,
        )  # fmt: skip
        results = store.open_set(manifest, lambda old: all(old.agrees_with(job.sequence) for job in jobs))
        for job, runs in drive(ready.tracker, [job for job in jobs if not results.has(job.sequence.name)]):
            results.add(job.sequence, runs)
            log.info("%s: finished %s", manifest.label, job.sequence.name)
        sets.append(results)
    return sets
