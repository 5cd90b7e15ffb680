"""A tracker SPEC: `name`, `path/to/file.py:Class` or `package.module:Class`, then an optional `:key=value,...`."""

import inspect
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness import registry
from harness.errors import UsageError
from harness.trackers.adapters.wrapping import adapted, registered_wrappers
from harness.trackers.description import TrackerInfo
from harness.trackers.interface import Tracker, has_interface
from harness.trackers.parameters import parameters_of, resolve_values

if TYPE_CHECKING:
    from harness.trackers.given import Given

_FILE_SPEC = re.compile(r"(?i)(?P<file>[^:]+\.py|[A-Za-z]:[\\/][^:]*\.py)(?::(?P<name>\w+))?(?::(?P<settings>.*))?")
_MODULE_SPEC = re.compile(r"(?P<module>\w+(?:\.\w+)*):(?P<name>\w+)(?::(?P<settings>.*))?")


@dataclass(frozen=True)
class TrackerSpec:
    text: str
    name: str
    """A registered name, the class in `file`, or `package.module:Class`."""
    file: Path | None
    settings: dict[str, str]
    info: TrackerInfo | None = None
    """The description, once it has been looked up."""
    given: "Given | None" = None
    wrappers: tuple[Any, ...] | None = None
    """The adapters', once they have been looked up, which spares each worker loading the plugins."""

    @classmethod
    def parse(cls, text: str) -> "TrackerSpec":
        text = text.strip()
        if match := _FILE_SPEC.fullmatch(text):
            file = Path(match["file"]).expanduser().resolve()
            if not match["name"]:
                raise UsageError(f"Name the tracker's class too: {match['file']}:ClassName.")
            return cls(text, match["name"], file, _parse_settings(match["settings"] or ""))
        if (match := _MODULE_SPEC.fullmatch(text)) and _names_a_class(match["module"], match["name"]):
            return cls(text, f"{match['module']}:{match['name']}", None, _parse_settings(match["settings"] or ""))
        name, _, settings = text.partition(":")
        return cls(text, name, None, _parse_settings(settings))

    @classmethod
    def of(cls, tracker: Any) -> "TrackerSpec":
        """From a SPEC's text, or from a class or an instance of the caller's."""
        if isinstance(tracker, TrackerSpec):
            return tracker
        if isinstance(tracker, str):
            return cls.parse(tracker)
        check_is_tracker(tracker)
        from harness.trackers.given import Given

        kind = tracker if inspect.isclass(tracker) else type(tracker)
        info = TrackerInfo(kind.__name__, "", parameters=parameters_of(kind) if kind is tracker else ())
        return cls(info.name, info.name, None, {}, info, Given.of(tracker))

    @property
    def module(self) -> str:
        return self.name.rpartition(":")[0]

    @property
    def given_digest(self) -> str | None:
        return self.given.digest if self.given else None

    def checked(self) -> "TrackerSpec":
        """Raise whatever can be known to be wrong without running the tracker's code."""
        if self.file:
            _require_file(self.file)
        info = None if self.file or self.module else self.describe()
        if info:
            resolve_values(info.parameters, self.settings)
        return replace(self, info=info, wrappers=registered_wrappers())

    def with_settings(self, settings: Mapping[str, str]) -> "TrackerSpec":
        if not settings:
            return self
        added = ",".join(f"{name}={text}" for name, text in settings.items())
        text = self.text.rstrip(":, ") + ("," if self.settings else ":") + added
        return replace(self, text=text, settings={**self.settings, **settings})

    def describe(self) -> TrackerInfo:
        """This runs a tracker's file, and imports no more of a plugin than its description."""
        if not (self.file or self.module):
            return self.info or registry.find(_registered_kind(self.name) or "tracker", self.name)
        from harness.trackers.lookup import class_in_file, class_in_module

        name = self.name.rpartition(":")[2]
        if self.file:
            _require_file(self.file)
        return TrackerInfo.of(class_in_file(self.file, name) if self.file else class_in_module(self.module, name), name)


TrackerLike = str | type | Tracker | TrackerSpec


def check_is_tracker(tracker: Any) -> None:
    if not (hasattr(tracker, "update") if inspect.isclass(tracker) else has_interface(adapted(tracker))):
        raise UsageError(f"A tracker is a SPEC, or a class or an instance with init and update, not {tracker!r}.")


def _names_a_class(module: str, name: str) -> bool:
    """And not, as `ncc:rate` does, a parameter that lacks its value."""
    return ("." in module or not name.islower()) and not _registered_kind(module)


def _registered_kind(name: str) -> registry.Kind | None:
    kinds: list[registry.Kind] = ["tracker", "adapter"]
    return next((kind for kind in kinds if any(item.name == name for item in registry.described(kind))), None)


def _parse_settings(text: str) -> dict[str, str]:
    settings: dict[str, str] = {}
    # A comma ends a value only before the next key, so a path may hold one.
    for setting in filter(None, re.split(r",(?=\s*\w+(?:\.\w+)*\s*=)", text.rstrip(", "))):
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
