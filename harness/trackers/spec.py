"""A tracker SPEC: `name` or `path/to/file.py:Class`, then an optional `:key=value,key=value`."""

import importlib.util
import inspect
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.machinery import PathFinder
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness import registry
from harness.errors import UsageError, unknown
from harness.trackers.description import TrackerInfo
from harness.trackers.interface import Tracker
from harness.trackers.parameters import parameters_of, resolve_values
from harness.trackers.state.imports import FreshLoader

if TYPE_CHECKING:
    from harness.trackers.given import Given

_FILE_SPEC = re.compile(r"(?i)(?P<file>[^:]+\.py|[A-Za-z]:[\\/][^:]*\.py)(?::(?P<name>\w+))?(?::(?P<settings>.*))?")


@dataclass(frozen=True)
class TrackerSpec:
    text: str
    name: str
    file: Path | None
    settings: dict[str, str]
    info: TrackerInfo | None = None
    """The description, once it has been looked up."""
    given: "Given | None" = None

    @classmethod
    def parse(cls, text: str) -> "TrackerSpec":
        text = text.strip()
        if match := _FILE_SPEC.fullmatch(text):
            file = Path(match["file"]).expanduser().resolve()
            if not match["name"]:
                raise UsageError(f"Name the tracker's class too: {match['file']}:ClassName.")
            return cls(text, match["name"], file, _parse_settings(match["settings"] or ""))
        name, _, settings = text.partition(":")
        return cls(text, name, None, _parse_settings(settings))

    @classmethod
    def of(cls, tracker: Any) -> "TrackerSpec":
        """From a SPEC's text, or from a class or an instance of the caller's."""
        if isinstance(tracker, TrackerSpec):
            return tracker
        if isinstance(tracker, str):
            return cls.parse(tracker)
        if not (hasattr(tracker, "update") and (inspect.isclass(tracker) or hasattr(tracker, "init"))):
            raise UsageError(f"A tracker is a SPEC, or a class or an instance with init and update, not {tracker!r}.")
        from harness.trackers.given import Given

        kind = tracker if inspect.isclass(tracker) else type(tracker)
        info = TrackerInfo(kind.__name__, "", parameters=parameters_of(kind) if kind is tracker else ())
        return cls(info.name, info.name, None, {}, info, Given.of(tracker))

    @property
    def given_digest(self) -> str | None:
        return self.given.digest if self.given else None

    def checked(self) -> "TrackerSpec":
        """Raise whatever can be known to be wrong without running the tracker's code."""
        if self.file:
            _require_file(self.file)
            return self
        info = self.describe()
        resolve_values(info.parameters, self.settings)
        return replace(self, info=info)

    def describe(self) -> TrackerInfo:
        """This runs a tracker's file, and imports no more of a plugin than its description."""
        if self.file is None:
            return self.info or registry.find("tracker", self.name)
        return TrackerInfo.of(_class_in_file(self.file, self.name), self.name)


TrackerLike = str | type | Tracker | TrackerSpec


def _parse_settings(text: str) -> dict[str, str]:
    settings: dict[str, str] = {}
    # A comma ends a value only before the next key, so a path may hold one.
    for setting in filter(None, re.split(r",(?=\s*\w+\s*=)", text.rstrip(", "))):
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise UsageError(f"Write the parameter {setting!r} as key=value.")
        if key in settings:
            raise UsageError(f"The parameter {key} is given twice.")
        settings[key] = value
    return settings


def _require_file(file: Path) -> None:
    if not file.is_file():
        raise UsageError(f"{file} does not exist.")


def _module_name(file: Path) -> str:
    """Its own if that is free, so that the processes which it spawns can import it."""
    found = PathFinder.find_spec(file.stem, [str(file.parent)])
    is_free = file.stem not in sys.stdlib_module_names and file.stem not in sys.modules
    if is_free and found and found.origin == str(file) and "." not in file.stem:
        return file.stem
    return "harness_tracker_" + re.sub(r"\W", "_", file.stem)


def _class_in_file(file: Path, name: str) -> Callable[..., Any]:
    from harness.trackers.adapters import got10k

    _require_file(file)
    sys.path.insert(0, str(file.parent))
    got10k.provide_base_class()
    module_name = _module_name(file)
    module_spec = importlib.util.spec_from_file_location(module_name, file, loader=FreshLoader(module_name, str(file)))
    assert module_spec and module_spec.loader
    module = sys.modules[module_name] = importlib.util.module_from_spec(module_spec)
    module_spec.loader.exec_module(module)
    classes = {key: value for key, value in inspect.getmembers(module, inspect.isclass) if hasattr(value, "update")}
    if name not in classes:
        raise unknown(f"tracker class in {file.name}", name, classes)
    return classes[name]
