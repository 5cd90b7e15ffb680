"""Runs the tracker in the calling process, where a debugger can reach it and nothing contains it."""

import sys
import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, redirect_stdout
from dataclasses import replace
from itertools import islice

from harness.errors import HarnessError
from harness.execution import machine
from harness.execution.driver import Driver
from harness.execution.executor import Executor, LoadFailure, Order, Outcome, Profile, Progress, one_line
from harness.execution.fresh.copying_driver import CopyingDriver
from harness.execution.guest import as_guest, limited_threads
from harness.execution.job import Job
from harness.execution.loading import load_tracker
from harness.execution.runner import Runner


class InProcess(Executor):
    def __init__(self, order: Order) -> None:
        super().__init__(order)
        self._cleanup = ExitStack()
        self._profile: Profile | None = None

    def profile(self) -> Profile:
        if self._profile:
            return self._profile
        order = self.order
        spec = self._cleanup.enter_context(as_guest(order.spec))
        self._cleanup.enter_context(redirect_stdout(sys.stderr))
        try:
            loaded = load_tracker(spec, order.devices[0], order.seed)
            profile = loaded.profile(order)
        except HarnessError:
            raise
        except (Exception, SystemExit) as error:
            raise LoadFailure(one_line(error), traceback.format_exc()) from error
        self._cleanup.enter_context(limited_threads(order.threads))
        self._driver = Driver(loaded) if loaded.keeps_own_state else CopyingDriver(loaded)
        self._cleanup.callback(self._driver.close)
        self._profile = replace(profile, is_copied=not loaded.keeps_own_state)
        return self._profile

    def run(self, jobs: Iterator[Job], count: int) -> Iterator[Outcome | Progress]:
        profile, driver = self.profile(), self._driver
        driver.decode_with(machine.decoding_threads(1, self.order.threads, profile.batch_size))
        runner = Runner(driver, profile)
        frames_before = runner.progress().frames
        suspects: deque[Job] = deque()
        is_alone = False
        while True:
            if runner.is_idle:
                is_alone = bool(suspects)
                runner.waiting += [suspects.popleft()] if is_alone else []
            if not is_alone:
                runner.waiting += islice(jobs, runner.width - len(runner.underway) - len(runner.waiting))
            if runner.is_idle:
                return
            try:
                outcomes = []
                for outcome in runner.advance():
                    outcomes.append(outcome)
            except (Exception, SystemExit) as error:
                failed = [item.job for item in runner.underway.values()]
                runner.underway.clear()
                driver.streams.clear()
                if len(failed) == 1:
                    outcomes.append(Outcome(failed[0].name, error=one_line(error), output=traceback.format_exc()))
                elif failed:
                    suspects += failed
                else:
                    raise
            for outcome in outcomes:
                yield replace(outcome, provenance=profile.provenance | {"workers": 0})
            frames, underway = runner.progress()
            yield Progress(frames - frames_before, underway)

    def close(self) -> None:
        self._cleanup.close()
