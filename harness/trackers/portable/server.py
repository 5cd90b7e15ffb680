"""Serves one checkout's tracker to the harness, from the checkout's own interpreter."""

from __future__ import annotations

import faulthandler
import gc
import importlib
import os
import signal
import sys
import threading
import traceback
from contextlib import suppress
from typing import Any

import numpy as np

from . import costs
from .checkout import Checkout
from .faults import Fault, WrongCall
from .generators import seed_generators
from .listener import listen
from .software import described
from .toolkit import Toolkit
from .wire import DONE, FAILED, HEARD, Wire

BEGIN, END = "begin", "end"
"""Of a run. The end gets no answer."""
_SERVED = 86
"""The exit status of a fork whose run has ended. A tracker may itself exit with 0."""


class Server:
    def __init__(self, wire: Wire) -> None:
        self._wire, self._sending, self._pid = wire, threading.RLock(), os.getpid()
        self._modules: set[str] = set()
        self._counter: costs.Counter | None = None
        self._is_fork = self._is_used = False

    def serve(self) -> None:
        listen(self._tell)
        while True:
            request, *arguments = self._wire.receive()
            if request == END:
                if self._is_fork:
                    os._exit(_SERVED)
            elif request != BEGIN or not self._has_served_in_fork():
                self._answer(request, arguments)

    def _answer(self, request: str, arguments: list[Any]) -> None:
        try:
            result = getattr(self, request)(*arguments)
            with self._sending:
                self._wire.send(DONE, result, self._new_modules())
        except (Exception, SystemExit) as error:
            if not isinstance(error, WrongCall):
                traceback.print_exc()
            text = str(error) if isinstance(error, Fault) else f"{type(error).__name__}: {error}"
            with self._sending:
                self._wire.send(FAILED, text, isinstance(error, WrongCall))

    def _tell(self, *event: Any) -> None:
        if os.getpid() == self._pid:  # and not a process that the tracker has forked
            with self._sending:
                self._wire.send_plain(HEARD, *event)

    def _new_modules(self) -> tuple[list[str], list[str]] | None:
        """With where they were looked for."""
        if len(sys.modules) == len(self._modules):
            return None
        before, self._modules = self._modules, set(sys.modules)
        return list({name.partition(".")[0] for name in self._modules - before}), sys.path

    def _has_served_in_fork(self) -> bool:
        """False in the fork, which goes on to serve the run, and where there can be none."""
        has_one_thread = sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1  # noqa: PTH208
        if self._is_used or self._checkout.has_gpu or not has_one_thread:
            return False
        pid = os.fork()
        if pid == 0:
            self._is_fork, self._pid = True, os.getpid()
            return False
        status = os.waitpid(pid, 0)[1]
        if os.WIFSIGNALED(status):  # the harness learns of a crash from ours
            faulthandler.disable()
            os.kill(self._pid, os.WTERMSIG(status))
        if os.WEXITSTATUS(status) != _SERVED:
            os._exit(os.WEXITSTATUS(status))
        return True

    def build(self, toolkit: str, place: tuple[str, str, bool], arguments: dict[str, Any], seed: int) -> dict[str, Any]:
        """Return what is worth knowing of this environment."""
        self._recipe = toolkit, place, arguments, seed
        seed_generators(seed)
        self._checkout = Checkout(*place)
        module = importlib.import_module(f"{__package__}.{toolkit}")
        self._toolkit: Toolkit = module.build(self._checkout, **arguments)
        self._load_peak = costs.host_peak()
        return {
            "software": described(self._checkout.has_gpu),
            "build": sys.version,
            "memory": self._load_peak.get("host_memory", 0),
        }

    def begin(self, seed: int, uncounted_calls: int | None) -> None:
        if self._is_used:
            self._build_again()
        self._is_used = True
        self._counter = None if uncounted_calls is None else costs.Counter(uncounted_calls)
        seed_generators(seed)

    def _build_again(self) -> None:
        """From its source, so that its modules' globals are new too. Compiled modules cannot be imported twice."""
        own = self._checkout.modules()
        packages = {name.partition(".")[0] for name in own}
        for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
            if own.get(name, ".py").endswith(".py"):
                del sys.modules[name]
        vars(self).pop("_toolkit", None)
        gc.collect()  # its memory is needed for the next
        self.build(*self._recipe)

    def call(self, method: str, *arguments: Any) -> Any:
        if self._counter and method in ("init", "update"):
            return self._counter.call(method == "update", self._toolkit.call, method, *arguments)
        return self._toolkit.call(method, *arguments)

    def cost(self) -> dict[str, int]:
        if self._counter:
            return self._counter.figures(self._toolkit)
        return costs.largest(self._load_peak, costs.host_peak(), costs.gpu_peak())


def main() -> None:
    socket, memory = map(int, sys.argv[-2:])
    del sys.argv[1:]
    for descriptor in (socket, memory):
        os.set_inheritable(descriptor, False)
    np.empty(31 << 20, np.uint8)  # once glibc has freed so large a block, it keeps the pages of each frame for the next
    faulthandler.enable()
    faulthandler.register(signal.SIGUSR1, chain=True)  # shows where a tracker hangs, then ends it
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        Server(Wire(socket, memory)).serve()
