"""Starts a checkout's own interpreter, and has `portable.server` make the tracker's calls there."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.errors import UsageError
from harness.trackers import portable
from harness.trackers.inputs.watch import hear_of_modules, hear_of_variable
from harness.trackers.portable.faults import Fault, WrongCall
from harness.trackers.portable.generators import late_seeder
from harness.trackers.portable.listener import VARIABLE_EVENT
from harness.trackers.portable.server import BEGIN, END
from harness.trackers.portable.wire import FAILED, HEARD, Wire
from harness.trackers.state import forks

_BOOTSTRAP = """
import sys
if sys.version_info < (3, 7):
    sys.exit("python= needs Python 3.7 or later.")
sys.path[:] = filter(None, sys.path)
package = sys.modules["_harness_portable"] = type(sys)("_harness_portable")
package.__path__ = [sys.argv[1]]
sys.dont_write_bytecode, writes_none = True, sys.dont_write_bytecode
from _harness_portable.server import main
sys.dont_write_bytecode = writes_none
main()
"""
_EXIT_PATIENCE = 3.0


class OtherPython:
    def __init__(self, python: str, toolkit: str, place: tuple[str, str, bool], arguments: dict[str, Any]) -> None:
        if os.name != "posix":
            raise UsageError("python= works on Linux and macOS. Install the harness beside the checkout instead.")
        if not (found := shutil.which(Path(python).expanduser())):
            raise UsageError(f"python={python} is no program. Name an interpreter, such as ENVIRONMENT/bin/python.")
        self._python = Path(found).absolute()  # not resolved, since a venv is told by the link's place
        self._recipe = toolkit, place, arguments, late_seeder.number
        self._start()

    def _start(self) -> None:
        ours, theirs = socket.socketpair()
        memory = _shared_memory()
        self._wire = Wire(ours.detach(), memory)
        with theirs:
            descriptors = theirs.fileno(), memory
            self._process = subprocess.Popen(
                [self._python, "-u", "-c", _BOOTSTRAP, *portable.__path__, *map(str, descriptors)],
                stdout=2,
                pass_fds=descriptors,
                # As in an activated environment, where extensions find their build tools.
                env=os.environ | {"PATH": os.pathsep.join([str(self._python.parent), *os.get_exec_path()])},
            )
        try:
            self.facts: dict[str, Any] = self._ask("build", *self._recipe)
        except BaseException:
            self.close()
            raise

    def begin(self, uncounted_calls: int | None) -> None:
        """Have a fresh tracker serve the next calls, seeded as this process is."""
        if self._process.poll() is not None:
            self._start()
        self._wire.send(END)
        self._ask(BEGIN, late_seeder.number, uncounted_calls)

    def call(self, method: str, *arguments: Any) -> Any:
        return self._ask("call", method, *arguments)

    def cost(self) -> dict[str, int]:
        return self._ask("cost")

    def _ask(self, *request: Any) -> Any:
        try:
            self._wire.send(*request)
            while (message := self._wire.receive())[0] == HEARD:
                _hear(*message[1:])
        except (EOFError, ConnectionError):
            self.close()
            raise Fault(f"{self._python} has stopped: {forks.ending(self._process.wait())}") from None
        kind, result, detail = message
        if kind == FAILED:
            raise (WrongCall if detail else Fault)(result)
        if detail:
            hear_of_modules(*detail)
        return result

    def close(self) -> None:
        self._wire.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_PATIENCE)
        if self._process.poll() is None:
            forks.end_children(self._process.pid)
            self._process.kill()
            self._process.wait()

    def __getstate__(self) -> dict[str, Any]:
        """For the hash of a tracker's memory, in which a process's number has no place."""
        return {}


def _hear(event: str, subject: str, detail: Any) -> None:
    """As if it had happened here."""
    if event == VARIABLE_EVENT:
        hear_of_variable(subject, detail)
    else:
        sys.audit(event, subject, subject, detail)


def _shared_memory() -> int:
    if hasattr(os, "memfd_create"):
        return os.memfd_create("frames")
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())
