"""The command line and the environment that a section of trackers.ini stands for."""

import os
import re
import shlex
import sys
from pathlib import Path

from harness_trax.ini import Section

PROTOCOLS = ("trax", "traxpython", "traxmatlab", "traxoctave")
MODULE_NAME = re.compile(r"[A-Za-z_][\w.]*")


def protocol_of(section: Section) -> str:
    protocol = section.settings.get("protocol")
    if protocol not in PROTOCOLS:
        raise section.refusal(f"protocol must be one of {', '.join(PROTOCOLS)}")
    return protocol


def command_line(section: Section) -> list[str]:
    protocol, command = protocol_of(section), section.settings["command"]
    if protocol == "trax":
        return _words(section, command)
    if protocol == "traxpython":
        return [*interpreter(section), "-m" if MODULE_NAME.fullmatch(command) else "-c", command]
    paths = "".join("addpath('{}'); ".format(str(path).replace("'", "''")) for path in section.folders("paths"))
    script = f"try; {paths}{command}; catch error; disp(error.message); end; quit;"
    if protocol == "traxoctave":
        return [_program(section, "octave"), "--no-gui", "--no-window-system", "--eval", script]
    return [_program(section, "matlab"), "-nodesktop", "-nosplash", *["-wait"] * (os.name == "nt"), "-r", script]


def interpreter(section: Section) -> list[str]:
    return _words(section, section.settings["python"]) if section.settings.get("python") else [sys.executable]


def _program(section: Section, name: str) -> str:
    root = os.environ.get(f"{name.upper()}_ROOT")
    return section.settings.get(name) or (str(Path(root, "bin", name)) if root else name)


def _words(section: Section, command: str) -> list[str]:
    """The tracker runs in a scratch folder, so a word that names a file beside trackers.ini becomes its full path."""
    try:
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise section.refusal(f"the command cannot be read ({error})") from None
    beside = [str(section.file.parent / word) for word in words]
    return [path if os.path.isfile(path) else word for word, path in zip(words, beside, strict=True)]  # noqa: PTH113


def uses_socket(section: Section) -> bool:
    """MATLAB on Windows has no standard input."""
    return section.is_on("socket") or (os.name == "nt" and protocol_of(section) == "traxmatlab")


def own_variables(section: Section) -> dict[str, str]:
    return {name.upper(): os.path.expandvars(value) for name, value in section.with_prefix("env_").items()}


def environment(section: Section) -> dict[str, str]:
    variables = os.environ | own_variables(section) | {"TRAX": "1", "PYTHONUNBUFFERED": "1"}
    variables.pop("TRAX_SOCKET", None)
    for name, key in ("PATH" if os.name == "nt" else "LD_LIBRARY_PATH", "linkpaths"), ("PYTHONPATH", "paths"):
        if folders := [str(folder) for folder in section.folders(key)]:
            variables[name] = os.pathsep.join(filter(None, [*folders, variables.get(name)]))
    return variables
