"""Runs the tracker in the calling process, where a debugger can reach it and nothing contains it."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, redirect_stdout
from dataclasses import replace
from itertools import islice

from harness import machine
from harness.errors import HarnessError
from harness.execution.driver import Driver
from harness.execution.executor import (
    Executor,
    FailedBatch,
    LoadFailure,
    Outcome,
    Progress,
    Setup,
    TrackerFacts,
    failure,
)
from harness.execution.job import Job
from harness.execution.runner import Runner
from harness.execution.workers.copying_driver import CopyingDriver
from harness.execution.workers.facts import facts_of
from harness.trackers.failures import failure_line
from harness.trackers.guest import as_guest, limited_threads
from harness.trackers.loading import load_tracker


class InProcess(Executor):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._cleanup = ExitStack()
        self._facts: TrackerFacts | None = None

    def facts(self) -> TrackerFacts:
        if self._facts:
            return self._facts
        setup = self.setup
        spec = self._cleanup.enter_context(as_guest(setup.spec))
        self._cleanup.enter_context(redirect_stdout(sys.stderr))
        try:
            loaded = load_tracker(spec, setup.devices[0], setup.seed)
            facts = facts_of(loaded, setup)
        except HarnessError:
            raise
        except (Exception, SystemExit) as error:
            raise LoadFailure(failure_line(error), traceback.format_exc()) from error
        self._cleanup.enter_context(limited_threads(setup.threads))
        self._driver = Driver(loaded) if loaded.keeps_own_state else CopyingDriver(loaded)
        self._cleanup.callback(self._driver.close)
        self._facts = replace(facts, may_remember=not facts.takes_batches)
        return self._facts

    def attempt(self, jobs: Iterator[Job], count: int) -> Iterator[Outcome | Progress | FailedBatch]:
        facts, driver = self.facts(), self._driver
        driver.decode_with(machine.decoding_threads(1, self.setup.threads, facts.batch_size))
        runner = Runner(driver, facts)
        frames_before = runner.progress().frames
        while True:
            runner.waiting += islice(jobs, runner.width - len(runner.underway) - len(runner.waiting))
            if runner.is_idle:
                return
            try:
                for outcome in runner.advance():
                    yield replace(outcome, provenance=facts.provenance | {"workers": 0})
            except (Exception, SystemExit) as error:
                if not (failed := [item.job for item in runner.underway.values()]):
                    raise
                runner.underway.clear()
                driver.streams.clear()
                yield failure(failed, failure_line(error), traceback.format_exc())
            frames, underway = runner.progress()
            yield Progress(frames - frames_before, underway)

    def close(self) -> None:
        self._cleanup.close()
