"""A tracker SPEC: `name` or `path/to/file.py:Class`, then an optional `:key=value,key=value`."""

import importlib.util
import inspect
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import registry
from harness.descriptions import TrackerInfo
from harness.errors import UsageError, unknown

_FILE_SPEC = re.compile(r"(?P<file>[^:]+\.py|[A-Za-z]:[\\/][^:]*\.py)(?::(?P<name>\w+))?(?::(?P<settings>.*))?")


@dataclass(frozen=True)
class TrackerSpec:
    text: str
    name: str
    file: Path | None
    settings: dict[str, str]

    @classmethod
    def parse(cls, text: str) -> "TrackerSpec":
        if match := _FILE_SPEC.fullmatch(text):
            file = Path(match["file"]).expanduser().resolve()
            if not match["name"]:
                raise UsageError(f"Name the tracker's class too: {match['file']}:ClassName.")
            return cls(text, match["name"], file, _parse_settings(match["settings"] or ""))
        name, _, settings = text.partition(":")
        return cls(text, name, None, _parse_settings(settings))

    def describe(self) -> TrackerInfo:
        """This runs a tracker's file, and imports no more of a plugin than its description."""
        if self.file is None:
            return registry.find("tracker", self.name)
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


def _class_in_file(file: Path, name: str) -> Callable[..., Any]:
    if not file.is_file():
        raise UsageError(f"{file} does not exist.")
    sys.path.insert(0, str(file.parent))
    module_spec = importlib.util.spec_from_file_location(f"harness_tracker_{file.stem}", file)
    assert module_spec and module_spec.loader
    module = sys.modules[module_spec.name] = importlib.util.module_from_spec(module_spec)
    module_spec.loader.exec_module(module)
    classes = {key: value for key, value in inspect.getmembers(module, inspect.isclass) if hasattr(value, "update")}
    if name not in classes:
        raise unknown(f"tracker class in {file.name}", name, classes)
    return classes[name]
