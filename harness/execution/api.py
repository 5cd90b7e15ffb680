"""`harness.run`."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from harness import registry
from harness.errors import HarnessError, UsageError
from harness.execution.executor import FRAME_TIMEOUT, LOAD_TIMEOUT, Executor, Order
from harness.execution.plan import Plan
from harness.execution.session import Session
from harness.execution.spec import TrackerSpec
from harness.results.dataset_copies import find_dataset
from harness.results.result_set import ResultSet
from harness.results.workspace import Workspace
from harness.wording import listed

log = logging.getLogger(__name__)

TrackerLike = str | type | TrackerSpec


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
    workspace: str | Path | None = None,
) -> list[ResultSet]:
    """Do what `harness run` does, and return each tracker's result set.

    A tracker is a SPEC or a class. If anything failed, `HarnessError` is raised once the rest is done.
    """
    _check_least(max_frames=(max_frames, 2), repetitions=(repetitions, 1), workers=(workers, 0))
    _check_least(threads=(threads, 1), batch=(batch, 1), timeout=(timeout, 0.001), load_timeout=(load_timeout, 0.001))
    specs = _specs(tracker, name)
    own_shard = _parse_shard(shard or "1/1")
    store, benchmark = Workspace(workspace), registry.find("dataset", dataset)
    store.result_sets()  # refuses results of a newer format before anything is written
    chosen = registry.find("protocol", protocol or benchmark.protocol)
    if chosen.is_timed:
        if batch not in (None, 1):
            raise UsageError(f"{chosen.name} judges the speed of one stream, so it cannot be batched.")
        batch, workers = 1, 1 if workers is None and not cluster else workers
    orders = [
        Order(spec, checked_device(device), workers, threads, batch, seed, timeout or FRAME_TIMEOUT,
              load_timeout or LOAD_TIMEOUT, cluster)
        for spec in specs
    ]  # fmt: skip
    executor_class = _executor_class(workers, cluster)

    with ExitStack() as stack:
        # The first tracker loads while the dataset is checked.
        first: Executor | None = stack.enter_context(executor_class(orders[0]))
        wanted = sequence_names(sequences)
        copy = find_dataset(store, benchmark.name, data, sequences=wanted, download=True, remember=True)
        plan = Plan(copy, chosen, max_frames, repetitions, seed)
        plan.check(copy.select(wanted))
        for sequence, problem in plan.problems.items():
            log.error("%s is left out: %s", sequence, problem)

        sets = []
        errors = [HarnessError(f"{listed(list(plan.problems))} could not be run.")] if plan.problems else []
        for order in orders:
            session = Session(name or order.spec.text, plan, store)
            try:
                with first or executor_class(order) as executor:
                    sets.append(session.run(executor, plan.share(*own_shard)))
            except HarnessError as error:
                errors.append(error)
                if order is not orders[-1]:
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


def _check_least(**limits: tuple[float | None, float]) -> None:
    for name, (value, least) in limits.items():
        if value is not None and not value >= least:
            raise UsageError(f"--{name.replace('_', '-')} must be at least {least}, not {value}.")


def _specs(tracker: TrackerLike | Iterable[TrackerLike], name: str | None) -> list[TrackerSpec]:
    given = tracker if isinstance(tracker, Iterable) and not isinstance(tracker, str) else [tracker]
    specs: dict[str, TrackerSpec] = {}
    for spec in (TrackerSpec.of(item).checked() for item in given):
        if specs.setdefault(spec.text, spec).code != spec.code:
            raise UsageError(f"Two trackers are called {spec.text}. Run each by itself, with a name.")
    if not specs:
        raise UsageError("Name a tracker.")
    if name is not None and len(specs) > 1:
        raise UsageError("--name labels one tracker. Run each by itself.")
    if name is not None and not (name.strip() and name.isprintable()):
        raise UsageError(f"--name must be one line of text, not {name!r}.")
    return list(specs.values())


def sequence_names(sequences: str | Iterable[str] | None) -> list[str] | None:
    if sequences is None:
        return None
    names = [name.strip() for name in sequences.split(",")] if isinstance(sequences, str) else list(sequences)
    if not any(names):
        raise UsageError("Name at least one sequence.")
    return list(filter(None, names))


def _parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"--shard takes I/N with I from 1 to N, such as 2/8, not {text!r}.")
    return int(match[1]), int(match[2])


def checked_device(text: str) -> str:
    device = text.replace(" ", "").lower()
    if not re.fullmatch(r"auto|cpu|cuda|cuda:\d+(,cuda:\d+)*", device):
        raise UsageError(f"--device takes auto, cpu, cuda or a list such as cuda:0,cuda:1, not {text!r}.")
    return device


def _executor_class(workers: int | None, cluster: str | None) -> type[Executor]:
    if not cluster:
        return registry.find("executor", "in-process" if workers == 0 else "local")
    if workers is not None:
        raise UsageError("--workers does not go with --cluster: each thread of a Dask worker runs one tracker.")
    if all(executor.name != "dask" for executor in registry.described("executor")):
        raise UsageError("--cluster needs the plugin in plugins/dask. Install it here and on every node.")
    return registry.find("executor", "dask")
