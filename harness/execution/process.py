"""The supervisor's handle on one worker process."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

import cloudpickle

from harness.execution import machine, messages
from harness.execution.code_digest import is_importable
from harness.execution.executor import Order
from harness.execution.messages import Ended

# A new interpreter that never imports the caller's script, which therefore needs no `__main__` guard.
# Imported modules are no garbage, so the collector is kept from searching them, then and at exit.
_BOOTSTRAP = """
import gc, sys
sys.path[:] = sys.argv[1:]
del sys.argv[1:]
gc.disable()
from harness.execution.worker import main
gc.freeze()
gc.enable()
main()
"""
# Ends the worker and its children once our end of a pipe closes, which it does however we die.
_WATCHDOG = 'read _; kill -s KILL -- "-$0"'
_HAS_GROUPS = os.name == "posix"

Inbox = SimpleQueue[tuple["WorkerProcess", Any]]


class WorkerProcess:
    def __init__(self, order: Order, inbox: Inbox, folder: str | None = None) -> None:
        """Its messages go to `inbox`, and the last is `Ended`."""
        first_message = pickled(order)
        environment = os.environ | dict.fromkeys(machine.THREAD_VARIABLES, str(order.threads))
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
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
        self._outbox: SimpleQueue[bytes] = SimpleQueue()
        self._outbox.put(first_message)
        threading.Thread(target=self._write, daemon=True).start()
        self._reader = threading.Thread(target=self._read, args=(inbox,), daemon=True)
        self._reader.start()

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
        self._outbox.put(b"")

    def interrupt(self) -> None:
        """Have it write where it is, and die."""
        self._process.send_signal(signal.SIGUSR1 if _HAS_GROUPS else signal.SIGTERM)

    def stop(self, patience: float = 0) -> tuple[str, str]:
        """End it and its children. Return how it ended, and the output that it had not yet sent."""
        self.hang_up()
        waiter = threading.Thread(target=self._process.wait, daemon=True)  # with a timeout, `wait` only polls
        waiter.start()
        waiter.join(patience)
        if self._watchdog:
            self._watchdog.communicate(b"\n")
        else:
            _kill_children(self._process.pid)
        self._process.kill()
        status = self._process.wait()
        self._reader.join(messages.PULSE_SECONDS)  # its last messages are then in the inbox
        with self._output:
            return _ending(status), messages.take_output(self._output.fileno())


def _kill_children(pid: int) -> None:
    import psutil

    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            child.kill()


def _ending(status: int) -> str:
    if status >= 0:
        return f"its process exited with status {status}"
    name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
    return f"its process was killed by {name}" + (", perhaps for lack of memory" if name == "SIGKILL" else "")


def pickled(message: Any) -> bytes:
    """With the code of a tracker class that the worker could not import."""
    factory = message.spec.info.factory if isinstance(message, Order) and message.spec.info else None
    module = sys.modules.get(factory.__module__) if isinstance(factory, type) and not is_importable(factory) else None
    if module is None:
        return cloudpickle.dumps(message)
    cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(message)
    finally:
        cloudpickle.unregister_pickle_by_value(module)
