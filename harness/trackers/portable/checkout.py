"""A repository whose code runs as its own scripts would run it: from its folder, and on the device that was chosen."""

from __future__ import annotations

import difflib
import importlib
import operator
import os
import sys
from collections import OrderedDict
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import Any, Iterator, Mapping

from .checkpoints import WEIGHTS_SUFFIXES, old_checkpoints_allowed
from .faults import Fault, NoGpu, WrongCall, explanation
from .objects import reachable, replaced

# ruff: noqa: PTH110, PTH112, PTH206, PTH208 (Paths are slow, and would raise on a folder that is not ours to read)

INSTALL_NAMES = frozenset({"site-packages", "dist-packages"})
"""Of any environment, since a cluster's modules and linked installs put several on the path."""


class Checkout:
    def __init__(self, repo: str, device: str, cuda_as_cpu: bool) -> None:
        self.root, self.device, self.cuda_as_cpu = Path(repo).resolve(), device, cuda_as_cpu
        if not self.root.is_dir():
            raise WrongCall(f"repo={repo} is not a folder.")
        if is_library(str(self.root)):
            raise WrongCall(f"repo={repo} lies among installed libraries, where edits go unseen. Copy it elsewhere.")

    def file(self, parameter: str, text: str) -> str:
        """A path may start from the present folder or from the checkout's."""
        # A link stays one, so that it is noticed when `latest.pth` is pointed elsewhere.
        places = self.root / text, Path(text).absolute()
        found = list({path.resolve(): path for path in places if path.exists()}.values())
        if not found:
            raise WrongCall(f"{parameter}={text} does not exist, here or in {self.root}.")
        if len(found) > 1:
            raise WrongCall(f"{parameter}={text} may be {found[0]} or {found[1]}. Give it in full.")
        return str(found[0])

    def package_with(self, *layouts: str) -> Path | None:
        """Forks rename the package, so it is told by a file in it. It may lie a folder deep."""
        folders = [self.root]
        for _ in range(2):
            folders = [path for folder in folders for path in entries(folder) if os.path.isdir(path)]
            found = [folder for folder in folders if any(os.path.exists(folder / layout) for layout in layouts)]
            if len(found) > 1:
                raise WrongCall(f"Both {found[0]} and {found[1]} are such a package. Name a repo= that holds one.")
            if found:
                return found[0]
        return None

    def enter(self, package: Path) -> None:
        """Make a package or a module importable, and the folder that it lies in the working directory."""
        known = sys.modules.get(package.stem)
        if known and not hasattr(known.__loader__, "digest") and getattr(known, "__file__", None):
            raise WrongCall(f"This process has imported a {package.stem} before. Run the checkout in a worker.")
        self.root = package.parent
        sys.path.insert(0, str(self.root))

    def imported(self, name: str) -> Any:
        with self.loading():
            module = importlib.import_module(name)
        if module.__name__ not in self.modules() and getattr(module, "__file__", None):
            raise WrongCall(f"{name} comes from {module.__file__}, which hides the one in {self.root}.")
        self._choose_device()
        return module

    def _choose_device(self) -> None:
        """Only once the checkout has imported PyTorch, which is slow to import and which it may not use."""
        torch = sys.modules.get("torch")
        if torch is None or self.device == "cpu":
            return
        if torch.cuda.is_available():
            self.device = "cuda" if self.device == "auto" else self.device
            torch.cuda.set_device(torch.device(self.device).index or 0)
        elif self.device == "auto":
            self.device = "cpu"
        else:
            raise WrongCall(f"--device is {self.device}, but the PyTorch of {sys.executable} finds no GPU.")

    @property
    def has_gpu(self) -> bool:
        return self.device.startswith("cuda") and "torch" in sys.modules

    @contextmanager
    def running(self, cuda_as_cpu: bool = False) -> Iterator[None]:
        """Around each call of its code."""
        torch = sys.modules.get("torch") if self.device == "cpu" else None
        with ExitStack() as stack:
            stack.callback(os.chdir, Path.cwd())
            os.chdir(self.root)
            if torch:
                _hide_gpus(torch, stack, cuda_as_cpu or self.cuda_as_cpu)
            try:
                yield
            except Exception as error:
                reason = explanation(error, is_checkout=True)
                if reason:
                    raise Fault(reason) from error
                raise

    @contextmanager
    def loading(self, cuda_as_cpu: bool = False) -> Iterator[None]:
        """Around the calls that may read a checkpoint."""
        with old_checkpoints_allowed(), self.running(cuda_as_cpu):
            yield

    def reveal_inputs(self, tracker: Any) -> None:
        """Open what compiled code reads unseen, so that it counts among the files that decide the boxes."""
        named = [text for text in reachable(tracker) if type(text) is str and text.endswith(WEIGHTS_SUFFIXES)]
        compiled = [file for file in self.modules().values() if not file.endswith(".py")]
        for path in (self.root / text for text in {*named, *compiled}):
            if path.is_file():
                path.open("rb").close()

    def modules(self) -> dict[str, str]:
        """The file of each of its modules that has been imported. An environment may lie inside it."""
        prefix = f"{self.root}{os.sep}"
        files = {name: str(getattr(item, "__dict__", {}).get("__file__")) for name, item in list(sys.modules.items())}
        return {name: file for name, file in files.items() if file.startswith(prefix) and not is_library(file)}


def entries(folder: Path) -> list[Path]:
    """Unlike the tracker's own listings, this one is no evidence: a new checkpoint must not make results stale."""
    with suppress(OSError):
        return [folder / name for name in sorted(os.listdir(folder)) if not name.startswith((".", "__"))]
    return []


def is_evidence(lister: FrameType) -> bool:
    """Whether a folder that this code lists may decide boxes."""
    return "importlib" not in lister.f_code.co_filename and lister.f_code is not entries.__code__


def is_library(path: str) -> bool:
    return not INSTALL_NAMES.isdisjoint(path.split(os.sep)) or (path + os.sep).startswith(os.__file__[: -len("os.py")])


def _hide_gpus(torch: Any, stack: ExitStack, cuda_as_cpu: bool) -> None:
    """Else boxes from a GPU could be stored as a CPU's."""
    load = torch.load

    def refuse(*_: Any, **__: Any) -> None:
        raise NoGpu("The device is the CPU.")

    def load_on_cpu(f: Any, map_location: Any = None, *more: Any, **options: Any) -> Any:
        return load(f, "cpu", *more, **options)

    stack.enter_context(replaced(torch, load=load_on_cpu))
    stack.enter_context(replaced(torch.cuda, is_available=lambda: False, _lazy_init=refuse))
    stack.enter_context(replaced(torch.Tensor, cuda=(lambda tensor, *_, **__: tensor) if cuda_as_cpu else refuse))
    if cuda_as_cpu:
        idle = dict.fromkeys(("current_device", "set_device", "synchronize"), lambda *_: 0)
        stack.enter_context(replaced(torch.cuda, **idle))


def override(configuration: Any, settings: Mapping[str, Any]) -> None:
    """Set values by their dotted names. Each must be there already, since a mistyped one would change nothing."""
    for key, value in settings.items():
        owner, old, name = None, configuration, ""
        for name in key.split("."):
            owner, known = old, old if isinstance(old, dict) else getattr(old, "__dict__", {})
            if name not in known:
                near = difflib.get_close_matches(name, list(map(str, known)), 1)
                raise WrongCall(f"The configuration has no {key}." + (f" Did you mean {near[0]}?" if near else ""))
            old = known[name]
        if old is not None and _kind(old) is not _kind(value):
            raise WrongCall(f"{key} is {old!r:.40}, and cannot be set to {value!r}.")
        assign: Any = operator.setitem if type(owner) in (dict, OrderedDict) else setattr
        assign(owner, name, float(value) if isinstance(old, float) else value)


def _kind(value: Any) -> type:
    return float if type(value) is int else type(value)
