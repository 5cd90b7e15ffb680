"""A tracker SPEC: `name` or `path/to/file.py:Class`, then an optional `:key=value,key=value`."""

import importlib.util
import inspect
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness import registry
from harness.descriptions import TrackerInfo
from harness.errors import UsageError, unknown
from harness.execution.fresh_imports import FreshLoader
from harness.parameters import resolve_values

_FILE_SPEC = re.compile(r"(?i)(?P<file>[^:]+\.py|[A-Za-z]:[\\/][^:]*\.py)(?::(?P<name>\w+))?(?::(?P<settings>.*))?")


@dataclass(frozen=True)
class TrackerSpec:
    text: str
    name: str
    file: Path | None
    settings: dict[str, str]
    info: TrackerInfo | None = None
    """The description, once it has been looked up."""
    code: str | None = None
    """The hash of a class that has no file."""
    modules: tuple[str, ...] = ()
    """The modules that such a class uses."""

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
    def of(cls, tracker: "str | type | TrackerSpec") -> "TrackerSpec":
        """From a SPEC's text, or from a tracker class of the caller's."""
        if isinstance(tracker, TrackerSpec):
            return tracker
        if isinstance(tracker, str):
            return cls.parse(tracker)
        if not (inspect.isclass(tracker) and hasattr(tracker, "update")):
            raise UsageError(f"A tracker is a SPEC or a tracker class, not an instance of {type(tracker).__name__}.")
        from harness.execution.code_digest import code_digest, is_importable

        spec = cls(tracker.__name__, tracker.__name__, None, {}, TrackerInfo.of(tracker, tracker.__name__))
        if is_importable(tracker):
            return spec
        code, modules = code_digest(tracker)
        return replace(spec, code=code, modules=tuple(sorted(modules)))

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


def _class_in_file(file: Path, name: str) -> Callable[..., Any]:
    from harness.execution import got10k

    _require_file(file)
    sys.path.insert(0, str(file.parent))
    got10k.provide_base_class()
    module_name = "harness_tracker_" + re.sub(r"\W", "_", file.stem)
    module_spec = importlib.util.spec_from_file_location(module_name, file, loader=FreshLoader(module_name, str(file)))
    assert module_spec and module_spec.loader
    module = sys.modules[module_name] = importlib.util.module_from_spec(module_spec)
    module_spec.loader.exec_module(module)
    classes = {key: value for key, value in inspect.getmembers(module, inspect.isclass) if hasattr(value, "update")}
    if name not in classes:
        raise unknown(f"tracker class in {file.name}", name, classes)
    return classes[name]
