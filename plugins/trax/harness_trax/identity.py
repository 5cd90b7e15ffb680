"""What a section of trackers.ini adds to the harness's own evidence that a tracker is the same.

The harness cannot see what another process reads, so the section's keys must say where the tracker's files are.
"""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness.digests import file_digest, text_digest
from harness.trackers.inputs.watch import DATA_SUFFIXES, PROGRAM_SUFFIXES
from harness_trax import launch
from harness_trax.ini import Section

_READ_UNSEEN = re.compile(r".*\.(pyd|p|mex\w*|lua|so[.\d]+|dll|dylib|exe|ya?ml|json|toml|cfg|conf|xml|model)")
"""Code and settings that the harness needs no suffix for in its own trackers, since it sees them being opened."""
_OUTPUTS = {"__pycache__", "analysis", "cache", "datasets", "logs", "reports", "results", "sequences", "workspace"}
_NOT_OF_THE_LAUNCH = ("label", "tags", "timeout", "meta_", "arg_", "env_")
_LOCATE = "import importlib.util, sys; print(importlib.util.find_spec(sys.argv[1]).origin)"


def fingerprint(section: Section) -> dict[str, str]:
    """The `arg_` keys are parameters, which the harness compares itself."""
    settings = {key: value for key, value in section.settings.items() if not key.startswith(_NOT_OF_THE_LAUNCH)}
    files = sorted({path.resolve() for path in _files(section)})
    return {
        "its section": text_digest(repr([sorted(settings.items()), sorted(launch.own_variables(section).items())])),
        "its files": text_digest(repr([(path.name, file_digest(path)) for path in files])),
    }


def _files(section: Section) -> Iterator[Path]:
    program, *words = launch.command_line(section)
    # The harness watches a command's files too, but passes over installed, system and hidden folders.
    named = _existing([shutil.which(program) or program, *_module(section), *words])
    yield from (path for path in named if path.suffix != ".log")
    in_keys = _existing([*launch.own_variables(section).values(), *section.with_prefix("arg_").values()])
    yield from filter(_is_tracker_file, in_keys)  # any other may be one that the tracker writes
    scripts = [path.parent for path in named + in_keys if path.suffix in (".py", ".m", ".sh")]
    for folder in [*section.folders("paths"), *section.folders("linkpaths"), *scripts]:
        yield from _tracker_files(folder)


def _existing(texts: Iterable[str]) -> list[Path]:
    """A relative path leads nowhere from the tracker's scratch folder."""
    paths = (text.rpartition("=")[2] for text in texts)
    return [Path(path) for path in paths if os.path.isabs(path) and os.path.isfile(path)]  # noqa: PTH113, PTH117


def _is_tracker_file(path: Path) -> bool:
    return path.name.endswith(PROGRAM_SUFFIXES + DATA_SUFFIXES) or bool(_READ_UNSEEN.fullmatch(path.name))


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
        subfolders[:] = [name for name in subfolders if not (is_environment or _is_passed_over(Path(folder, name)))]
        paths = (Path(folder, name) for name in names if name != "settings.json")
        yield from (path for path in paths if _is_tracker_file(path) and path.is_file())


def _is_passed_over(folder: Path) -> bool:
    """A tracker's own package may be called `datasets` too."""
    return folder.name[0] == "." or (folder.name in _OUTPUTS and not os.path.isfile(folder / "__init__.py"))  # noqa: PTH113
