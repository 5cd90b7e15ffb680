"""A worker process: loads one tracker, and serves jobs until its supervisor hangs up."""

import faulthandler
import logging
import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from dataclasses import replace
from itertools import takewhile
from typing import Any

import PIL.TiffImagePlugin  # noqa: F401 (it reads EXIF; here no run waits for it, or takes it for the tracker's)

from harness.errors import HarnessError, UsageError
from harness.execution.driver import IN_CALL, SERVED, Driver
from harness.execution.executor import Setup, TrackerFacts
from harness.execution.runner import Runner
from harness.execution.workers import messages
from harness.execution.workers.copying_driver import CopyingDriver
from harness.execution.workers.facts import facts_of
from harness.execution.workers.forking_driver import ForkingDriver
from harness.execution.workers.messages import Assignment, Ended, Notice, Pulse, Ready, Refused
from harness.trackers.failures import failure_line
from harness.trackers.inputs.reads import Reads
from harness.trackers.inputs.watch import OWN_THREADS
from harness.trackers.loading import LoadedTracker, load_tracker
from harness.trackers.state import forks
from harness.trackers.state.imports import fresh_imports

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
        self._sending = sending = threading.Lock()
        if forks.IS_AVAILABLE:
            os.register_at_fork(before=sending.acquire, after_in_parent=sending.release, after_in_child=sending.release)
        self._assignments: queue.SimpleQueue[Assignment | None] = queue.SimpleQueue()

    def send(self, message: Any) -> None:
        with self._sending:
            self._outgoing.write(pickle.dumps(message))
            self._outgoing.flush()

    def serve(self, setup: Setup | None) -> None:
        """A worker that was forked has its setup already, and the modules of whoever forked it."""
        preloaded = set() if setup else set(sys.modules)
        if not (setup := setup or next(messages.receive(self._incoming), None)):
            return None  # a spare that was not needed
        try:
            driver, facts = _load(setup, preloaded)
        except HarnessError as error:
            return self.send(Refused((UsageError if isinstance(error, UsageError) else HarnessError)(str(error))))
        runner = Runner(driver, facts)
        self.send(Ready(facts, messages.take_output(STANDARD_ERROR)))
        threading.Thread(target=self._listen, name=OWN_THREADS, daemon=True).start()
        threading.Thread(target=self._beat, args=(runner,), name=OWN_THREADS, daemon=True).start()
        while True:
            if runner.is_idle or not self._assignments.empty():
                if (assignment := self._assignments.get()) is None:
                    return driver.close()
                driver.decode_with(assignment.decoding_threads)
                runner.waiting += assignment.jobs
            for outcome in runner.advance():
                self.send(Pulse(runner.progress(), 0, 0))
                self.send(replace(outcome, output=messages.take_output(STANDARD_ERROR)))

    def _listen(self) -> None:
        try:
            for assignment in takewhile(bool, messages.receive(self._incoming)):
                self._assignments.put(assignment)
        except Exception as error:
            self.fail(error)
        self._assignments.put(None)
        time.sleep(10)  # where there are no process groups, nothing else ends a tracker that hangs
        os._exit(1)

    def _beat(self, runner: Runner) -> None:
        last_phase, last_tick, stalled = None, time.monotonic(), 0.0
        while True:
            time.sleep(messages.PULSE_SECONDS)
            phase, tick = (runner.driver.tally[SERVED], runner.driver.tally[IN_CALL]), time.monotonic()
            is_stalled = phase == last_phase and not runner.is_idle
            stalled = stalled + messages.awake_seconds(tick - last_tick) if is_stalled else 0.0
            last_phase, last_tick = phase, tick
            self.send(Pulse(runner.progress(), phase[1], stalled))

    def fail(self, error: BaseException) -> None:
        """A tracker that has raised may be in any state, a GPU's included, so its process is not used again."""
        traceback.print_exception(error)
        self.send(Ended(failure_line(error)))
        os._exit(1)


def _load(setup: Setup, preloaded: set[str]) -> tuple[Driver | ForkingDriver, TrackerFacts]:
    def load() -> LoadedTracker:
        loaded = load_tracker(setup.spec, setup.device, setup.seed, preloaded)
        loaded.has_own_process = not setup.spec.given
        return loaded

    def load_again() -> tuple[LoadedTracker, Reads]:
        again = load()
        facts = facts_of(again, setup)
        (setup.reloads or facts).check_same(facts)
        return again, facts.reads

    if setup.reloads:
        return ForkingDriver(load_again), replace(setup.reloads, may_remember=False)
    threads, connections = forks.thread_count(), forks.connections()
    loaded = load()
    facts = facts_of(loaded, setup)
    if loaded.keeps_own_state:
        return Driver(loaded), replace(facts, may_remember=not facts.takes_batches)
    is_alone = forks.thread_count() <= threads and forks.connections() <= connections and not forks.has_children()
    if forks.IS_AVAILABLE and is_alone and not forks.holds_gpu():
        return ForkingDriver(lambda: (loaded, {}), loaded), facts
    return CopyingDriver(loaded), replace(facts, may_remember=True)


def main(setup: Setup | None = None) -> None:
    worker = Worker()
    logger = logging.getLogger("harness")
    logger.handlers, logger.propagate = [_Forwarder(worker)], False
    faulthandler.enable()
    if hasattr(signal, "SIGUSR1"):
        faulthandler.register(signal.SIGUSR1, chain=True)  # shows where a tracker hangs, then ends it
    with fresh_imports():
        try:
            worker.serve(setup)
        except BaseException as error:
            worker.fail(error)
