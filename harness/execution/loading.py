"""Builds a tracker from its SPEC, and says what decides its boxes."""

import inspect
import json
import os
import platform
import re
import sys
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, get_args

import psutil

from harness.descriptions import resolve
from harness.errors import UsageError
from harness.execution import got10k, machine
from harness.execution.executor import Order, Profile
from harness.execution.fresh_imports import running_code
from harness.execution.inputs import InputWatch
from harness.execution.seeding import seed_everything
from harness.execution.source import Source, is_local
from harness.execution.spec import TrackerSpec
from harness.parameters import resolve_values
from harness.tracker import BatchTracker, FirstRegion
from harness.version import VERSION

_LIBRARIES = ("numpy", "cv2", "shapely", "scipy", "PIL", "torch", "torchvision", "onnxruntime", "jax", "tensorflow")
_STANDARD_KEYS = ("device", "precision", "weights")


@dataclass(frozen=True)
class LoadedTracker:
    tracker: Any
    identity: dict[str, Any]
    watch: InputWatch
    source: Source
    package: str
    takes_device: bool

    def profile(self, order: Order) -> Profile:
        """Set the batch size that was asked for, and describe the tracker as it will run."""
        tracker, can_batch = self.tracker, isinstance(self.tracker, BatchTracker)
        if order.batch and can_batch:
            tracker.batch_size = order.batch
        batch_size = max(int(tracker.batch_size), 1) if can_batch else 1
        torch = sys.modules.get("torch") if self.identity["device"] == "cuda" else None
        gpus = torch.cuda.device_count() if torch else 0
        provenance = {
            "tracker version": _version(self.package),
            "harness": VERSION,
            "python": platform.python_version(),
            **{name: str(getattr(sys.modules[name], "__version__", "")) for name in _LIBRARIES if name in sys.modules},
            "system": f"{platform.system()} {platform.machine()}",
            "cpu": machine.processor(),
            "cores": machine.cores(),
            "gpu": torch.cuda.get_device_name() if torch and gpus else None,
            "threads": order.threads,
            "batch size": batch_size,
        }
        return Profile(
            self.identity | {"batched": batch_size > 1},
            self.watch.news(),
            str(self.watch.home or ""),
            {key: value for key, value in provenance.items() if value},
            bool(getattr(tracker, "deterministic", False)),
            batch_size,
            gpus if self.takes_device else 0,
            psutil.Process().memory_info().rss,
        )


def load_tracker(spec: TrackerSpec, device: str, seed: int = 0) -> LoadedTracker:
    watch = InputWatch()
    with watch:
        info = spec.describe()
        params = resolve_values(info.parameters, spec.settings)
        factory = resolve(info.factory)
    maker = getattr(factory, "func", factory)  # through a functools.partial
    source = _source(spec, maker)
    values = [item for value in params.values() for item in (value if isinstance(value, list | tuple) else [value])]
    for weights in source.weights:
        watch.note(str(weights))
    for path in (value for value in values if value and isinstance(value, str | Path)):
        watch.note_named(os.path.expanduser(path))  # noqa: PTH111 (Path's raises on an unknown user)
    takes_device = "device" in inspect.signature(factory).parameters
    seed_everything(seed, "", "")  # so that every worker draws the same initial weights
    with watch:
        tracker = got10k.adapted(factory(**params, **({"device": device} if takes_device else {})))
    first_region = getattr(tracker, "first_region", "area")
    if first_region not in get_args(FirstRegion):
        raise UsageError(f"first_region must be {' or '.join(get_args(FirstRegion))}, not {first_region!r}.")

    # Loading takes long enough for a file to be edited meanwhile.
    source.files |= {path: digest for path, digest in running_code().items() if path in source.files}
    fingerprint = dict(getattr(tracker, "fingerprint", dict)())
    package = maker.__module__.partition(".")[0]
    home = spec.file or (None if spec.code else getattr(sys.modules[package], "__file__", None))
    watch.home, watch.ignored = Path(home).resolve().parent if home else None, source.files
    watch.has_hashed_weights = "weights" in fingerprint
    identity = {
        "tracker": info.name,
        "params": json.loads(json.dumps(params, default=_without_address, skipkeys=True), parse_constant=str),
        "source": (spec.code or "") + source.digest,
        "first_region": first_region,
        "device": _device_kind(device if takes_device else "auto"),
        # Under the harness's own keys they would hide a change, or be lost.
        **{key if key in _STANDARD_KEYS else f"fingerprint {key}": value for key, value in fingerprint.items()},
    }
    return LoadedTracker(tracker, json.loads(json.dumps(identity, default=str)), watch, source, package, takes_device)


def _without_address(value: object) -> str:
    """A default may be a function or an object, which lies elsewhere in each process. The source's hash covers it."""
    return re.sub(r" at 0x\w+", "", str(value))


def _source(spec: TrackerSpec, maker: Any) -> Source:
    source = Source()
    if spec.file:
        source.add_file(spec.file)
    elif not spec.code:
        source.add_module(maker.__module__)
    for name in spec.modules:
        if (file := getattr(sys.modules.get(name), "__file__", None)) and is_local(file):
            source.add_file(Path(file))
    return source


def _device_kind(device: str) -> str:
    """For a tracker that does not say: it is taken to use a GPU if it was told to, or if its torch has one."""
    if device != "auto":
        return device.partition(":")[0]
    return "cuda" if "torch" in sys.modules and sys.modules["torch"].cuda.is_available() else "cpu"


def _version(package: str) -> str | None:
    entry_points = (
        point for point in metadata.entry_points(group="harness") if point.module.partition(".")[0] == package
    )
    return next((point.dist.version for point in entry_points if point.dist), None)
