"""The supervisor's handle on one worker process."""

import gc
import io
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

from harness import machine
from harness.execution.executor import Setup
from harness.execution.workers import messages
from harness.execution.workers.messages import Ended
from harness.trackers.pickling import pickled
from harness.trackers.state import forks

# A new interpreter that never imports the caller's script, which therefore needs no `__main__` guard.
# Imported modules are no garbage, so the collector is kept from searching them, then and at exit.
_BOOTSTRAP = """
import gc, sys
sys.path[:] = sys.argv[1:]
del sys.argv[1:]
gc.disable()
from harness.execution.workers.worker import main
gc.freeze()
gc.enable()
main()
"""
# Ends the worker and its children once our end of a pipe closes, which it does however we die.
_WATCHDOG = 'read _; kill -s KILL -- "-$0"'
_HAS_GROUPS = os.name == "posix"

Inbox = SimpleQueue[tuple["WorkerProcess", Any]]


def is_forked(setup: Setup) -> bool:
    """A tracker from Python needs all that its caller has set up."""
    return bool(setup.spec.given) and not setup.cluster


class WorkerProcess:
    def __init__(self, setup: Setup, inbox: Inbox, folder: str | None = None) -> None:
        """Its messages go to `inbox`, and the last is `Ended`. Unless it `is_forked`, it waits for `load`."""
        self._outbox: SimpleQueue[bytes] = SimpleQueue()
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        self._process: subprocess.Popen[bytes] | _ForkedWorker
        if is_forked(setup):
            self._process = _ForkedWorker(setup, self._output)
        else:
            environment = os.environ | dict.fromkeys(machine.THREAD_VARIABLES, str(setup.threads))
            self._process = subprocess.Popen(
                [sys.executable, "-u", "-c", _BOOTSTRAP, *(entry or os.curdir for entry in sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._output,
                cwd=folder,
                env=environment | {"PYTHONHASHSEED": "0", "PYTHONIOENCODING": "utf-8"},
                start_new_session=True,
            )
        self._watchdog = None
        if _HAS_GROUPS:
            self._watchdog = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHDOG, str(self._process.pid)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        # Threads do the reading and writing, so that a worker that hangs cannot hold up its supervisor.
        threading.Thread(target=self._write, daemon=True).start()
        self._reader = threading.Thread(target=self._read, args=(inbox,), daemon=True)
        self._reader.start()

    def load(self, setup: Setup) -> None:
        self._outbox.put(pickled(setup, setup.spec.info and setup.spec.info.factory))

    def send(self, message: Any) -> None:
        self._outbox.put(pickled(message))

    def _write(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:
            while data := self._outbox.get():
                pipe.write(data)
                pipe.flush()

    def _read(self, inbox: Inbox) -> None:
        assert self._process.stdout
        try:
            with self._process.stdout as pipe:
                for message in messages.receive(pipe):
                    inbox.put((self, message))
        finally:
            inbox.put((self, Ended()))

    @property
    def has_exited(self) -> bool:
        return self._process.poll() is not None

    def hang_up(self) -> None:
        """An idle worker closes its tracker and exits."""
        self.send(None)  # the end of the pipe would not tell it, as a forked worker holds the others' pipes open
        self._outbox.put(b"")

    def interrupt(self) -> None:
        """Have it write where it is, and die."""
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGUSR1) if _HAS_GROUPS else self._process.kill()

    def stop(self, patience: float = 0) -> tuple[str, str]:
        """End it and its children. Return how it ended, and the output that it had not yet sent."""
        self.hang_up()
        waiter = threading.Thread(target=self._process.wait, daemon=True)  # with a timeout, `wait` only polls
        waiter.start()
        waiter.join(patience)
        if self._watchdog:
            self._watchdog.communicate(b"\n")
        else:
            forks.end_children(self._process.pid)
        self._process.kill()
        status = self._process.wait()
        self._reader.join(messages.PULSE_SECONDS)  # its last messages are then in the inbox
        with self._output:
            return forks.ending(status), messages.take_output(self._output.fileno())


class _ForkedWorker:
    """As much of `Popen` as is needed, for a worker that is a copy of this process and so has all that it has."""

    def __init__(self, setup: Setup, output: IO[bytes]) -> None:
        from harness.execution.workers import worker
        from harness.trackers.guest import limited_threads

        (their_input, our_input), (our_output, their_output) = os.pipe(), os.pipe()
        with limited_threads(setup.threads):
            self.pid = forks.fork()
            if self.pid == 0:
                try:
                    os.setsid()
                    for standard, descriptor in enumerate([their_input, their_output, output.fileno()]):
                        os.dup2(descriptor, standard)
                    for descriptor in (their_input, our_input, our_output, their_output):
                        os.close(descriptor)
                    _leave_caller(setup)
                    worker.main(setup)
                finally:
                    os._exit(0)
        os.close(their_input)
        os.close(their_output)
        self.stdin, self.stdout = os.fdopen(our_input, "wb"), os.fdopen(our_output, "rb")
        self._status: int | None = None
        self._waiting = threading.Lock()

    def poll(self) -> int | None:
        return self.wait() if self._status is not None or forks.has_exited(self.pid) else None

    def wait(self) -> int:
        with self._waiting:
            if self._status is None:
                self._status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return self._status

    def kill(self) -> None:
        if self._status is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)


def _leave_caller(setup: Setup) -> None:
    """A notebook's or a test runner's streams, handlers and garbage are the caller's to use."""
    gc.freeze()
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.stdout = sys.stderr = io.TextIOWrapper(io.FileIO(2, "w", closefd=False), "utf-8", "replace", write_through=True)
    if torch := sys.modules.get("torch"):  # it would wait for ever for the caller's OpenMP threads, which are not here
        vars(torch)["set_num_threads"] = lambda threads: None
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1):
        signal.signal(number, signal.SIG_DFL)
    os.environ.update(dict.fromkeys(machine.THREAD_VARIABLES, str(setup.threads)))
