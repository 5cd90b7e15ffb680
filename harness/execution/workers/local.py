"""Supervises worker processes on this machine, so that whatever a tracker does costs one sequence."""

from __future__ import annotations

import logging
import math
import queue
import time
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import cycle, islice
from typing import TYPE_CHECKING, Any

from harness import machine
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
from harness.execution.workers.messages import (
    PULSE_SECONDS,
    Assignment,
    Ended,
    Notice,
    Pulse,
    Ready,
    Refused,
    awake_seconds,
)
from harness.execution.workers.process import Inbox, WorkerProcess, is_forked
from harness.trackers.description import Adapter

if TYPE_CHECKING:
    from harness.execution.job import Job

log = logging.getLogger(__name__)

SILENCE_GRACE = 4.0
"""Beyond the time limit, for a worker that sends no pulse because its tracker holds the interpreter's lock."""
EXIT_PATIENCE = 5.0
QUICK_JOB_SECONDS = 0.5
ROOM_FOR_TWO = 8 << 30
"""For trackers whose size is not known yet."""
WORKING_MEMORY = 256 << 20
"""What a worker is expected to need for frames and activations, besides half as much again as it took to load."""


@dataclass(eq=False)
class _Worker:
    process: WorkerProcess
    device: str
    facts: TrackerFacts | None = None
    jobs: list[Job] = field(default_factory=list)
    """In the order in which it starts them."""
    pulse: Pulse = field(default=Pulse(Progress(0, 0), 0, 0))
    silent_seconds: float = 0.0
    last_outcome: float = -math.inf
    is_quick: bool = False
    """Its last job was so short that waiting for the next would show."""


class LocalWorkers(Executor):
    def __init__(self, setup: Setup, folder: str | None = None) -> None:
        """`folder` is the workers' working directory."""
        super().__init__(setup)
        self._folder = folder
        self._inbox: Inbox = queue.SimpleQueue()
        self._workers: dict[WorkerProcess, _Worker] = {}
        self._facts: TrackerFacts | None = None
        self._returned: deque[Job] = deque()
        """Jobs that a lost worker held and had not begun."""
        self._vacant: list[str] = []
        """The device of each worker that is to be started when there is work for it."""
        self._frames_of_lost_workers = 0
        self._notices: set[Notice] = set()
        self._last_tick = time.monotonic()
        self._spare: WorkerProcess | None = None
        """A first run needs a second process, whose interpreter can start while the first loads."""
        self._start(setup.devices[0])
        if not (is_forked(setup) or setup.cluster or setup.reloads) and machine.cores() > 1:
            self._spare = WorkerProcess(setup, self._inbox, folder)
        self._unused_first: WorkerProcess | None = None
        if self._spare and _may_load_together(setup):
            (self._unused_first,) = self._workers
            self._start(setup.devices[0])

    def facts(self) -> TrackerFacts:
        while self._facts is None:
            self._listen()
        return self._facts

    def attempt(self, jobs: Iterator[Job], count: int) -> Iterator[Outcome | Progress | FailedBatch]:
        facts = self.facts()
        devices = worker_devices(self.setup, facts, count)
        size = len(devices)
        self._vacant = self._unused(devices)[: max(size - len(self._workers), 0)]
        self._frames_of_lost_workers -= self._progress().frames
        for worker in self._workers.values():
            worker.is_quick, worker.last_outcome = False, -math.inf
        # A lone batching worker holds a second batch, so that it refills without waiting for us.
        capacity = min(facts.batch_size * (2 if size == 1 < facts.batch_size else 1), math.ceil(count / size))
        threads = machine.decoding_threads(size, self.setup.threads, facts.batch_size)
        if self.setup.cluster:
            threads = min(threads, 4 * (facts.identity.device == "cuda"))  # the node's cores are shared
        outcomes: list[Outcome | FailedBatch] = []
        while True:
            for worker in list(self._workers.values())[-size:]:
                self._assign(worker, jobs, capacity, threads)
            self._returned += islice(jobs, max(len(self._vacant) - len(self._returned), 0) or not self._returned)
            backlog = len(self._returned)
            loading = sum(worker.facts is None for worker in self._workers.values())
            for _ in range(min(len(self._vacant), backlog - loading)):
                self._start(self._vacant.pop(0))
            for item in outcomes:
                yield (
                    replace(item, provenance=facts.provenance | {"workers": size})
                    if isinstance(item, Outcome)
                    else item
                )
            yield self._progress()
            if not backlog and not any(worker.jobs for worker in self._workers.values()):
                return
            outcomes = self._listen()

    def renew(self) -> None:
        """Jobs go to the newest workers. An older one is kept if a run could use it."""
        first, self._unused_first = self._unused_first, None
        if first and first in self._workers:
            self._workers[first] = self._workers.pop(first)
            return
        devices = worker_devices(self.setup, self.facts(), len(self._workers) + 1)
        if len(self._workers) >= len(devices):
            process, worker = self._workers.popitem()
            process.stop(EXIT_PATIENCE if worker.facts else 0)
        self._start((self._unused(devices) or devices)[0])

    def _unused(self, devices: list[str]) -> list[str]:
        return list((Counter(devices) - Counter(worker.device for worker in self._workers.values())).elements())

    def close(self) -> None:
        workers, self._workers = self._workers, {}
        for process in workers:
            process.hang_up()
        if self._spare:
            self._spare.stop()
            self._spare = None
        for process, worker in workers.items():
            process.stop(EXIT_PATIENCE if worker.facts and not worker.jobs else 0)
        while not self._inbox.empty():
            if isinstance(message := self._inbox.get()[1], Notice):
                self._pass_on(message)

    def _start(self, device: str) -> None:
        setup = replace(self.setup, device=device)
        process, self._spare = self._spare or WorkerProcess(setup, self._inbox, self._folder), None
        if not is_forked(setup):
            process.load(setup)
        self._workers[process] = _Worker(process, device)

    def _assign(self, worker: _Worker, jobs: Iterator[Job], capacity: int, threads: int) -> None:
        room = max(capacity, 2 * worker.is_quick) - len(worker.jobs) if worker.facts else 0
        given = [self._returned.popleft() for _ in range(min(room, len(self._returned)))]
        given += islice(jobs, max(room - len(given), 0))
        if given:
            if worker.process is self._unused_first or given[0].replay is None:
                self._unused_first = None
            worker.jobs += given
            worker.process.send(Assignment(given, threads))

    def _progress(self) -> Progress:
        pulses = [worker.pulse.progress for worker in self._workers.values()]
        frames = self._frames_of_lost_workers + sum(pulse.frames for pulse in pulses)
        return Progress(frames, sum(pulse.underway for pulse in pulses))

    def _listen(self) -> list[Outcome | FailedBatch]:
        """Wait briefly for one message and act on it. With none to read, look for workers that are overdue."""
        try:
            process, message = self._inbox.get(timeout=PULSE_SECONDS)
        except queue.Empty:
            outcomes = []
        else:
            if isinstance(message, Notice):
                self._pass_on(message)
            outcomes = self._handle(self._workers[process], message) if process in self._workers else []
        return outcomes + (self._check_clocks() if self._inbox.empty() else [])

    def _handle(self, worker: _Worker, message: Any) -> list[Outcome | FailedBatch]:
        worker.silent_seconds = 0.0
        if isinstance(message, Pulse):
            worker.pulse = message
        elif isinstance(message, Outcome):
            assert worker.facts
            now = time.monotonic()
            worker.is_quick, worker.last_outcome = now - worker.last_outcome < QUICK_JOB_SECONDS, now
            worker.jobs = [job for job in worker.jobs if job.name != message.sequence]
            return [replace(message, reads=worker.facts.reads | message.reads)]
        elif isinstance(message, Ready):
            if self._facts is None and message.output.strip():
                log.warning("%s", message.output.rstrip())
            self._facts = self._facts or message.facts
            self._facts.check_same(message.facts)
            worker.facts = message.facts
        elif isinstance(message, Refused):
            raise message.error
        elif isinstance(message, Ended):
            return self._lose(worker, message.error)
        return []

    def _pass_on(self, notice: Notice) -> None:
        """Once, however many workers say it."""
        if notice not in self._notices:
            self._notices.add(notice)
            log.warning("%s", notice.text)

    def _check_clocks(self) -> list[Outcome | FailedBatch]:
        now = time.monotonic()
        elapsed, self._last_tick = awake_seconds(now - self._last_tick), now
        outcomes = []
        for worker in list(self._workers.values()):
            worker.silent_seconds += elapsed
            if worker.silent_seconds > 1 and worker.process.has_exited:  # a child of its own holds the pipe open
                outcomes += self._lose(worker, None)
            elif reason := self._overdue(worker):
                worker.process.interrupt()
                outcomes += self._lose(worker, reason)
        return outcomes

    def _overdue(self, worker: _Worker) -> str | None:
        setup, pulse = self.setup, worker.pulse
        if worker.facts is None:
            is_late = worker.silent_seconds > setup.load_timeout
            return f"it took longer than --load-timeout ({setup.load_timeout:g} s)" if is_late else None
        limit = setup.timeout * max(min(len(worker.jobs), worker.facts.batch_size), 1)
        allowed = setup.timeout * pulse.frames_in_call or max(limit, setup.load_timeout)
        is_late = pulse.stalled_seconds > allowed or worker.silent_seconds > limit + SILENCE_GRACE
        return (
            f"it timed out: no answer within --timeout ({setup.timeout:g} s a frame)"
            if worker.jobs and is_late
            else None
        )

    def _lose(self, worker: _Worker, reason: str | None) -> list[Outcome | FailedBatch]:
        del self._workers[worker.process]
        ending, output = worker.process.stop(patience=2)
        self._frames_of_lost_workers += worker.pulse.progress.frames
        if worker.facts is None:
            if not any(other.facts for other in self._workers.values()):
                raise LoadFailure(reason or ending, output)
            log.warning(
                "One more worker could not load the tracker, so the run goes on without it: %s", reason or ending
            )
            return []
        self._vacant.append(worker.device)
        begun, waiting = worker.jobs[: worker.facts.batch_size], worker.jobs[worker.facts.batch_size :]
        self._returned.extendleft(reversed(waiting))
        return [failure(begun, reason or ending, output)] if begun else []


def _may_load_together(setup: Setup) -> bool:
    """A checkout's weights are on disk already, so on a CPU a second worker need not wait for the first."""
    is_on_cpu = setup.device == "cpu" or (setup.device == "auto" and not machine.may_have_gpu())
    wants_several = (setup.workers or machine.cores() // setup.threads) > 1
    has_room = wants_several and machine.available_memory() > ROOM_FOR_TWO
    return isinstance(setup.spec.info, Adapter) and is_on_cpu and has_room


def worker_devices(setup: Setup, facts: TrackerFacts, jobs: int) -> list[str]:
    """The device of each worker to run, the first worker's first."""
    devices = setup.devices
    if facts.identity.device == "cuda":
        if devices in (["auto"], ["cuda"]):
            devices = devices + [f"cuda:{index}" for index in range(1, facts.gpus)]
        wanted = len(devices)
    else:
        wanted = machine.cores() // setup.threads
    affordable = machine.available_memory() // (facts.memory * 3 // 2 + WORKING_MEMORY)
    return list(islice(cycle(devices), max(min(setup.workers or min(wanted, affordable), jobs), 1)))
