"""Notices the files, environment variables and packages that a tracker reads while it is called."""

import functools
import os
import re
import shlex
import stat
import sys
import sysconfig
import threading
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Any

from harness.digests import Stamp, file_clock, text_digest
from harness.trackers.inputs import reads
from harness.trackers.inputs.packages import Packages
from harness.trackers.inputs.reads import FILE, HINT, NEW, PACKAGE, SERIES, UNSTEADY, VARIABLE, Reads, Surroundings
from harness.trackers.inputs.source import is_local
from harness.trackers.portable.checkout import INSTALL_NAMES, is_evidence
from harness.trackers.portable.checkpoints import WEIGHTS_SUFFIXES
from harness.trackers.portable.variables import listen_to_variables

# ruff: noqa: PTH100, PTH111, PTH116, PTH117, PTH118, PTH120 (this runs for each file that is opened, and Paths are slow)

OWN_THREADS = "harness"
"""The names of threads that are not the tracker's begin with this."""
_DEVICES = ("/proc/", "/sys/", "/dev/")
_SYSTEM = ("/etc/", "/usr/", "/lib", "/bin/", "/sbin/", "/var/cache/", "/run/", os.path.join(sys.prefix, "bin", ""))
DATA_SUFFIXES = (*WEIGHTS_SUFFIXES, ".bin", ".npy", ".npz", ".pkl")
PROGRAM_SUFFIXES = (".py", ".sh", ".m", ".jar", ".so")
_LOG_SUFFIXES = (".log", ".out", ".csv", ".jsonl", ".mp4", ".avi")
_CONFIGURATIONS = (".yaml", ".yml", ".toml", ".ini", ".cfg", ".json")
_CONFIGURATION_CHARACTERS, _WORD = 1 << 18, re.compile(r"[\w./~\\+-]+")
_STANDARD_LIBRARY = (sysconfig.get_path("stdlib"), "<frozen")
_COMMAND_EVENTS = {"subprocess.Popen": 1, "os.system": 0, "os.posix_spawn": 1, "os.exec": 1}
"""Which argument of each is the command."""

_active: "Watch | None" = None


@dataclass
class _Use:
    stamp: Stamp | None
    """As the tracker first found the file."""
    is_relative: bool
    is_opened: bool = False
    """From Python. Otherwise it was only named, and there is no telling when it is read."""
    is_written: bool = False
    is_for_a_command: bool = False
    """A program was given its name, and may write it for the tracker to read."""


class Watch:
    """It listens while it is entered. `take` then gives what was read since it was last called."""

    def __init__(self, preloaded: Collection[str] = ()) -> None:
        """`preloaded` are the modules that the harness imported for itself."""
        self.places = {"~": os.path.expanduser("~"), ".": os.path.abspath(os.curdir)}
        self.source: Collection[str] = ()
        self.frames: Collection[str] = ()
        """The files that the tracker is being given."""
        self.libraries: set[str] = set()
        """Modules that the tracker imports, even if they were there before."""
        self.search_path = sys.path
        """Where its packages lie, which is elsewhere for a tracker in another Python."""
        self.keeps_hints = True
        self.may_write_later = False
        """The tracker has a `close`, which may write a log that a parameter names."""
        self.has_set_variables = False
        self._changed_in_loading: dict[str, str] = {}
        self._home: str | None = None
        self._modules = set(preloaded)
        self._bystanders = set(threading.enumerate()) - {threading.current_thread()}
        self._uses: dict[str, _Use] = {}
        self._named: dict[str, _Use] = {}
        self._listed: set[str] = set()
        self._reads: Reads = {}
        self._own_variables: set[str] = set()
        self._digest = functools.lru_cache(1024)(lambda path, stamp: reads.file_value(path))
        self._packages = functools.lru_cache(1)(Packages)
        self._is_loading, self._began = True, time.time_ns()
        self._prepare()

    def _prepare(self) -> None:
        _install_hooks()

    def __enter__(self) -> None:
        global _active
        _active = self

    def __exit__(self, *exception: object) -> None:
        global _active
        _active = None

    def set_home(self, folder: Path) -> None:
        """The folder of the tracker's file or package. Its code is the tracker's own even where it is installed."""
        self.places["<tracker>"] = str(folder)
        self._home = None if folder.name in INSTALL_NAMES else os.path.join(folder, "")

    def begin_run(self, data: str | None) -> None:
        self._began = file_clock()
        self.places |= {"<data>": data} if data else {}

    def surroundings(self) -> Surroundings:
        return Surroundings(dict(self.places), dict(os.environ), list(self.search_path))

    def hint(self, key: str, value: str) -> None:
        self._reads.setdefault(key, value)

    def name(self, text: str, place: str | None = None) -> None:
        """A file that compiled code or another program may read unseen, or a folder with such model files."""
        path = os.path.abspath(os.path.expanduser(text))
        if place:
            self.places[place] = path
        if _stamp(path):
            self._use(path, text)
        elif place:
            self.hint(f"{HINT} {place}", text_digest(text))
            with suppress(OSError):
                for entry in Path(path).iterdir():
                    if entry.name.endswith(WEIGHTS_SUFFIXES):
                        self._use(str(entry), str(entry))
                self._listed.add(path)

    def expect(self, text: str) -> None:
        """A model file that the code names, and that loading may yet make."""
        self._use(os.path.abspath(os.path.expanduser(text)), text)

    def _name_configured_weights(self, path: str) -> None:
        with suppress(OSError), open(path, errors="replace") as file:  # noqa: PTH123
            for word in set(_WORD.findall(file.read(_CONFIGURATION_CHARACTERS))):
                if word.endswith(WEIGHTS_SUFFIXES):
                    self.name(word)
                    self.name(os.path.join(os.path.dirname(path), word))

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _COMMAND_EVENTS:
            self._hear_command(arguments[_COMMAND_EVENTS[event]], event == "subprocess.Popen" and arguments[2])
        elif isinstance(target := arguments[event == "os.rename"], str | bytes | os.PathLike):
            text = os.fsdecode(target)
            path = os.path.abspath(text)
            if event in ("os.listdir", "os.scandir"):
                if is_evidence(sys._getframe(2)) and self._matters(path, True):
                    self._listed.add(path)
            elif path not in self.frames and self._matters(path):
                use = self._use(path, text)
                is_written = event == "os.rename" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_CREAT))
                use.is_written |= bool(is_written)
                use.is_opened |= event == "open" and not (is_written or use.is_for_a_command)

    def _hear_command(self, command: Any, folder: Any) -> None:
        self.hear_whole_environment()
        words = [command] if isinstance(command, str | bytes | os.PathLike) else list(command)
        for whole in map(os.fsdecode, words):
            with suppress(ValueError):  # a quote that is not closed, or a null
                for word in {whole, *(part.rpartition("=")[2] for part in shlex.split(whole))}:
                    text = os.path.join(os.fsdecode(folder or ""), word)
                    if _stamp(text) and self._matters(os.path.abspath(text), is_direct=False):
                        self._use(os.path.abspath(text), text).is_for_a_command = True

    def hear_whole_environment(self) -> None:
        if reads.ENVIRONMENT_HINT not in self._reads:
            self._reads[reads.ENVIRONMENT_HINT] = ""  # copying it leads back here
            self._reads[reads.ENVIRONMENT_HINT] = reads.environment_value(dict(os.environ))

    def hear_variable(self, name: str, value: str | None, reader: str) -> None:
        """`reader` is the file of the code that reads it."""
        if name in self._own_variables:
            return
        is_own, is_of_job = self._is_own(reader), reads.describes_the_job(name)
        if is_own and not is_of_job:
            self._reads.setdefault(f"{VARIABLE} {name}", reads.variable_value(value))
        elif is_own or (value is not None and not is_of_job):
            self.hint(f"{HINT} ${name}", text_digest(value or ""))
        if is_own and value and reads.is_path(value):
            self.name(value, f"${name}")

    def hear_assignment(self, name: str, writer: str) -> None:
        self.has_set_variables |= self._is_own(writer)
        self._own_variables.add(name)

    def _is_own(self, file: str) -> bool:
        return not file.startswith("<frozen") and (is_local(file) or self._is_at_home(file))

    def _is_at_home(self, path: str) -> bool:
        return self._home is not None and path.startswith(self._home) and not is_local(self._home)

    def _matters(self, path: str, is_direct: bool | None = None) -> bool:
        """Libraries keep settings and caches in system and hidden folders, of which only a model decides boxes."""
        if "__pycache__" in path or path.endswith(".lock") or path.startswith(_DEVICES):
            return False
        if not is_local(os.path.dirname(path)):
            return self._is_at_home(path) or path.endswith(WEIGHTS_SUFFIXES)
        is_shared = path.startswith(_SYSTEM) or "/." in path or "torchinductor_" in path
        if not is_shared or path.endswith(DATA_SUFFIXES) or path.startswith(self._project_folders()):
            return True
        if is_direct is not None:
            return is_direct
        reader: FrameType | None = sys._getframe(3)
        while reader and reader.f_code.co_filename.startswith(_STANDARD_LIBRARY) and not _is_installed(reader):
            reader = reader.f_back
        return reader is not None and self._is_own(reader.f_code.co_filename)

    def _project_folders(self) -> tuple[str, ...]:
        folders = {self.places.get(place) for place in ("<tracker>", "<data>", ".")} - {self.places["~"], "/"}
        return tuple(os.path.join(folder, "") for folder in folders if folder)

    def _use(self, path: str, text: str) -> _Use:
        if path not in self._uses:
            self._uses[path] = _Use(_stamp(path), not os.path.isabs(text))
        return self._uses[path]

    def take(self) -> Reads:
        self.note_packages()
        for path in [path for path, use in self._uses.items() if use.is_opened and path.endswith(_CONFIGURATIONS)]:
            if self._is_loading and self.keeps_hints:
                self._name_configured_weights(path)
        uses = {
            path: use
            for path, use in self._uses.items()
            if use.stamp or use.is_opened or use.is_written or _stamp(path)
        }
        self._uses = {}
        found, self._reads = self._reads, {}
        if self._is_loading and self.keeps_hints:
            self._named = {path: use for path, use in uses.items() if not (use.is_opened or use.is_written)}
        uses |= {path: use for path, use in self._named.items() if path not in uses and _stamp(path) != use.stamp}
        values = {path: self._value(path, use) for path, use in uses.items() if path not in self.source}
        if self._is_loading:
            self._changed_in_loading = {
                path: value for path, value in values.items() if value and reads.has_just_changed(value)
            }
        for path, value in values.items():
            value = value and self._changed_in_loading.get(path, value)
            found[f"{FILE} {self._relative(path, uses[path].is_relative)}"] = value
        for path in self._series(values):
            found[f"{SERIES} {self._relative(path, False)}"] = reads.series_value(path)
        self._is_loading, self._listed = False, set()
        return {key: value for key, value in found.items() if self.keeps_hints or not reads.is_hint(key)}

    def _value(self, path: str, use: _Use) -> str | None:
        stamp, is_model = _stamp(path), path.endswith(WEIGHTS_SUFFIXES)
        is_new = use.stamp.changed >= self._began if use.stamp else stamp is not None
        if is_model and is_new and use.is_opened and self._is_loading and not (use.is_written and use.stamp):
            return self._digest(path, stamp)  # just downloaded, and an input from now on
        if use.is_written:
            return None
        is_input = use.is_opened or (is_model and not path.endswith(".mat")) or path.endswith(PROGRAM_SUFFIXES)
        if is_new or (self.may_write_later and path.endswith(_LOG_SUFFIXES) and not use.is_opened):
            return NEW + self._digest(path, stamp)
        if stamp == use.stamp:
            return self._digest(path, stamp)
        return UNSTEADY if is_input or os.access(path, os.X_OK) else None  # else it was named as an output

    def _series(self, values: Reads) -> set[str]:
        """In each folder that was listed: the names like those of its model files and of the files that were read."""
        read = [path for path, value in values.items() if value and not value.startswith(NEW)]
        written = {reads.series_of(path) for path in values.keys() - read}
        found = set()
        for folder in self._listed:
            prefix = os.path.join(folder, "")
            names = {path.removeprefix(prefix).partition(os.sep)[0] for path in read if path.startswith(prefix)}
            with suppress(OSError):
                names.update(name for name in os.listdir(folder) if name.endswith(WEIGHTS_SUFFIXES))  # noqa: PTH208
            found |= {prefix + reads.series_of(name) for name in names if reads.series_of(prefix + name) not in written}
        return found

    def _relative(self, path: str, was_relative: bool) -> str:
        inside = [
            (len(base), (place == ".") == was_relative, place + path.removeprefix(base).replace(os.sep, "/"))
            for place, base in self.places.items()
            if path == base or path.startswith(base + os.sep)
        ]
        return max(inside)[2] if inside else path

    def note_packages(self) -> None:
        """Those that were imported since this was last called."""
        new, self.libraries = self.libraries, set()
        if len(sys.modules) != len(self._modules):
            new |= _top_level(sys.modules.keys() - self._modules)
            self._modules = set(sys.modules)
        for name, version in self._packages(tuple(self.search_path)).providing(new).items() if new else ():
            self._reads[f"{PACKAGE} {name}"] = version


class Unwatched(Watch):
    """For runs of which nothing is stored."""

    def _prepare(self) -> None:
        pass  # an audit hook could never be taken out of the caller's process

    def __enter__(self) -> None:
        pass

    def take(self) -> Reads:
        return {}


def hear_of_modules(names: Iterable[str], search_path: list[str]) -> None:
    """The tracker that is being called has imported them in another Python."""
    if watch := _listener():
        watch.libraries.update(names)
        watch.search_path = search_path


def hear_of_variable(name: str, reader: str) -> None:
    """The tracker has read it in another Python, which was given this process's."""
    if watch := _listener():
        watch.hear_variable(name, os.environ.get(name), reader)


def _top_level(modules: Iterable[str]) -> set[str]:
    return {name.partition(".")[0] for name in modules}


def _is_installed(frame: FrameType) -> bool:
    return "-packages" in frame.f_code.co_filename


def _stamp(path: str) -> Stamp | None:
    with suppress(OSError, ValueError):
        if stat.S_ISREG((status := os.stat(path)).st_mode):
            return Stamp.of(status)
    return None


def _listener() -> Watch | None:
    if (watch := _active) is None:
        return None
    thread = threading.current_thread()
    return None if thread in watch._bystanders or thread.name.startswith(OWN_THREADS) else watch


@functools.cache
def _install_hooks() -> None:
    events = {"open", "os.rename", "os.listdir", "os.scandir", "ctypes.dlopen", "sqlite3.connect", *_COMMAND_EVENTS}

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event in events and (watch := _listener()):
            watch.hear(event, arguments)

    sys.addaudithook(hear)
    listen_to_variables(_listener)
