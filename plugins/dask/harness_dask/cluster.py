"""The caller's side: submits jobs to a Dask scheduler, and hands back their outcomes."""

import logging
import math
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import distributed

from harness.errors import HarnessError, UsageError, one_line
from harness.execution.executor import Executor, Outcome, Progress, Setup, TrackerFacts
from harness.execution.job import Job
from harness.trackers.pickling import pickled
from harness.workspace.trajectory import frames_served
from harness_dask import node

log = logging.getLogger("harness.execution.dask")

CONNECT_SECONDS = 10
POLL_SECONDS = 2


class DaskCluster(Executor):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        if len(setup.devices) > 1:
            raise UsageError("On a cluster, start one Dask worker for each GPU, and pass --device cuda.")
        spec = replace(setup.spec, given=setup.spec.given and setup.spec.given.packed())
        sent = pickled(replace(setup, spec=spec, workers=1), spec.info and spec.info.factory)
        self._call = node.Call(uuid.uuid4().hex, sent, str(Path.cwd()))
        self._client = _connect(str(setup.cluster))
        self._loading = self._client.submit(node.load, self._call, pure=False)
        self._running: dict[distributed.Future, list[str]] = {}

    def facts(self) -> TrackerFacts:
        if not self._loading.done() and not self._slots():
            log.info("Waiting for the cluster's first worker.")
        try:
            return self._result(self._loading)
        except distributed.KilledWorker as error:
            raise HarnessError("Every Dask worker that loaded the tracker died.") from error

    def attempt(self, jobs: Iterator[Job], count: int) -> Iterator[Outcome | Progress]:
        first, frames, submitted = self.facts(), 0, 0
        any_done = threading.Event()
        while True:
            slots = max(self._slots(), 1)
            size = min(first.batch_size, math.ceil(count / slots))
            # Enough is queued to keep all busy, and to make an adaptive cluster grow.
            while len(self._running) < 2 * slots + 16 and (batch := list(islice(jobs, size))):
                submitted += 1
                with self._reaching_cluster():
                    future = self._client.submit(node.run, self._call, pickled(batch), pure=False, priority=-submitted)
                future.add_done_callback(lambda _: any_done.set())
                self._running[future] = [job.name for job in batch]
            if not self._running:
                return
            any_done.wait(POLL_SECONDS)
            any_done.clear()
            for future in [future for future in self._running if future.done()]:
                for outcome in self._outcomes(future, first):
                    frames += frames_served(outcome.runs)
                    yield replace(outcome, provenance=outcome.provenance | {"workers": slots, "executor": "dask"})
            yield Progress(frames, 0)

    def _outcomes(self, future: distributed.Future, first: TrackerFacts) -> list[Outcome]:
        names = self._running.pop(future)
        try:
            facts, outcomes = self._result(future)
        except distributed.KilledWorker:
            return [Outcome(name, error="every Dask worker that was given it died") for name in names]
        first.check_same(facts)
        return outcomes

    def _result(self, future: distributed.Future) -> Any:
        with self._reaching_cluster():
            return future.result()

    def _slots(self) -> int:
        with self._reaching_cluster():
            return sum(self._client.nthreads().values())

    @contextmanager
    def _reaching_cluster(self) -> Iterator[None]:
        try:
            yield
        except (HarnessError, distributed.KilledWorker):
            raise
        except Exception as error:
            raise HarnessError(f"The cluster failed ({one_line(error)}). Run again to continue.") from error

    def renew(self) -> None:
        with self._reaching_cluster():
            self._client.run(node.end, self._call.token, on_error="ignore")
        self._call = replace(self._call, token=uuid.uuid4().hex)

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                self._client.cancel([self._loading, *self._running])
                self._client.run(node.end, self._call.token, on_error="ignore")
        # Closing a client that is trying to reconnect logs a traceback, after the cause has been reported.
        logger = logging.getLogger("distributed.client")
        was_disabled, logger.disabled = logger.disabled, True
        try:
            self._client.close()
        finally:
            logger.disabled = was_disabled


def _connect(cluster: str) -> distributed.Client:
    if cluster.endswith(".json") and not Path(cluster).is_file():
        raise UsageError(f"The scheduler file {cluster} does not exist.")
    place = {"scheduler_file" if cluster.endswith(".json") else "address": cluster}
    try:
        return distributed.Client(**place, timeout=CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise UsageError(f"--cluster takes an address such as tcp://host:8786, not {cluster!r}.") from error
    except OSError as error:
        raise HarnessError(f"No Dask scheduler answers at {cluster}.") from error
