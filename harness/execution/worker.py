"""A worker process: loads one tracker, and serves jobs until its supervisor hangs up."""

import faulthandler
import logging
import os
import pickle
import queue
import signal
import threading
import time
import traceback
from dataclasses import replace
from typing import Any

import cv2

from harness.errors import HarnessError, UsageError
from harness.execution import messages
from harness.execution.driver import Driver
from harness.execution.executor import Order, one_line
from harness.execution.fresh_imports import fresh_imports
from harness.execution.loading import load_tracker
from harness.execution.messages import Assignment, Ended, Notice, Pulse, Ready, Refused

STANDARD_ERROR = 2


class _Forwarder(logging.Handler):
    def __init__(self, worker: "Worker") -> None:
        super().__init__(logging.WARNING)
        self._worker = worker

    def emit(self, record: logging.LogRecord) -> None:
        self._worker.send(Notice(record.getMessage()))


class Worker:
    def __init__(self) -> None:
        # The tracker's own reading and printing must not touch the pipes to the supervisor.
        self._incoming, self._outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(STANDARD_ERROR, 1)
        self._sending = threading.Lock()
        self._assignments: queue.SimpleQueue[Assignment | None] = queue.SimpleQueue()

    def send(self, message: Any) -> None:
        with self._sending:
            self._outgoing.write(pickle.dumps(message))
            self._outgoing.flush()

    def serve(self) -> None:
        order: Order = pickle.load(self._incoming)
        cv2.setNumThreads(order.threads)
        try:
            loaded = load_tracker(order.spec, order.device, order.seed)
        except HarnessError as error:
            return self.send(Refused((UsageError if isinstance(error, UsageError) else HarnessError)(str(error))))
        profile, driver = loaded.profile(order), Driver(loaded.tracker, loaded.watch)
        self.send(Ready(profile, messages.take_output(STANDARD_ERROR)))
        threading.Thread(target=self._listen, daemon=True).start()
        threading.Thread(target=self._beat, args=(driver,), daemon=True).start()
        while True:
            if driver.is_idle or not self._assignments.empty():
                if (assignment := self._assignments.get()) is None:
                    return driver.close()
                driver.decode_with(assignment.decoding_threads)
                driver.waiting += assignment.jobs
            for outcome in driver.advance():
                self.send(Pulse(driver.progress(), 0, 0))
                self.send(replace(outcome, output=messages.take_output(STANDARD_ERROR), inputs=loaded.watch.news()))

    def _listen(self) -> None:
        try:
            for assignment in messages.receive(self._incoming):
                self._assignments.put(assignment)
        except Exception as error:
            self.fail(error)
        self._assignments.put(None)
        time.sleep(10)  # where there are no process groups, nothing else ends a tracker that hangs
        os._exit(1)

    def _beat(self, driver: Driver) -> None:
        last_phase, last_tick, stalled = None, time.monotonic(), 0.0
        while True:
            time.sleep(messages.PULSE_SECONDS)
            phase, tick = (driver.frames_served, driver.frames_in_call), time.monotonic()
            is_stalled = phase == last_phase and not driver.is_idle
            stalled = stalled + messages.awake_seconds(tick - last_tick) if is_stalled else 0.0
            last_phase, last_tick = phase, tick
            self.send(Pulse(driver.progress(), phase[1], stalled))

    def fail(self, error: BaseException) -> None:
        """A tracker that has raised may be in any state, a GPU's included, so its process is not used again."""
        traceback.print_exception(error)
        self.send(Ended(one_line(error)))
        os._exit(1)


def main() -> None:
    worker = Worker()
    logging.getLogger("harness").addHandler(_Forwarder(worker))
    faulthandler.enable()
    if hasattr(signal, "SIGUSR1"):
        faulthandler.register(signal.SIGUSR1, chain=True)  # shows where a tracker hangs, then ends it
    with fresh_imports():
        try:
            worker.serve()
        except BaseException as error:
            worker.fail(error)
