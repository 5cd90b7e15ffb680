"""The versions of installed libraries.

`importlib.metadata.packages_distributions` would say the same, but takes half a second beside PyTorch.
"""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_RECORDS = re.compile(r"(?P<name>[^-]+)-(?P<version>\d[^-+]*).*\.(dist|egg)-info")
"""A build's own suffix, as in 2.11.0+cpu, differs between machines that run one tracker."""


class Packages:
    def __init__(self, search_path: Iterable[str]) -> None:
        self.versions: dict[str, str] = {}
        self._records: dict[str, Path] = {}
        for folder in search_path:
            with suppress(OSError):
                names = set(os.listdir(folder or os.curdir))  # noqa: PTH208
                for match in filter(None, map(_RECORDS.fullmatch, sorted(names))):
                    name = match["name"].lower()
                    self.versions.setdefault(name, match["version"])
                    if name not in names:  # else its one module has its own name
                        self._records.setdefault(name, Path(folder, match[0]))
        self._modules: dict[str, set[str]] = {}

    def providing(self, modules: Iterable[str]) -> dict[str, str]:
        """The version of each distribution that holds one of these top-level modules."""
        wanted = {module.lower() for module in set(modules) - sys.stdlib_module_names - {"harness"}}
        found = wanted & self.versions.keys()
        if unplaced := wanted - found:
            found |= {name for name in self._records if unplaced & self._modules_of(name)}
        return {name: self.versions[name] for name in sorted(found)}

    def _modules_of(self, name: str) -> set[str]:
        if name not in self._modules:
            lists = [self._records[name] / file for file in ("top_level.txt", "RECORD")]
            text = next((path.read_text(errors="replace") for path in lists if path.is_file()), "")
            self._modules[name] = set(re.findall(r"(?m)^\w+", text.lower()))
        return self._modules[name]
