"""`harness.new_plugin`."""

import importlib.util
import re
import tempfile
from importlib import metadata
from pathlib import Path

import jinja2

from harness import registry
from harness.errors import UsageError

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*")
_LONGEST_NAME = 60
_TEMPLATES = {
    "pyproject.toml": "pyproject.toml.j2",
    "README.md": "README.md.j2",
    ".gitignore": "gitignore.j2",
    "{module}/__init__.py": "init.py.j2",
    "{module}/plugin.py": "plugin.py.j2",
    "{module}/tracker.py": "tracker.py.j2",
    "tests/test_{module}.py": "test.py.j2",
}


def new_plugin(name: str, parent: str | Path = ".") -> Path:
    """Write the package `parent/name`, with a working tracker called `name` and its tests, and return its folder."""
    if not _NAME.fullmatch(name) or len(name) > _LONGEST_NAME:
        raise UsageError(
            f"{name!r} cannot name a package. Start with a letter, and use up to {_LONGEST_NAME} "
            "ASCII letters and digits, with single - or _ between them."
        )
    folder, words = Path(parent).expanduser() / name, re.split("[-_]", name)
    module = "_".join(["harness", *words]).lower()
    if folder.exists() or folder.is_symlink():
        raise UsageError(f"{folder} exists already. Choose another name, or move it away.")
    if _is_taken(name, module):
        raise UsageError(f"An installed tracker or plugin is called {name} already. Choose another name.")
    fields = {
        "name": name,
        "module": module,
        "distribution": f"tracking-{module.replace('_', '-')}",
        "class_name": "".join(word[0].upper() + word[1:] for word in words).removesuffix("Tracker") + "Tracker",
    }
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), undefined=jinja2.StrictUndefined, keep_trailing_newline=True
    )
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as scratch:
        staged = Path(scratch) / name
        for target, template in _TEMPLATES.items():
            path = staged / target.format(**fields)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(templates.get_template(template).render(fields), encoding="utf-8")
        staged.rename(folder)
    return folder


def _is_taken(name: str, module: str) -> bool:
    """Installing the new package would replace an installed one, or clash with it."""
    return (
        any(tracker.name == name for tracker in registry.described("tracker"))
        or name in metadata.entry_points(group="harness").names
        or importlib.util.find_spec(module) is not None
    )
