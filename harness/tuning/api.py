"""`harness.tune`."""

import hashlib
import importlib.util
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import filelock

from harness import registry
from harness.arguments import one_or_many, sequence_names
from harness.errors import HarnessError, UsageError, unknown
from harness.metrics.metric import Metric
from harness.scoring.board import boards
from harness.scoring.score import Score
from harness.scoring.statistics import paired_p
from harness.trackers.direct import contained
from harness.trackers.spec import TrackerLike, TrackerSpec
from harness.trackers.state.imports import fresh_imports
from harness.tuning.bench import Bench
from harness.tuning.split import split
from harness.workspace.dataset_copies import find_dataset
from harness.workspace.store import Workspace

log = logging.getLogger(__name__)


def tune(
    tracker: TrackerLike,
    dataset: str,
    *,
    search: str | Iterable[str] = (),
    trials: int = 30,
    metric: str | None = None,
    data: str | Path | None = None,
    protocol: str | None = None,
    sequences: str | Iterable[str] | None = None,
    held_out: str | Iterable[str] | None = None,
    max_frames: int | None = None,
    repetitions: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    threads: int = 1,
    batch: int | None = None,
    device: str = "auto",
    timeout: float | None = None,
    cluster: str | None = None,
    workspace: str | Path | None = None,
) -> dict[str, Any]:
    """Do what `harness tune` does, and return what its `--json` prints."""
    if importlib.util.find_spec("optuna") is None:
        raise HarnessError("Tuning needs Optuna, which is the `tune` extra. Install it: python -m pip install optuna")
    from harness.tuning.space import named_files, search_space
    from harness.tuning.study import Study

    spec, store = TrackerSpec.of(tracker).checked(), Workspace(workspace)
    store.result_sets()  # refuses results of a newer format before anything is written
    with contained(f"{spec.text} cannot be loaded"), fresh_imports():
        parameters = spec.describe().parameters
    space = search_space(parameters, spec.settings, one_or_many(search))
    wanted, wanted_out = sequence_names(sequences), sequence_names(held_out)
    copy = find_dataset(
        store, dataset, data, sequences=wanted and wanted + (wanted_out or []), download=True, remember=True
    )
    if copy.benchmark.rules.hidden_truth:
        raise UsageError(f"{copy.benchmark.name} withholds its ground truth, so there is nothing to tune on.")
    if metric and metric not in (known := [item.name for item in registry.described("metric") if not item.axis]):
        raise unknown("metric", metric, known)
    protocol = registry.find("protocol", protocol or copy.benchmark.protocol).name
    searched, kept_out = split(copy, copy.select(wanted, protocol), wanted_out and copy.select(wanted_out))
    log.info("Searching on %d sequences. Held out: %s.", len(searched), ", ".join(kept_out))

    options: dict[str, Any] = {
        "dataset": copy.benchmark.name,
        "data": copy.root,
        "protocol": protocol,
        "max_frames": max_frames,
        "repetitions": repetitions,
        "seed": seed,
    }
    folder = store.root / "tuning" / _digest(spec.text, searched, options)
    options |= {"workers": workers, "threads": threads, "batch": batch}
    options |= {"device": device, "timeout": timeout, "cluster": cluster}
    with _locked(folder), _quiet("optuna"), _quiet("harness.execution"):
        bench = Bench(spec, folder, searched, options)
        on_search = bench.score({}, searched, bench.defaults_workspace)
        goal = _goal(on_search, metric)
        # The runner starts another set for other source, weights, annotations or device, and so another study begins.
        name = f"study-{_digest(bench.defaults.folder.name, space, named_files(space), goal.name)}"
        study = Study(folder / name, bench, space, searched, goal, seed)
        study.grow_to(trials)
        if (tried := study.trials[1:]) and all(trial.state == "failed" for trial in tried):
            raise HarnessError(f"Every trial failed, the last with: {tried[-1].error}")

        checked, contenders, scores = study.folder / "held-out", {"defaults": study.trials[0], "best": study.best}, {}
        for role, trial in contenders.items():
            bench.run(trial.settings, kept_out, checked)
            scores[role] = bench.score(trial.settings, kept_out, checked)
    measured = {role: score.measurements[goal.name] for role, score in scores.items()}
    return {
        "dataset": copy.benchmark.name,
        "protocol": options["protocol"],
        "max_frames": max_frames,
        "metric": goal.name,
        "higher_is_better": goal.higher_is_better,
        "search_sequences": sorted(searched),
        "held_out_sequences": kept_out,
        "search_note": _note(on_search, goal),
        "held_out_note": _note(scores["best"], goal),
        **{
            role: {
                "tracker": bench.variant(trial.settings).text,
                "search": trial.scores[-1],
                "held_out": measured[role].value,
            }
            for role, trial in contenders.items()
        },
        "held_out_p": paired_p(measured["best"], measured["defaults"]),
        "held_out_workspace": str(checked),
        "trials": [asdict(trial) for trial in study.trials],
    }


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def _goal(defaults: Score, name: str | None) -> Metric:
    """The metric with this name, else the one that ranks trackers."""
    usable = [key for key, value in defaults.metrics.items() if value is not None]
    ranking = boards([defaults])[0].ranking
    name = name or (ranking.name if ranking else "score")
    if name not in usable:
        raise UsageError(f"This run gives no {name}. Choose --metric from {', '.join(usable)}.")
    return defaults.measurements[name].metric


def _note(score: Score, goal: Metric) -> str | None:
    """What a report would say beside this score."""
    notes = [score.truth_note, score.eao_note if goal.name == "eao" else None, score.protocol_note]
    return " ".join(filter(None, notes)) or None


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise HarnessError(f"Another `harness tune` is working in {folder}.") from None
    with held:
        yield


@contextmanager
def _quiet(name: str) -> Iterator[None]:
    logger = logging.getLogger(name)
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        yield
    finally:
        logger.setLevel(level)
