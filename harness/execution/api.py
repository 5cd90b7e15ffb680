"""`harness.run`."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness import registry
from harness.arguments import check_label, checked_device, sequence_names
from harness.errors import HarnessError, UsageError
from harness.execution.executor import FRAME_TIMEOUT, LOAD_TIMEOUT, Executor, Setup
from harness.trackers.spec import TrackerLike, TrackerSpec
from harness.wording import listed
from harness.workspace.result_set import ResultSet
from harness.workspace.store import Workspace

log = logging.getLogger(__name__)


def run(
    tracker: TrackerLike | Iterable[TrackerLike],
    dataset: str,
    *,
    name: str | None = None,
    data: str | Path | None = None,
    protocol: str | None = None,
    sequences: str | Iterable[str] | None = None,
    max_frames: int | None = None,
    repetitions: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    threads: int = 1,
    batch: int | None = None,
    device: str = "auto",
    timeout: float | None = None,
    load_timeout: float | None = None,
    shard: str | None = None,
    cluster: str | None = None,
    force: bool = False,
    workspace: str | Path | None = None,
) -> list[ResultSet]:
    """Do what `harness run` does, and return each tracker's result set.

    A tracker is a SPEC, a class or an instance. If anything failed, `HarnessError` is raised once the rest is done.
    """
    _check_least(max_frames=(max_frames, 2), repetitions=(repetitions, 1), workers=(workers, 0))
    _check_least(threads=(threads, 1), batch=(batch, 1), timeout=(timeout, 0.001), load_timeout=(load_timeout, 0.001))
    specs = _specs(tracker, name)
    own_shard = _parse_shard(shard or "1/1")
    store, benchmark = Workspace(workspace), registry.find("dataset", dataset)
    store.result_sets()  # refuses results of a newer format before anything is written
    wanted = sequence_names(sequences)
    setups = [
        Setup(spec, checked_device(device), workers, threads, batch, seed, timeout or FRAME_TIMEOUT,
              load_timeout or LOAD_TIMEOUT, cluster)
        for spec in specs
    ]  # fmt: skip
    _check_cluster(workers, cluster)

    with ExitStack() as stack:
        # The first tracker loads while NumPy is imported here and the dataset is checked.
        first: Executor | None = stack.enter_context(_executor_for(setups[0]))
        from harness.execution.plan import Plan
        from harness.execution.session import Session
        from harness.workspace.dataset_copies import find_dataset

        chosen = registry.find("protocol", protocol or benchmark.protocol)
        if chosen.is_timed:
            stack.close()
            setups = [_as_one_stream(setup, chosen.name) for setup in setups]
            first = stack.enter_context(_executor_for(setups[0]))
        copy = find_dataset(store, benchmark.name, data, sequences=wanted, download=True, remember=True)
        plan = Plan(copy, chosen, max_frames, repetitions, seed)
        plan.check(copy.select(wanted, chosen.name))
        for sequence, problem in plan.problems.items():
            log.error("%s is left out: %s", sequence, problem)

        sets = []
        errors = [HarnessError(f"{listed(list(plan.problems))} could not be run.")] if plan.problems else []
        for setup in setups:
            session = Session(name or setup.spec.text, plan, store, force)
            try:
                sets.append(session.run(first or _executor_for(setup), _executor_for, plan.share(*own_shard)))
            except HarnessError as error:
                errors.append(error)
                if setup is not setups[-1]:
                    log.error("%s", error)
            if session.failed:
                errors.append(HarnessError(f"{session.label} failed on {listed(session.failed)}. Run again to retry."))
            first = None
    if len(errors) > 1:
        kind = UsageError if all(isinstance(error, UsageError) for error in errors) else HarnessError
        raise kind(" ".join(map(str, errors)))
    if errors:
        raise errors[0]
    return sets


def _as_one_stream(setup: Setup, protocol: str) -> Setup:
    if setup.batch not in (None, 1):
        raise UsageError(f"{protocol} judges the speed of one stream, so it cannot be batched.")
    return replace(setup, batch=1, workers=1 if setup.workers is None and not setup.cluster else setup.workers)


def _check_least(**limits: tuple[float | None, float]) -> None:
    for name, (value, least) in limits.items():
        if value is not None and not value >= least:
            raise UsageError(f"--{name.replace('_', '-')} must be at least {least}, not {value}.")


def _specs(tracker: TrackerLike | Iterable[TrackerLike], name: str | None) -> list[TrackerSpec]:
    is_one = isinstance(tracker, str) or not isinstance(tracker, Iterable) or hasattr(tracker, "init")
    given: Any = [tracker] if is_one else tracker
    specs: dict[str, TrackerSpec] = {}
    for spec in (TrackerSpec.of(item).checked() for item in given):
        if specs.setdefault(spec.text, spec).given_digest != spec.given_digest:
            raise UsageError(f"Two trackers are called {spec.text}. Run each by itself, with a name.")
    if not specs:
        raise UsageError("Name a tracker.")
    if name is not None and len(specs) > 1:
        raise UsageError("--name labels one tracker. Run each by itself.")
    check_label(name)
    return list(specs.values())


def _parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"--shard takes I/N with I from 1 to N, such as 2/8, not {text!r}.")
    return int(match[1]), int(match[2])


def _check_cluster(workers: int | None, cluster: str | None) -> None:
    if cluster and workers is not None:
        raise UsageError("--workers does not go with --cluster: each thread of a Dask worker runs one tracker.")
    if cluster and all(executor.name != "dask" for executor in registry.described("executor")):
        raise UsageError("--cluster needs the plugin in plugins/dask. Install it here and on every node.")


def _executor_for(setup: Setup) -> Executor:
    given = setup.spec.given
    if given and not setup.cluster and setup.workers != 0 and not given.can_fork(setup.threads):
        log.info("%s runs in this process, whose GPU or threads a worker could not share.", setup.spec.text)
        setup = replace(setup, workers=0)
    name = "dask" if setup.cluster else "in-process" if setup.workers == 0 else "local"
    return registry.find("executor", name)(setup)
