"""Builds a tracker from its SPEC, and says what decides its boxes."""

import functools
import importlib.util
import inspect
import json
import logging
import multiprocessing
import os
import re
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

import psutil

from harness import machine
from harness.descriptions import resolve
from harness.digests import file_digest
from harness.errors import UsageError, one_line
from harness.media.channels import CHANNELS
from harness.trackers import adapters, portable
from harness.trackers.adapters.wrapping import adapted
from harness.trackers.description import Adapter
from harness.trackers.identity import Identity
from harness.trackers.inputs.reads import is_path
from harness.trackers.inputs.source import SourceFiles, is_local
from harness.trackers.inputs.watch import Watch
from harness.trackers.interface import BatchTracker, FirstRegion, Tracker, has_interface
from harness.trackers.parameters import resolve_values
from harness.trackers.portable.checkpoints import old_checkpoints_allowed
from harness.trackers.seeding import seed_everything
from harness.trackers.spec import TrackerSpec
from harness.trackers.state import forks
from harness.trackers.state.imports import running_code
from harness.trackers.state.memory import Memory

log = logging.getLogger(__name__)


@dataclass
class BuiltTracker:
    """What a driver needs."""

    tracker: Any
    watch: Watch
    build: Callable[[], Any] | None
    """Makes another. None for an instance, which is the caller's to make and to close."""
    package: str
    keeps_own_state: bool
    """A batch tracker has each target in a state object, and an outside process cannot be copied."""
    has_own_process: bool = field(default=False, kw_only=True)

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


@dataclass
class LoadedTracker(BuiltTracker):
    identity: Identity
    takes_device: bool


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
    package = "" if maker.__module__.startswith(adapters.__name__) else maker.__module__.partition(".")[0]
    repo = ["repo"] if isinstance(info, Adapter) and params.get("repo") else []
    if repo:
        watch.set_home(Path(params["repo"]).resolve())
    elif not spec.file and (file := getattr(sys.modules.get(package), "__file__", None)):
        watch.set_home(Path(file).resolve().parent)
    source = _source(spec, maker)
    watch.source, watch.libraries = set(map(str, source.files)), source.imported
    for weights in source.weights:
        watch.expect(str(weights))
    path_params = [name for name, value in params.items() if name in repo or _watch_paths(watch, name, value)]
    takes_device = not is_instance and "device" in inspect.signature(factory).parameters
    if takes_device and not isinstance(info, Adapter):  # whose PyTorch may be another environment's
        device = _named_device(device)
    arguments = params | ({"device": device} if takes_device else {})

    folder = Path.cwd()

    def build() -> Any:
        os.chdir(folder)  # an earlier instance may have left it
        seed_everything(seed, "", "")
        with watch, old_checkpoints_allowed():
            return adapted(factory(**arguments), spec.wrappers)

    tracker = adapted(factory, spec.wrappers) if is_instance else build()
    check_declarations(tracker)
    watch.may_write_later = _has_close(tracker)
    first_region = getattr(tracker, "first_region", "area")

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
        device=fingerprint.pop("device", None) or _device_kind(device if takes_device and device != "auto" else None),
        precision=fingerprint.pop("precision", None),
        weights=fingerprint.pop("weights", None),
        fingerprint=fingerprint,
    )
    keeps_own_state = isinstance(tracker, BatchTracker) or (_has_close(tracker) and not _children() <= children)
    rebuild = None if is_instance else build
    return LoadedTracker(tracker, watch, rebuild, package, keeps_own_state, identity, takes_device)


def check_declarations(tracker: Any) -> None:
    if not has_interface(tracker):
        raise UsageError(f"{type(tracker).__name__} has no init and update, and no adapter knows it.")
    if (first_region := getattr(tracker, "first_region", "area")) not in get_args(FirstRegion):
        raise UsageError(f"first_region must be {' or '.join(get_args(FirstRegion))}, not {first_region!r}.")
    needs, known = getattr(tracker, "needs", ()), ("text", *CHANNELS)
    if isinstance(needs, str) or not set(needs) <= set(known):
        raise UsageError(f"needs must be a set with any of {', '.join(known)}, not {needs!r}.")


def _has_close(tracker: Any) -> bool:
    return isinstance(tracker, Tracker) and type(tracker).close is not Tracker.close


def _children() -> set[psutil.Process]:
    """A pool's workers are part of the tracker, and no outside program."""
    pool = {child.pid for child in multiprocessing.active_children()}
    children = psutil.Process().children() if forks.has_children() else []
    return {child for child in children if child.pid not in pool and "multiprocessing" not in _command(child)}


def _command(process: psutil.Process) -> str:
    with suppress(psutil.Error):
        return " ".join(process.cmdline())
    return ""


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


def _source(spec: TrackerSpec, maker: Any) -> SourceFiles:
    source = SourceFiles()
    if spec.file:
        source.add_file(spec.file)
    elif maker.__module__.startswith(adapters.__name__):  # a checkout's code is among the files that it reads
        folders = map(Path, [*adapters.__path__, *portable.__path__])
        source.files = {path: file_digest(path) for folder in folders for path in folder.glob("*.py")}
    elif not spec.given:
        source.add_module(maker.__module__)
    else:  # a script is edited all the time, and the code that it holds is in the hash of its memory
        source.weights |= set(map(Path, spec.given.named_weights))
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
