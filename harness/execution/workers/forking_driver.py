"""Makes each run in a fork of the worker, so that nothing it does outlives it."""

import faulthandler
import gc
import importlib
import io
import os
import pickle
import select
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NoReturn

from harness.execution.driver import IN_CALL, Driver, Ending, new_tally
from harness.execution.job import PlannedRun
from harness.execution.workers.messages import PULSE_SECONDS, receive
from harness.trackers.failures import failure_line
from harness.trackers.inputs.reads import Reads
from harness.trackers.loading import LoadedTracker
from harness.trackers.portable import costs
from harness.trackers.state import forks
from harness.trackers.state.imports import is_fresh

_CLOSE = b"c"
_FILE_TYPES = {io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom}


class ForkingDriver:
    def __init__(self, load: Callable[[], tuple[LoadedTracker, Reads]], built: LoadedTracker | None = None) -> None:
        """`load` is called in each fork. It gives the tracker that was `built` before, or builds one and its reads."""
        self.tally = new_tally()
        self._load, self._built = load, built
        self._files = built.memory.open_files if built else []
        self._offsets = dict(_reading_offsets(self._files))
        self._threads = 0
        if built:
            built.watch.has_set_variables = False
        self._run: PlannedRun | None = None
        self._last: tuple[int, socket.socket] | None = None
        forks.flush(self._files)
        gc.freeze()  # a collection in the fork would touch, and so copy, every page
        faulthandler.unregister(signal.SIGUSR1)  # it is the fork that must show where it hangs
        signal.signal(signal.SIGUSR1, signal.SIG_IGN)

    def decode_with(self, threads: int) -> None:
        self._threads = threads

    def add(self, run: PlannedRun) -> None:
        self._run = run

    def advance(self) -> Iterator[Ending]:
        """Make the whole run."""
        assert self._run
        self._dismiss(close=not self._built)
        if self._built:
            self._built.watch.note_packages()  # once, and not in each fork
        for descriptor, offset in self._offsets.items():
            os.lseek(descriptor, offset, os.SEEK_SET)
        ours, theirs = socket.socketpair()
        if (pid := forks.fork()) == 0:
            ours.close()
            self._serve(self._run, theirs)
        theirs.close()
        self._last = pid, ours
        # A child of its own may hold the socket open after it has died.
        while not (is_readable := select.select([ours], [], [], PULSE_SECONDS)[0]) and not forks.has_exited(pid):
            pass
        with ours.makefile("rb") as stream:
            ending, libraries = next(receive(stream), (None, [])) if is_readable else (None, [])
        if ending is None:
            if (status := self._dismiss(close=False)) == -signal.SIGUSR1:
                os._exit(1)  # the supervisor has given up on this worker
            ending = Ending(self._run.job.name, forks.ending(status), {})
        if ending.cost and "host_memory" in ending.cost:  # a fork's peak leaves out the loading
            ending.cost.update(costs.largest(ending.cost, costs.host_peak()))
        self.tally[IN_CALL] = 0
        for name in libraries:  # else every run would wait for what the tracker imports late
            with suppress(Exception):
                importlib.import_module(name)
            gc.freeze()
        yield ending

    def close(self) -> None:
        self._dismiss(close=True)

    def _dismiss(self, close: bool) -> int:
        """The last fork has waited, in case its run was the last and its tracker is the one to close."""
        if self._last is None:
            return 0
        (pid, link), self._last = self._last, None
        with link, suppress(OSError):
            link.sendall(_CLOSE if close else b" ")
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    def _serve(self, run: PlannedRun, link: socket.socket) -> NoReturn:
        try:
            signal.signal(signal.SIGUSR1, signal.SIG_DFL)
            faulthandler.register(signal.SIGUSR1, chain=True)
            modules = len(sys.modules)  # a set of them would touch, and so copy, a page for each
            loaded, reads = self._load()
            attributes = getattr(loaded.tracker, "__dict__", {})
            as_built = dict(attributes)
            ending = _drive(Driver(loaded, self.tally), run, self._threads)
            self._flush()
            libraries = [] if run.job.is_counted else self._new_libraries(modules)
            link.sendall(pickle.dumps((ending._replace(reads=reads | ending.reads), libraries)))
            if link.recv(1) == _CLOSE:
                loaded.close()
            # What the run opened, such as a video writer, is finished by its destructor. What was built is shared.
            attributes.clear()
            attributes.update(as_built)
        except BaseException as error:
            traceback.print_exception(error)
            link.sendall(pickle.dumps((Ending(run.job.name, failure_line(error), {}), [])))
        finally:
            try:
                self._flush()
                if forks.has_children():
                    forks.end_children(os.getpid(), gently=True)
            finally:
                os._exit(0)

    def _flush(self) -> None:
        forks.flush([*self._files, *(item for item in gc.get_objects() if type(item) in _FILE_TYPES)])

    def _new_libraries(self, before: int) -> list[str]:
        if len(sys.modules) == before or not self._built or forks.thread_count() > 1 or forks.holds_gpu():
            return []
        if self._built.watch.has_set_variables:  # which a library may read as it is imported
            return []
        new = list(sys.modules)[before:]
        local = {name.partition(".")[0] for name in new if is_fresh(sys.modules[name])}
        return [name for name in new if name.partition(".")[0] not in local]


def _drive(driver: Driver, run: PlannedRun, threads: int) -> Ending:
    driver.decode_with(threads)
    driver.add(run)
    while not (endings := list(driver.advance())):
        pass
    driver.decode_with(0)
    return endings[0]


def _reading_offsets(files: list[io.IOBase]) -> Iterator[tuple[int, int]]:
    """A fork shares these with its parent."""
    for file in files:
        with suppress(OSError, ValueError):
            if not file.writable():
                yield file.fileno(), os.lseek(file.fileno(), 0, os.SEEK_CUR)
