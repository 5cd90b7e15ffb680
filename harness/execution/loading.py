"""Builds a tracker from its SPEC, and says what decides its boxes."""

import functools
import importlib.util
import inspect
import json
import logging
import platform
import re
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any, get_args

import psutil

from harness.descriptions import resolve
from harness.errors import UsageError
from harness.execution import got10k, machine
from harness.execution.evidence.reads import ARRAYS_HINT, MEMORY_HINT, is_path
from harness.execution.evidence.source import Source, is_local
from harness.execution.evidence.watch import Watch
from harness.execution.executor import Order, Profile, one_line
from harness.execution.fresh import forks
from harness.execution.fresh.imports import running_code
from harness.execution.fresh.memory import Memory
from harness.execution.seeding import seed_everything
from harness.execution.spec import TrackerSpec
from harness.parameters import resolve_values
from harness.results.identity import Identity
from harness.tracker import BatchTracker, FirstRegion, Tracker
from harness.version import VERSION

log = logging.getLogger(__name__)

_LIBRARIES = ("numpy", "cv2", "shapely", "scipy", "PIL", "torch", "torchvision", "onnxruntime", "jax", "tensorflow")


@dataclass
class LoadedTracker:
    tracker: Any
    identity: Identity
    watch: Watch
    build: Callable[[], Any] | None
    """Makes another. None for an instance, which is the caller's to make and to close."""
    package: str
    takes_device: bool
    keeps_own_state: bool
    """A batch tracker has each target in a state object, and an outside process cannot be copied."""

    @functools.cached_property
    def memory(self) -> Memory:
        return Memory(self.tracker, self.package)

    @property
    def can_close(self) -> bool:
        return self.build is not None and _has_close(self.tracker)

    def close(self) -> None:
        """The boxes are stored by now, so a tracker that fails to close fails no run."""
        try:
            if self.can_close:
                self.tracker.close()
        except (Exception, SystemExit) as error:
            log.warning("%s failed to close: %s", type(self.tracker).__name__, one_line(error))

    def profile(self, order: Order) -> Profile:
        """Set the batch size that was asked for, and describe the tracker as it will run."""
        tracker, can_batch = self.tracker, isinstance(self.tracker, BatchTracker)
        if order.batch and can_batch:
            tracker.batch_size = order.batch
        batch_size = max(int(tracker.batch_size), 1) if can_batch else 1
        torch = sys.modules.get("torch") if self.identity.device == "cuda" else None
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
        if self.watch.keeps_hints:
            self.watch.hint(MEMORY_HINT, self.memory.digest)
            self.watch.hint(ARRAYS_HINT, self.memory.arrays_digest)
        return Profile(
            replace(self.identity, batched=batch_size > 1),
            self.watch.take(),
            self.watch.surroundings(),
            {key: value for key, value in provenance.items() if value},
            bool(getattr(tracker, "deterministic", False)),
            batch_size,
            gpus if self.takes_device else 0,
            psutil.Process().memory_info().rss,
        )


def load_tracker(spec: TrackerSpec, device: str, seed: int = 0, preloaded: Collection[str] = ()) -> LoadedTracker:
    """`preloaded` are the modules that the harness imported for itself."""
    watch, children = Watch(preloaded), _children()
    if spec.file:
        watch.set_home(spec.file.parent)
    seed_everything(seed, "", "")  # so that every worker draws the same, while it imports and while it builds
    with watch:
        info = spec.describe()
        params = resolve_values(info.parameters, spec.settings)
        factory = spec.given.unpacked() if spec.given else resolve(info.factory)
    is_instance = bool(spec.given) and not inspect.isclass(factory)
    maker = type(factory) if is_instance else getattr(factory, "func", factory)  # through a functools.partial
    package = maker.__module__.partition(".")[0]
    if not spec.file and (file := getattr(sys.modules.get(package), "__file__", None)):
        watch.set_home(Path(file).resolve().parent)
    source = _source(spec, maker)
    watch.source, watch.libraries = set(map(str, source.files)), source.imported
    for weights in source.weights:
        watch.name(str(weights))
    path_params = [name for name, value in params.items() if _watch_paths(watch, name, value)]
    takes_device = not is_instance and "device" in inspect.signature(factory).parameters
    arguments = params | ({"device": _named_device(device)} if takes_device else {})

    def build() -> Any:
        seed_everything(seed, "", "")
        with watch:
            return got10k.adapted(factory(**arguments))

    tracker = got10k.adapted(factory) if is_instance else build()
    first_region = getattr(tracker, "first_region", "area")
    if first_region not in get_args(FirstRegion):
        raise UsageError(f"first_region must be {' or '.join(get_args(FirstRegion))}, not {first_region!r}.")

    # Loading takes long enough for a file to be edited meanwhile.
    source.files |= {path: digest for path, digest in running_code().items() if path in source.files}
    fingerprint = _plain(dict(getattr(tracker, "fingerprint", dict)()))
    watch.keeps_hints = "weights" not in fingerprint
    identity = Identity(
        info.name,
        _plain(params),
        path_params,
        source.digest,
        spec.given_digest,
        first_region,
        device=fingerprint.pop("device", None) or _device_kind(arguments["device"] if takes_device else None),
        precision=fingerprint.pop("precision", None),
        weights=fingerprint.pop("weights", None),
        fingerprint=fingerprint,
    )
    keeps_own_state = isinstance(tracker, BatchTracker) or (_has_close(tracker) and not _children() <= children)
    return LoadedTracker(
        tracker, identity, watch, None if is_instance else build, package, takes_device, keeps_own_state
    )


def _has_close(tracker: Any) -> bool:
    return isinstance(tracker, Tracker) and type(tracker).close is not Tracker.close


def _children() -> set[psutil.Process]:
    return set(psutil.Process().children()) if forks.has_children() else set()


def _watch_paths(watch: Watch, name: str, value: Any) -> bool:
    """Watch what a parameter may name, and return whether it is surely a path."""
    items = value if isinstance(value, list | tuple) else [value]
    for number, item in enumerate(items):
        if item and isinstance(item, str | Path) and (is_path(item) or is_path(Path(item))):
            watch.name(str(item), f"<parameter {name}{f' {number + 1}' * (len(items) > 1)}>")
    return bool(items) and all(map(is_path, items))


def _plain(values: dict[str, Any]) -> dict[str, Any]:
    return json.loads(json.dumps(values, default=_without_address, skipkeys=True), parse_constant=str)


def _without_address(value: object) -> str:
    """A default may be a function or an object, which lies elsewhere in each process. The source's hash covers it."""
    return re.sub(r" at 0x\w+", "", str(value))


def _source(spec: TrackerSpec, maker: Any) -> Source:
    source = Source()
    if spec.file:
        source.add_file(spec.file)
    elif not spec.given:
        source.add_module(maker.__module__)
    else:  # a script is edited all the time, and the code that it holds is in the hash of its memory
        for name in set(spec.given.modules) - {"__main__"}:
            source.imported.add(name.partition(".")[0])
            if (file := getattr(sys.modules.get(name), "__file__", None)) and is_local(file):
                source.add_file(Path(file))
    return source


def _named_device(device: str) -> str:
    """A name that PyTorch accepts. It is slow to import, so it is asked only where there may be a GPU."""
    if device != "auto":
        return device
    if machine.may_have_gpu() and "torch" not in sys.modules and importlib.util.find_spec("torch"):
        importlib.import_module("torch")
    return _device_kind(None)


def _device_kind(device: str | None) -> str:
    """A tracker with no `device` argument is taken to use a GPU if its torch has one."""
    if device:
        return device.partition(":")[0]
    return "cuda" if "torch" in sys.modules and sys.modules["torch"].cuda.is_available() else "cpu"


def _version(package: str) -> str | None:
    entry_points = (
        point for point in metadata.entry_points(group="harness") if point.module.partition(".")[0] == package
    )
    return next((point.dist.version for point in entry_points if point.dist), None)
