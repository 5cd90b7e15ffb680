"""`--grid`: one tracker for each combination of parameter values."""

import glob
import itertools
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.arguments import one_or_many
from harness.errors import UsageError
from harness.trackers.identity import Identity
from harness.trackers.parameters import format_value
from harness.trackers.spec import TrackerSpec

Grid = str | Iterable[str] | Mapping[str, Any]
"""Texts such as `rate=0.1,0.2`, or each parameter's values."""


@dataclass(frozen=True)
class Variant:
    spec: TrackerSpec
    label: str
    family: str
    """The label without the swept values."""
    swept: Mapping[str, str] = field(default_factory=dict)

    def provenance(self, identity: Identity) -> dict[str, Any]:
        """Numbers and switches as the tracker got them, and all else as it was written."""
        typed = {name: value for name, value in identity.params.items() if isinstance(value, int | float)}
        values = {name: typed.get(name, text) for name, text in self.swept.items()}
        return {"grid": {"family": self.family, "values": values}} if values else {}


def variants(spec: TrackerSpec, name: str | None, grid: Grid | None) -> list[Variant]:
    axes = {key: _expanded(key, texts, spec) for key, texts in _axes(grid or ()).items()}
    if fixed := [key for key in axes if key in spec.settings]:
        raise UsageError(f"{fixed[0]} is given both in {spec.text} and in --grid. Keep one.")
    found = []
    for texts in itertools.product(*axes.values()):
        swept = dict(zip(axes, texts, strict=True))
        own = spec.with_settings(swept).checked()
        label = own.text if name is None else ":".join(filter(None, [name, ",".join(map("=".join, swept.items()))]))
        found.append(Variant(own, label, name or spec.text, swept))
    return found


def _axes(grid: Grid) -> dict[str, list[str]]:
    if isinstance(grid, Mapping):
        return {
            key: list(map(format_value, values if _is_several(values) else [values])) for key, values in grid.items()
        }
    axes: dict[str, list[str]] = {}
    for text in one_or_many(grid):
        key, equals, values = text.partition("=")
        if not (equals and key.strip()):
            raise UsageError(f"--grid takes PARAMETER=A,B or PARAMETER=PATTERN, not {text!r}.")
        axes.setdefault(key.strip(), []).extend(filter(None, map(str.strip, values.split(","))))
    return axes


def _is_several(values: Any) -> bool:
    return isinstance(values, Iterable) and not isinstance(values, str)


def _expanded(key: str, texts: list[str], spec: TrackerSpec) -> list[str]:
    if not texts:
        raise UsageError(f"--grid gives no value for {key}.")
    return list(dict.fromkeys(value for text in texts for value in _matches(key, text, spec)))


def _matches(key: str, text: str, spec: TrackerSpec) -> list[str]:
    """A pattern's files, with epoch2 before epoch10. Like a checkout's other paths, it may start from `repo`."""
    if not re.search(r"[*?[]", text) or os.path.lexists(text):
        return [text]
    from natsort import natsorted  # no other run waits for it

    for folder in (".", spec.settings.get("repo", ".")):
        pattern, root = os.path.expanduser(text), Path(folder).expanduser()  # noqa: PTH111
        if files := glob.glob(pattern, root_dir=root, recursive=True):  # noqa: PTH207 (Path's takes no absolute one)
            return natsorted(files)
    raise UsageError(f"--grid {key}={text} matches no file.")
