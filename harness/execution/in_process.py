"""Runs the tracker in the calling process, where a debugger can reach it and nothing contains it."""

import os
import sys
import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, redirect_stdout
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2
import psutil
import threadpoolctl

from harness.errors import HarnessError
from harness.execution import machine
from harness.execution.driver import Driver
from harness.execution.executor import Executor, LoadFailure, Order, Outcome, Profile, Progress, one_line
from harness.execution.fresh_imports import fresh_imports, is_fresh
from harness.execution.job import Job
from harness.execution.loading import load_tracker
from harness.execution.source import Source


class InProcess(Executor):
    def __init__(self, order: Order) -> None:
        super().__init__(order)
        self._cleanup = ExitStack()

    def profile(self) -> Profile:
        order = self.order
        self._cleanup.enter_context(fresh_imports())
        self._cleanup.enter_context(redirect_stdout(sys.stderr))
        try:
            self._loaded = load_tracker(order.spec, order.devices[0], order.seed)
            profile = self._loaded.profile(order)
        except HarnessError:
            raise
        except (Exception, SystemExit) as error:
            raise LoadFailure(one_line(error), traceback.format_exc()) from error
        self._limit_threads()
        self._driver = Driver(self._loaded.tracker, self._loaded.watch)
        self._cleanup.callback(self._driver.close)
        self._provenance = profile.provenance | {"workers": 0}
        profile.identity["source"] += _doubt(self._loaded.source)
        return profile

    def _limit_threads(self) -> None:
        """As in a worker, since the number of threads can change sums in their last digit."""
        threads = self.order.threads
        for library in filter(None, [sys.modules.get("torch")]):
            self._cleanup.callback(library.set_num_threads, library.get_num_threads())
            library.set_num_threads(threads)
        self._cleanup.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(threads)
        self._cleanup.enter_context(threadpoolctl.threadpool_limits(threads))

    def run(self, jobs: Iterator[Job], count: int) -> Iterator[Outcome | Progress]:
        driver = self._driver
        driver.decode_with(machine.decoding_threads(1, self.order.threads, driver.width))
        suspects: deque[Job] = deque()
        is_alone = False
        while True:
            if driver.is_idle:
                is_alone = bool(suspects)
                driver.waiting += [suspects.popleft()] if is_alone else []
            if not is_alone:
                driver.waiting += islice(jobs, driver.width - len(driver.streams) - len(driver.waiting))
            if driver.is_idle:
                return
            try:
                outcomes = []
                for outcome in driver.advance():
                    outcomes.append(outcome)
            except (Exception, SystemExit) as error:
                failed = [stream.job for stream in driver.streams]
                driver.streams.clear()
                if len(failed) == 1:
                    outcomes.append(Outcome(failed[0].name, error=one_line(error), output=traceback.format_exc()))
                elif failed:
                    suspects += failed
                else:
                    raise
            for outcome in outcomes:
                yield replace(outcome, inputs=self._loaded.watch.news(), provenance=self._provenance)
            yield driver.progress()

    def close(self) -> None:
        self._cleanup.close()


def _doubt(source: Source) -> str:
    """Not empty if this process may hold older code than was hashed. Then no other continues its results."""
    began = psutil.Process().create_time()
    edited = {path for path in source.files if path.stat().st_mtime > began}
    names = tuple(path.name for path in edited)
    for module in list(sys.modules.values()) if edited else ():
        file = getattr(module, "__dict__", {}).get("__file__")
        if str(file).endswith(names) and not is_fresh(module) and Path(str(file)).resolve() in edited:
            return f" as imported by process {os.getpid()} of {began}"
    return ""
