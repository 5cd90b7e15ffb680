"""`harness.run`."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness import registry
from harness.arguments import check_label, check_least, checked_device
from harness.errors import HarnessError, UsageError
from harness.execution.executor import FRAME_TIMEOUT, LOAD_TIMEOUT, Executor, Setup
from harness.execution.grid import Grid, Variant, variants
from harness.execution.loader import Loader
from harness.trackers.spec import TrackerLike, TrackerSpec
from harness.wording import listed
from harness.workspace.result_set import ResultSet
from harness.workspace.store import Workspace

if TYPE_CHECKING:
    from harness.workspace.several_datasets import Data

log = logging.getLogger(__name__)


def run(
    tracker: TrackerLike | Iterable[TrackerLike],
    dataset: str | Iterable[str],
    *,
    name: str | None = None,
    grid: Grid | None = None,
    data: Data = None,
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
    """Do what `harness run` does, and return the result sets: each tracker's, on each dataset in turn.

    A tracker is a SPEC, a class or an instance. If anything failed, `HarnessError` is raised once the rest is done.
    """
    check_least(max_frames=(max_frames, 2), repetitions=(repetitions, 1), workers=(workers, 0))
    check_least(threads=(threads, 1), batch=(batch, 1), timeout=(timeout, 0.001), load_timeout=(load_timeout, 0.001))
    entrants = _variants(tracker, name, grid)
    own_shard = _parse_shard(shard or "1/1")
    store = Workspace(workspace)
    store.result_sets()  # refuses results of a newer format before anything is written
    setups = [
        Setup(variant.spec, checked_device(device), workers, threads, batch, seed, timeout or FRAME_TIMEOUT,
              load_timeout or LOAD_TIMEOUT, cluster)
        for variant in entrants
    ]  # fmt: skip
    _check_cluster(workers, cluster)

    with closing(Loader(_executor_for)) as loader:
        # The first tracker loads while NumPy is imported here and the datasets are checked.
        loader.start(setups[0])
        from harness.execution.plan import Plan
        from harness.execution.session import Session
        from harness.workspace.dataset_copies import find_dataset
        from harness.workspace.several_datasets import requests

        plans, sets, errors = [], [], []
        for benchmark, folder, wanted in requests(store, dataset, data, sequences):
            chosen = registry.find("protocol", protocol or benchmark.protocol)
            if chosen.is_timed and batch not in (None, 1):
                raise UsageError(f"{chosen.name} judges the speed of one stream, so it cannot be batched.")
            copy = find_dataset(store, benchmark.name, folder, sequences=wanted, download=True, remember=True)
            plans.append(plan := Plan(copy, chosen, max_frames, repetitions, seed))
            plan.check(copy.select(wanted, chosen.name))
            for sequence, problem in plan.problems.items():
                log.error("%s is left out: %s", sequence, problem)
            errors += [HarnessError(f"{listed(list(plan.problems))} could not be run.")] if plan.problems else []

        for variant, setup in zip(entrants, setups, strict=True):
            timed = _as_one_stream(setup)
            for plan in plans:
                if len(plans) > 1:
                    log.info("%s on %s:", variant.label, plan.dataset.benchmark.name)
                session = Session(variant, plan, store, force)
                loader.start(timed if plan.protocol.is_timed else setup)
                try:
                    sets.append(session.run(loader, plan.share(*own_shard)))
                except HarnessError as error:
                    errors.append(error)
                    loader.close()  # it may be in the middle of a job
                    if setup is not setups[-1] or plan is not plans[-1]:
                        log.error("%s", error)
                if session.failed:
                    failed = listed(session.failed)
                    errors.append(HarnessError(f"{variant.label} failed on {failed}. Run again to retry."))
                if not session.has_loaded:
                    break
    if len(errors) > 1:
        kind = UsageError if all(isinstance(error, UsageError) for error in errors) else HarnessError
        raise kind(" ".join(map(str, errors)))
    if errors:
        raise errors[0]
    return sets


def _as_one_stream(setup: Setup) -> Setup:
    return replace(setup, batch=1, workers=1 if setup.workers is None and not setup.cluster else setup.workers)


def _variants(tracker: TrackerLike | Iterable[TrackerLike], name: str | None, grid: Grid | None) -> list[Variant]:
    is_one = isinstance(tracker, str) or not isinstance(tracker, Iterable) or hasattr(tracker, "init")
    given: Any = [tracker] if is_one else tracker
    specs: dict[str, TrackerSpec] = {}
    for spec in map(TrackerSpec.of, given):
        if specs.setdefault(spec.text, spec).given_digest != spec.given_digest:
            raise UsageError(f"Two trackers are called {spec.text}. Run each by itself, with a name.")
    if not specs:
        raise UsageError("Name a tracker.")
    if name is not None and len(specs) > 1:
        raise UsageError("--name labels one tracker. Run each by itself.")
    check_label(name)
    return [variant for spec in specs.values() for variant in variants(spec, name, grid)]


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
