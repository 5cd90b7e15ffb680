"""What a worker tells its supervisor about the tracker that it has loaded."""

import platform
from dataclasses import replace
from importlib import metadata

import psutil

from harness import machine
from harness.execution.executor import Setup, TrackerFacts
from harness.trackers.adapters.adapted import Outside
from harness.trackers.inputs.reads import ARRAYS_HINT, MEMORY_HINT
from harness.trackers.interface import BatchTracker, batch_width
from harness.trackers.loading import LoadedTracker
from harness.trackers.portable.software import described
from harness.version import VERSION


def facts_of(loaded: LoadedTracker, setup: Setup) -> TrackerFacts:
    """Set the batch size that was asked for, and describe the tracker as it will run."""
    tracker, can_batch = loaded.tracker, isinstance(loaded.tracker, BatchTracker)
    if setup.batch and can_batch:
        tracker.batch_size = setup.batch
    needs = frozenset(getattr(tracker, "needs", ()))
    batch_size = batch_width(tracker)
    outside = tracker.toolkit.facts if isinstance(tracker, Outside) else {}
    software, gpus = outside.get("software") or described(loaded.identity.device == "cuda")
    provenance = {
        "tracker version": _version(loaded.package),
        "harness": VERSION,
        **software,
        "system": f"{platform.system()} {platform.machine()}",
        "cpu": machine.processor(),
        "cores": machine.cores(),
        "threads": setup.threads,
        "batch size": batch_size,
    }
    if loaded.watch.keeps_hints:
        for text in loaded.memory.named_weights:
            loaded.watch.name(text)
        loaded.watch.hint(MEMORY_HINT, loaded.memory.digest)
        loaded.watch.hint(ARRAYS_HINT, loaded.memory.arrays_digest)
    return TrackerFacts(
        replace(loaded.identity, batched=batch_size > 1),
        loaded.watch.take(),
        loaded.watch.surroundings(),
        {key: value for key, value in provenance.items() if value},
        bool(getattr(tracker, "deterministic", False)),
        batch_size,
        gpus if loaded.takes_device else 0,
        psutil.Process().memory_info().rss + outside.get("memory", 0),
        can_batch,
        bool(getattr(tracker, "multi_target", False)),
        needs,
    )


def _version(package: str) -> str | None:
    entry_points = (
        point for point in metadata.entry_points(group="harness") if point.module.partition(".")[0] == package
    )
    return next((point.dist.version for point in entry_points if point.dist), None)
