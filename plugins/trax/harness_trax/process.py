"""A tracker's process, and the messages that go to and from it."""

import contextlib
import io
import math
import queue
import shutil
import socket
import subprocess
import tempfile
import threading
import time
import weakref
from collections import deque
from pathlib import Path
from typing import IO, Any

import psutil

import harness
from harness_trax import launch
from harness_trax.ini import Section
from harness_trax.wire import PREFIX, Message

DEFAULT_TIMEOUT = 30
LONGEST_LINE = 16 << 20
SECONDS_TO_QUIT = 3

Received = queue.SimpleQueue[Message | str]
"""Messages, and then why there are no more."""


class TrackerProcess:
    """It ends with `close`, with this object, or when it misses its section's `timeout`."""

    def __init__(self, section: Section) -> None:
        self._section, self._timeout = section, _timeout(section)
        self._received: Received = queue.SimpleQueue()
        self._to_send: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self._output: deque[str] = deque(maxlen=3)
        command, variables = launch.command_line(section), launch.environment(section)
        self.folder = Path(tempfile.mkdtemp(prefix="trax-"))
        children: list[subprocess.Popen[bytes]] = []
        self.close = weakref.finalize(self, _end, children, self._to_send, self.folder)
        with (
            socket.create_server(("127.0.0.1", 0)) if launch.uses_socket(section) else contextlib.nullcontext() as port
        ):
            if port:
                variables["TRAX_SOCKET"] = str(port.getsockname()[1])
            try:
                pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
                children.append(subprocess.Popen(command, cwd=self.folder, env=variables, **pipes))
            except OSError as error:
                raise self._failure(f"cannot start {command[0]} ({error.strerror})") from None
            self._child = child = children[0]
            self._watchers = [
                _in_thread(_read, child.stderr, None, self._output),
                _in_thread(_read, child.stdout, None if port else self._received, self._output),
            ]
            if port:
                with self._accept(port) as connection:
                    _in_thread(_read, connection.makefile("rb"), self._received, self._output)
                    _in_thread(_write, connection.makefile("wb"), self._to_send)
            else:
                _in_thread(_write, child.stdin, self._to_send)
        self.hello = self._reply("hello")

    def ask(self, messages: list[Message], targets: int) -> list[Message]:
        """Return the state of each target."""
        if not self._received.empty():  # states carry no id, so a spare one would shift all that follow
            self._reply("state")
            raise self._failure("the tracker sent more states than it has targets")
        for message in messages:
            self._to_send.put(message)
        return [self._reply("state", f" for target {n + 1} of {targets}" * (targets > 1)) for n in range(targets)]

    def _reply(self, expected: str, subject: str = "") -> Message:
        try:
            reply = self._received.get(timeout=self._timeout)
        except queue.Empty:
            raise self._failure(f"no reply{subject} in {self._timeout:g} s, which is its `timeout`") from None
        if isinstance(reply, str):
            raise self._failure(reply)
        if reply.kind != expected:
            raise self._failure(f"the tracker said {reply.kind} {reply.properties.get('trax.reason', '')}".strip())
        return reply

    def _accept(self, port: socket.socket) -> socket.socket:
        port.settimeout(0.1)
        deadline = time.monotonic() + self._timeout
        while self._child.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(TimeoutError):
                connection = port.accept()[0]
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return connection
        raise self._failure("the tracker did not connect to TRAX_SOCKET")

    def _failure(self, cause: str) -> harness.HarnessError:
        self.close()
        for watcher in getattr(self, "_watchers", []):
            watcher.join(1)
        last_words = f". Its last output: {' | '.join(self._output)}" if self._output else ""
        return self._section.refusal(cause + last_words.rstrip("."))


def _timeout(section: Section) -> float:
    with contextlib.suppress(ValueError):
        if 0 < (seconds := float(section.settings.get("timeout", DEFAULT_TIMEOUT))) < math.inf:
            return min(seconds, threading.TIMEOUT_MAX)
    raise section.refusal("timeout must be a number of seconds")


def _in_thread(*call: Any) -> threading.Thread:
    """Pipes have no timeout, so only threads wait on them."""
    thread = threading.Thread(target=call[0], args=call[1:], daemon=True)
    thread.start()
    return thread


def _read(stream: io.BufferedReader, received: Received | None, output: deque[str]) -> None:
    with contextlib.suppress(OSError), stream:
        while line := stream.readline(LONGEST_LINE):
            if received and len(line) == LONGEST_LINE and PREFIX.encode() in line:
                received.put(f"the tracker sent a message that is over the limit of {LONGEST_LINE >> 20} MiB")
            elif received and (message := Message.parse(line)):
                received.put(message)
            elif line.strip():
                output.append(line[-300:].decode(errors="replace").strip())
    if received:
        received.put("the tracker ended")


def _write(stream: IO[bytes], to_send: "queue.SimpleQueue[Message]") -> None:
    with contextlib.suppress(OSError), stream:
        kind = ""
        while kind != "quit":
            message = to_send.get()
            stream.write(bytes(message))
            stream.flush()
            kind = message.kind


def _end(children: list["subprocess.Popen[bytes]"], to_send: "queue.SimpleQueue[Message]", folder: Path) -> None:
    for child in children:
        family: list[psutil.Process] = []
        with contextlib.suppress(psutil.Error):
            family = psutil.Process(child.pid).children(recursive=True) if child.poll() is None else []
        to_send.put(Message("quit"))
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(SECONDS_TO_QUIT)
        child.kill()
        child.wait()
        for descendant in family:
            with contextlib.suppress(psutil.Error):
                descendant.kill()
    shutil.rmtree(folder, ignore_errors=True)
