"""What a worker tells its supervisor about the tracker that it has loaded."""

import platform
import sys
from dataclasses import replace
from importlib import metadata

import psutil

from harness import machine
from harness.execution.executor import Setup, TrackerFacts
from harness.trackers.inputs.reads import ARRAYS_HINT, MEMORY_HINT
from harness.trackers.interface import BatchTracker
from harness.trackers.loading import LoadedTracker
from harness.version import VERSION

_LIBRARIES = ("numpy", "cv2", "shapely", "scipy", "PIL", "torch", "torchvision", "onnxruntime", "jax", "tensorflow")


def facts_of(loaded: LoadedTracker, setup: Setup) -> TrackerFacts:
    """Set the batch size that was asked for, and describe the tracker as it will run."""
    tracker, can_batch = loaded.tracker, isinstance(loaded.tracker, BatchTracker)
    if setup.batch and can_batch:
        tracker.batch_size = setup.batch
    needs = frozenset(getattr(tracker, "needs", ()))  # they come as attributes, which hold one video's
    batch_size = max(int(tracker.batch_size), 1) if can_batch and not needs else 1
    torch = sys.modules.get("torch") if loaded.identity.device == "cuda" else None
    gpus = torch.cuda.device_count() if torch else 0
    provenance = {
        "tracker version": _version(loaded.package),
        "harness": VERSION,
        "python": platform.python_version(),
        **{name: str(getattr(sys.modules[name], "__version__", "")) for name in _LIBRARIES if name in sys.modules},
        "system": f"{platform.system()} {platform.machine()}",
        "cpu": machine.processor(),
        "cores": machine.cores(),
        "gpu": torch.cuda.get_device_name() if torch and gpus else None,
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
        psutil.Process().memory_info().rss,
        can_batch,
        bool(getattr(tracker, "multi_target", False)),
        needs,
    )


def _version(package: str) -> str | None:
    entry_points = (
        point for point in metadata.entry_points(group="harness") if point.module.partition(".")[0] == package
    )
    return next((point.dist.version for point in entry_points if point.dist), None)
