"""The search: Optuna proposes values, and a trial that starts poorly is stopped."""

import json
import logging
import math
import shutil
import statistics
import zlib
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution
from optuna.trial import FrozenTrial, TrialState

from harness import files
from harness.errors import HarnessError
from harness.metrics.metric import Metric
from harness.tuning.bench import Bench, Changed
from harness.tuning.space import Distribution, Space
from harness.workspace.manifest import FORMAT_VERSION, read_versioned

log = logging.getLogger(__name__)
UNSTOPPED_TRIALS = 4
"""A trial is stopped only once this many others have a score at the same stage."""


@dataclass
class Trial:
    settings: dict[str, str]
    """As written in a SPEC. The first trial has none: it is the defaults."""
    state: str = "complete"
    """`complete`, `pruned` or `failed`."""
    scores: list[float | None] = field(default_factory=list)
    """One for each stage that it reached."""
    error: str | None = None


def stages_of(search: list[str]) -> list[list[str]]:
    """A ninth, a third, then all. There are few, because each stage loads the tracker again."""
    sizes = [size for size, least in ((len(search) // 9, 4), (len(search) // 3, 2)) if size >= least]
    return [*(search[:size] for size in sizes), search]


class Study:
    def __init__(self, folder: Path, bench: Bench, space: Space, search: list[str], metric: Metric, seed: int) -> None:
        self.folder, self.bench, self.space, self.metric, self.seed = folder, bench, space, metric, seed
        self.stages = stages_of(search)
        self._sign = 1 if metric.higher_is_better else -1
        self._file = folder / "trials.json"
        if self._file.exists():
            self.trials = [Trial(**stored) for stored in read_versioned(self._file)["trials"]]
            log.info("Continuing after %d trials.", len(self.trials))
        else:
            self.trials = [
                Trial({}, scores=[self._score({}, stage, bench.defaults_workspace) for stage in self.stages])
            ]
            self._save()

    @property
    def best(self) -> Trial:
        """Of equals, the earliest, so the defaults win a tie."""
        complete = [trial for trial in self.trials if trial.state == "complete"]
        return max(complete, key=lambda trial: self._sign * (trial.scores[-1] or 0))

    def grow_to(self, count: int) -> None:
        while len(self.trials) < count:
            settings = self._propose()
            # An interrupted trial is proposed again, and goes on from the sequences that it has here.
            workspace = self.folder / "running"
            earlier = next((trial for trial in self.trials if trial.settings == settings), None)
            self.trials.append(replace(earlier) if earlier else self._attempt(settings, workspace))
            self._save()
            shutil.rmtree(workspace, ignore_errors=True)
            log.info("Trial %d of %d, %s", len(self.trials), count, self._outcome(self.trials[-1]))

    def _attempt(self, settings: dict[str, str], workspace: Path) -> Trial:
        trial = Trial(settings)
        try:
            for number, stage in enumerate(self.stages):
                is_last = number == len(self.stages) - 1
                bar = None if is_last else self._bar(number)
                if bar is None and not is_last:
                    continue  # a stage that cannot stop the trial needs no run of its own
                self.bench.run(settings, stage, workspace)
                reached = self.stages[len(trial.scores) : number + 1]
                trial.scores += [self._score(settings, names, workspace) for names in reached]
                if self._is_below(trial.scores[-1], bar):
                    return replace(trial, state="pruned")
        except Changed:
            raise
        except HarnessError as error:
            return Trial(settings, "failed", error=str(error))
        return trial if trial.scores[-1] is not None else Trial(settings, "failed", error=f"no {self.metric.name}")

    def _bar(self, stage: int) -> float | None:
        """The median of earlier trials on this stage's sequences."""
        scores = [score for trial in self.trials for score in trial.scores[stage : stage + 1] if score is not None]
        return statistics.median(scores) if len(scores) >= UNSTOPPED_TRIALS else None

    def _is_below(self, score: float | None, bar: float | None) -> bool:
        return score is not None and bar is not None and self._sign * score < self._sign * bar

    def _score(self, settings: dict[str, str], sequences: list[str], workspace: Path) -> float | None:
        return self.bench.score(settings, sequences, workspace).metrics.get(self.metric.name)

    def _propose(self) -> dict[str, str]:
        """From the seed and the earlier trials alone, so a resumed search takes the path of an unbroken one."""
        sampler = optuna.samplers.TPESampler(seed=zlib.crc32(f"{self.seed}/{len(self.trials)}".encode()))
        study = optuna.create_study(sampler=sampler, direction="maximize")
        study.add_trials(self._for_optuna(trial) for trial in self.trials[1:])
        values = study.ask(dict(self.space)).params
        return {name: _written(values[name], distribution) for name, distribution in self.space.items()}

    def _for_optuna(self, trial: Trial) -> FrozenTrial:
        scores = {stage: self._sign * score for stage, score in enumerate(trial.scores) if score is not None}
        # A failure counts as the earliest stop. As FAIL it would be ignored, and its values proposed again.
        return optuna.trial.create_trial(
            state=TrialState.COMPLETE if trial.state == "complete" else TrialState.PRUNED,
            value=scores[len(self.stages) - 1] if trial.state == "complete" else None,
            intermediate_values=scores,
            params={name: _read(text, self.space[name]) for name, text in trial.settings.items()},
            distributions=dict(self.space),
        )

    def _save(self) -> None:
        stored = {"format": FORMAT_VERSION, "metric": self.metric.name, "stages": self.stages}
        files.write_text(self._file, json.dumps(stored | {"trials": list(map(asdict, self.trials))}, indent=1) + "\n")

    def _outcome(self, trial: Trial) -> str:
        spec = self.bench.variant(trial.settings).text
        if trial.state == "failed":
            return f"{spec}: failed: {trial.error}"
        if trial.state == "pruned":
            return f"{spec}: stopped after {len(self.stages[len(trial.scores) - 1])} sequences"
        return f"{spec}: {self.metric.name} {trial.scores[-1]:.4g} (best {self.best.scores[-1]:.4g})"


def _written(value: Any, distribution: Distribution) -> str:
    """Rounded before it is tried, so that the SPEC that wins is short and exactly what ran."""
    if not isinstance(distribution, FloatDistribution):
        return str(value)
    scale = value if distribution.log else distribution.high - distribution.low
    rounded = round(value, 3 - math.floor(math.log10(scale)))
    return str(min(max(rounded, distribution.low), distribution.high))


def _read(text: str, distribution: Distribution) -> Any:
    return text if isinstance(distribution, CategoricalDistribution) else json.loads(text)
