"""A hash of all that decides an outside tracker's boxes: its settings and its files."""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness.digests import file_digest
from harness_trax import launch
from harness_trax.ini import Section

_TRACKER_FILE = re.compile(
    r".*\.(py|pyd|m|p|mex\w*|sh|lua|jar|so[.\d]*|dll|dylib|exe"
    r"|ya?ml|json|toml|cfg|conf|xml|prototxt|pth?|pth\.tar|ckpt|mat|npy|npz|pkl|h5|pb|onnx|safetensors|caffemodel|model)"
)
_OUTPUTS = {"__pycache__", "analysis", "cache", "datasets", "logs", "reports", "results", "sequences", "workspace"}
_COSMETIC = ("label", "tags", "timeout", "meta_", "arg_", "env_")
_LOCATE = "import importlib.util, sys; print(importlib.util.find_spec(sys.argv[1]).origin)"


def digest(section: Section) -> str:
    settings = {key: value for key, value in section.settings.items() if not key.startswith(_COSMETIC)}
    hashed = hashlib.sha256(repr([sorted(settings.items()), sorted(launch.own_variables(section).items())]).encode())
    for path in sorted({path.resolve() for path in _files(section)}):
        hashed.update(os.fsencode(path.name + file_digest(path)))
    return hashed.hexdigest()


def _files(section: Section) -> Iterator[Path]:
    program, *arguments = launch.command_line(section)
    # A file that is named in a setting may as well be one that the tracker writes.
    settings = [*section.with_prefix("arg_").values(), *launch.own_variables(section).values()]
    values = [*(word for word in arguments if not word.endswith(".log")), *filter(_TRACKER_FILE.fullmatch, settings)]
    texts = [shutil.which(program) or program, *(value.rpartition("=")[2] for value in values), *_module(section)]
    named = [Path(text) for text in texts if os.path.isabs(text) and os.path.isfile(text)]  # noqa: PTH113, PTH117
    yield from named
    scripts = [path.parent for path in named if path.suffix in (".py", ".m", ".sh")]
    for folder in [*section.folders("paths"), *section.folders("linkpaths"), *scripts]:
        yield from _tracker_files(folder)


def _module(section: Section) -> list[str]:
    """The file of a Python tracker, which may be installed in its interpreter and so in none of `paths`."""
    command = section.settings["command"]
    if launch.protocol_of(section) != "traxpython" or not launch.MODULE_NAME.fullmatch(command):
        return []
    locate = [*launch.interpreter(section), "-c", _LOCATE, command.partition(".")[0]]
    with tempfile.TemporaryDirectory() as scratch:
        found = subprocess.run(locate, env=launch.environment(section), cwd=scratch, capture_output=True, text=True)
    return found.stdout.splitlines()[-1:]


def _tracker_files(root: Path) -> Iterator[Path]:
    """Code, settings and weights, but not what runs write there or a whole Python environment."""
    for folder, subfolders, names in os.walk(root):
        is_environment = "pyvenv.cfg" in names or "conda-meta" in subfolders
        subfolders[:] = [name for name in subfolders if not (is_environment or name in _OUTPUTS or name[0] == ".")]
        paths = (Path(folder, name) for name in names if _TRACKER_FILE.fullmatch(name) and name != "settings.json")
        yield from filter(Path.is_file, paths)
