"""Trackers that were written for pytracking, or for its descendants in the shape of Stark and OSTrack."""

from __future__ import annotations

import dis
import re
import sys
from collections import OrderedDict
from pathlib import Path
from types import ModuleType
from typing import Any, Sequence

import numpy as np

from .checkout import Checkout, entries, override
from .checkpoints import Record
from .faults import WrongCall
from .objects import holders
from .toolkit import Toolkit, box_of_area, enclosing_box

_DATASET_NAMES = {
    r"otb\d+": "otb", "uav123": "uav", "nfs30": "nfs", "tcolor128": "tc128", "lasot-ext": "lasot_extension_subset",
    r"got10k-(\w+)": r"got10k_\1", r"vot20(\d\d)(-sts)?": r"vot\1", r"votlt20(\d\d)": r"vot\1lt",
}  # fmt: skip
"""Stark's names for benchmarks, by which its configurations choose how often to update the template."""


def build(checkout: Checkout, name: str, config: str, checkpoint: str | None, **settings: Any) -> Pytracking:
    package = checkout.package_with(f"parameter/{name}", f"test/parameter/{name}.py")
    package = package or checkout.package_with("parameter", "test/parameter")
    if package is None:
        raise WrongCall(f"{checkout.root} is no pytracking checkout: no package in it has a folder `parameter`.")
    checkpoint = checkpoint and checkout.file("checkpoint", checkpoint)
    checkout.enter(package)
    is_stark = not (package / "parameter").is_dir()
    home, prefix = (package / "test", f"{package.name}.test") if is_stark else (package, package.name)
    _require("name", name, home / "parameter")
    if not is_stark:
        _require("config", config, home / "parameter" / name)
    _provide_local_paths(checkout, home, prefix)
    kind = checkout.imported(f"{prefix}.tracker.{name}").get_tracker_class()
    parameters = checkout.imported(f"{prefix}.parameter.{name}" + f".{config}" * (not is_stark)).parameters
    with checkout.loading():
        params = parameters(config) if is_stark else parameters()
        _prepare(params, checkout, checkpoint)
        override(params, settings)
        inner = kind(params, "") if is_stark and _dataset_argument(kind) else kind(params)
        inner.visdom = None
        if hasattr(inner, "initialize_features"):  # else each run would load the network again
            inner.initialize_features()
        return (Stark if is_stark else Pytracking)(inner, checkout)


def _require(parameter: str, value: str, folder: Path) -> None:
    known = [path.stem for path in entries(folder)]
    if value not in known:
        raise WrongCall(f"{folder} has no {value}. Choose {parameter}= from {', '.join(known)}.")


def _provide_local_paths(checkout: Checkout, home: Path, prefix: str) -> None:
    """Without a `local.py` that works, the toolkit would write one into the checkout and stop."""
    if not (home / "evaluation" / "environment.py").is_file():
        return
    defaults = checkout.imported(f"{prefix}.evaluation.environment").EnvSettings
    name, has_own = f"{prefix}.evaluation.local", (home / "evaluation" / "local.py").is_file()
    local: Any = checkout.imported(name) if has_own else sys.modules.setdefault(name, ModuleType(name))
    with checkout.loading():
        paths = local.local_env_settings() if has_own else defaults()
        # Forks ship their author's paths. `prj_dir` is where the configuration is read, so it is this checkout.
        paths.prj_dir = str(checkout.root)
        for key, folder in (("save_dir", checkout.root / "output"), ("network_path", home / "networks")):
            own = getattr(paths, key, "")
            if isinstance(own, str) and not (own and Path(own).is_dir()):
                setattr(paths, key, str(folder))
    local.local_env_settings = lambda: paths
    if (checkout.root / "ltr/admin").is_dir() and not (checkout.root / "ltr/admin/local.py").is_file():
        trainer = sys.modules["ltr.admin.local"] = ModuleType("ltr.admin.local")
        vars(trainer)["EnvironmentSettings"] = Record  # checkpoints hold one


def _prepare(params: Any, checkout: Checkout, checkpoint: str | None) -> None:
    params.debug, params.visualization = 0, False
    if not checkout.has_gpu:
        for owner in holders(params, "use_gpu"):
            owner.use_gpu = False
        if "device" in vars(params):
            params.device = "cpu"
    if checkpoint and "checkpoint" in vars(params):
        params.checkpoint = checkpoint
    elif checkpoint:
        networks = holders(params, "net_path")
        if len(networks) != 1:
            raise WrongCall(f"checkpoint= replaces a tracker's one network, and these parameters name {len(networks)}.")
        networks[0].net_path = checkpoint
        if vars(networks[0]).get("net") is not None:  # the parameter file has loaded its own
            networks[0].initialize()


def _dataset_argument(kind: Any) -> str | None:
    code = kind.__init__.__code__
    return code.co_varnames[2] if code.co_argcount > 2 else None


class Pytracking(Toolkit):
    """Gives RGB arrays, and with each the tracker's last answer."""

    deterministic = False  # its trackers draw augmentations and proposals

    def __init__(self, inner: Any, checkout: Checkout | None = None) -> None:
        super().__init__(inner, checkout)
        self.takes_masks = bool(getattr(inner, "predicts_segmentation_mask", bool)())

    def first_box(self, numbers: Sequence[float]) -> Sequence[float]:
        """Its datasets give the enclosing box, and its VOT loop the one that the parameters ask for."""
        if len(numbers) == 4:
            return numbers
        conversion = getattr(self.inner.params, "vot_anno_conversion_type", None) if self.occasion.restarts else None
        return box_of_area(numbers) if conversion == "preserve_area" else enclosing_box(numbers)

    def init(self, image: np.ndarray, box: np.ndarray, mask: np.ndarray | None) -> None:
        info: dict[str, Any] = {"init_bbox": list(box)}
        if mask is not None:
            info["init_mask"] = mask.astype(np.uint8)
        self._previous = self.inner.initialize(image, info) or {}

    def update(self, image: np.ndarray) -> tuple[Any, Any]:
        found = self._previous = self.inner.track(image, {"previous_output": OrderedDict(self._previous)})
        has_mask = self.occasion.keeps_masks and found.get("segmentation") is not None
        confidence = next((found[key] for key in ("object_presence_score", "conf_score") if key in found), None)
        return found["segmentation"] > 0.5 if has_mask else found["target_bbox"], confidence


class Stark(Pytracking):
    deterministic = True

    def begin(self, *occasion: Any) -> None:
        """A tracker that looks at the benchmark's name is built again with it, as in its own loop."""
        super().begin(*occasion)
        kind = type(self.inner)
        argument = _dataset_argument(kind)
        if argument and any(argument in str(step.argval) for step in dis.get_instructions(kind.__init__)):
            name = self.occasion.dataset
            for ours, theirs in _DATASET_NAMES.items():
                name = re.sub(f"^{ours}$", theirs, name)
            params, self.inner = self.inner.params, None  # two networks would count in its peak memory
            self.inner = kind(params, name)
