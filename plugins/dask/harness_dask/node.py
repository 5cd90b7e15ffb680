"""What runs in a Dask worker. The tracker is in a supervised process of its own, so it cannot take the node down."""

import pickle
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from harness.execution import efo
from harness.execution.executor import Outcome, TrackerFacts
from harness.execution.workers.local import LocalWorkers

IDLE_SECONDS = 60
"""A loaded tracker waits this long for another task, in case its caller has died without a word."""


@dataclass(frozen=True)
class Call:
    """One tracker's run, as every task of it is told."""

    token: str
    setup: bytes
    folder: str


_lock = threading.Lock()
_idle: dict[LocalWorkers, tuple[str, threading.Timer]] = {}
_ended: set[str] = set()


def load(call: Call) -> TrackerFacts:
    with _loaded(call) as workers:
        return workers.facts()


def run(call: Call, pickled_jobs: bytes) -> tuple[TrackerFacts, list[Outcome]]:
    jobs, unit, outcomes = pickle.loads(pickled_jobs), efo.unit(), []
    with _loaded(call) as workers:
        for event in workers.run(iter(jobs), len(jobs)):
            if call.token in _ended:
                break
            if isinstance(event, Outcome):
                outcomes.append(replace(event, efo_unit=unit))
        return workers.facts(), outcomes


def end(token: str) -> None:
    """Stop this run's trackers, the busy ones too."""
    with _lock:
        _ended.add(token)
    while workers := _take_idle(token):
        workers.close()


@contextmanager
def _loaded(call: Call) -> Iterator[LocalWorkers]:
    """A tracker that an earlier task loaded, else a new one."""
    folder = call.folder if Path(call.folder).is_dir() else None
    workers = _take_idle(call.token) or LocalWorkers(pickle.loads(call.setup), folder)
    is_kept = False
    try:
        yield workers
        with _lock:
            if is_kept := call.token not in _ended:
                timer = threading.Timer(IDLE_SECONDS, _expire, [workers])
                timer.daemon = True
                _idle[workers] = call.token, timer
                timer.start()
    finally:
        if not is_kept:
            workers.close()


def _take_idle(token: str) -> LocalWorkers | None:
    with _lock:
        workers = next((workers for workers, (owner, _) in _idle.items() if owner == token), None)
        if workers:
            _idle.pop(workers)[1].cancel()
        return workers


def _expire(workers: LocalWorkers) -> None:
    with _lock:
        was_idle = _idle.pop(workers, None)
    if was_idle:
        workers.close()
