"""One tracker's scores on one dataset, with all that qualifies them."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from harness import registry
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError, SequenceFault, together
from harness.geometry.regions import Code
from harness.metrics.eao import typical_lengths
from harness.metrics.evidence import Evidence, Run
from harness.metrics.metric import Metric
from harness.scoring.alignment import align
from harness.scoring.caveats import caveats_on
from harness.scoring.entry import Entry
from harness.scoring.measurement import SPEEDS, Measurement, Values, number, values_of
from harness.scoring.sharing import shared_map
from harness.scoring.statistics import interval
from harness.scoring.subsets import Subset, by_attribute, by_tag
from harness.wording import counted, listed, span
from harness.workspace.trajectory import remarks_in_words

_typical_lengths = lru_cache(maxsize=8)(typical_lengths)  # trackers mostly share their sequences


class Spread(NamedTuple):
    """Of a score over the repetitions of a run."""

    deviation: float
    lowest: float
    highest: float

    @property
    def varies(self) -> bool:
        return self.lowest < self.highest


class Loaded(NamedTuple):
    sequence: Sequence
    runs: list[Run]


class _Fault(NamedTuple):
    sequence: str
    error: Exception
    is_bad_file: bool


def _has_masks(outcome: Loaded | _Fault) -> bool:
    return isinstance(outcome, Loaded) and outcome.sequence.has_masks


def _is_annotated_later(sequence: Sequence) -> bool:
    """After its entry. An empty mask and the code 1 say that the target is absent, which is truth too."""
    truth = sequence.truth
    return bool((sequence.has_truth | truth.is_mask | truth.has_code(Code.INITIALISED))[sequence.entry + 1 :].any())


class Score:
    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.problems: dict[str, None] = {}
        """What went wrong in single sequences, which are left out, and in single metrics, which have no value."""
        loaded = self._load_all()
        annotated = [(sequence, runs) for sequence, runs in loaded if runs]
        self.has_truth = bool(annotated)
        self.without_truth = sorted(sequence.name for sequence, runs in loaded if annotated and not runs)
        scored = annotated or [self._with_runs(entry.annotations(sequence.name)) for sequence, _ in loaded]
        lengths = [len(sequence) for sequence, _ in scored]
        self.full_eao_interval = entry.rules.eao_interval or _typical_lengths(tuple(lengths))
        longest = max(lengths)
        self.eao_lengths = range(self.full_eao_interval[0], min(self.full_eao_interval[1], longest) + 1)
        self.evidence = [
            Evidence(
                sequence, runs, entry.rules, np.ones(len(sequence), bool), longest, self.eao_lengths, entry.batched
            )
            for sequence, runs in scored
        ]
        self.measurements = {
            metric.name: self._measure(metric, self.evidence)
            for metric in self._applicable
            if self.has_truth or metric.name in SPEEDS
        }
        self._scalars = {name: item for name, item in self.measurements.items() if not item.metric.axis}

    def _load_all(self) -> list[Loaded]:
        entry = self.entry
        # Annotations with masks are not kept for the next tracker, so nothing is lost by reading them in a fork.
        same, are_masks = [*self._per_frame, entry.rules], entry.protocol.family == "davis"
        outcomes = shared_map(self._load, entry.sequences, _has_masks, same, is_heavy=are_masks)
        loaded = [outcome for outcome in outcomes if isinstance(outcome, Loaded)]
        faults = [outcome for outcome in outcomes if isinstance(outcome, _Fault)]
        self.problems |= {f"{entry.tracker} is not scored on {fault.sequence}: {fault.error}": None for fault in faults}
        # A file of boxes that is refused may be another protocol's, which casts doubt on the rest.
        are_apart = entry.protocol.family in ("longterm", "vots") or any(map(_has_masks, loaded))
        fatal = [fault for fault in faults if not (loaded and (are_apart or isinstance(fault.error, SequenceFault)))]
        if fatal:  # every bad file is named, but another protocol's only once
            raise together(fault.error for fault in [fatal[0], *(fault for fault in faults if fault.is_bad_file)])
        self.entry = replace(entry, unfinished=sorted({*entry.unfinished, *(fault.sequence for fault in faults)}))
        return loaded

    def _load(self, name: str) -> Loaded | _Fault:
        """One without truth to score against, as a test set's, gets no runs."""
        sequence = None
        try:
            sequence = self.entry.annotations(name)
            is_scored = any(map(_is_annotated_later, sequence.each_target)) and not self.entry.rules.hidden_truth
            return self._with_runs(sequence) if is_scored else Loaded(sequence, [])
        except (HarnessError, OSError) as error:  # its traceback would keep the sequence's masks
            return _Fault(name, error.with_traceback(None), sequence is None or isinstance(error, SequenceFault))

    def _with_runs(self, sequence: Sequence) -> Loaded:
        """Masks are measured at once and let go, so that only one sequence's are ever held."""
        entry = self.entry
        runs = align(sequence, entry.runs(sequence.name), entry.protocol, entry.rules)
        if not (sequence.has_masks or any(run.regions.has_masks for run in runs)):
            return Loaded(sequence, runs)
        for run in runs:
            _ = run.overlaps, entry.protocol.family == "one-pass" and run.errors
            for per_frame in self._per_frame:
                run.measured(per_frame)
        light = sequence.without_pixels()
        targets = {item.target: item for item in light.each_target}
        return Loaded(light, [run.without_pixels(targets[run.sequence.target]) for run in runs])

    @property
    def _per_frame(self) -> list[Callable[[Run], Any]]:
        return [metric.per_frame for metric in self._applicable if metric.per_frame]

    @cached_property
    def _applicable(self) -> list[Metric]:
        metrics = [
            metric
            for metric in registry.described("metric")
            if (not metric.families or self.entry.protocol.family in metric.families)
            and (metric.applies is None or metric.applies(self.entry.rules))
        ]
        names = [metric.name for metric in metrics]
        if twice := [name for name in names if names.count(name) > 1]:
            raise HarnessError(f"Two plugins register the metric {twice[0]!r}. Rename or remove one.")
        return metrics

    def _measure(self, metric: Metric, evidence: list[Evidence]) -> Measurement:
        try:
            return Measurement.of(metric, evidence)
        except HarnessError:
            raise
        except Exception as error:  # a plugin's fault costs only its own metric
            self.problems[f"The metric {metric.name!r} failed ({type(error).__name__}: {error})."] = None
            return Measurement(metric, *np.zeros((2, len(evidence), 0)))

    @cached_property
    def metrics(self) -> Values:
        return values_of(self._scalars)

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        return {name: ends for name, item in self._scalars.items() if (ends := interval(item))}

    @cached_property
    def repetitions(self) -> int:
        """The most runs of any sequence, where runs repeat one another and are not different starts."""
        own = self.evidence[0].sequence.each_target[0]
        are_repeated = self.entry.protocol.starts(own.with_regions(lambda regions: regions.outlines))[0].key is None
        return max(len(own.runs) for item in self.evidence for own in item.by_target) if are_repeated else 1

    @cached_property
    def spread(self) -> dict[str, Spread]:
        """Each repetition is scored alone. A sequence that stopped early, as its runs agreed, uses them again."""
        if self.repetitions == 1:
            return {}
        passes = [
            [replace(item, runs=[own.runs[index % len(own.runs)] for own in item.by_target]) for item in self.evidence]
            for index in range(self.repetitions)
        ]
        columns = {
            name: np.array([self._measure(item.metric, evidence).value for evidence in passes], float)
            for name, item in self._scalars.items()
        }
        return {
            name: Spread(float(values.std(ddof=1)), float(values.min()), float(values.max()))
            for name, values in columns.items()
            if np.isfinite(values).all()
        }

    @cached_property
    def by_sequence(self) -> dict[str, Values]:
        columns = {name: m.metric.combine(m.numerators, m.denominators) for name, m in self._scalars.items()}
        if "eao" in columns:
            # Lengths that one sequence does not reach would count as 0.
            reaches = np.array([len(item.sequence) >= self.eao_lengths.stop - 1 for item in self.evidence])
            columns["eao"] = np.where(reaches, columns["eao"], np.nan)
        return {
            item.sequence.name: {name: number(column[row]) for name, column in columns.items()}
            for row, item in enumerate(self.evidence)
        }

    @cached_property
    def subsets(self) -> dict[str, dict[str, Subset]]:
        """Of each kind, by name."""
        return {
            "attribute": by_attribute(self.evidence, self.measurements, self._measure),
            "tag": by_tag(self.evidence, self._scalars, self._measure),
        }

    @cached_property
    def _unofficial(self) -> list[str]:
        """Sequences that the benchmark does not have, or has at another length."""
        catalog, limit = self.entry.catalog, self.entry.max_frames or math.inf
        return [
            sequence.name
            for sequence in (item.sequence for item in self.evidence)
            if sequence.name not in catalog or len(sequence) != min(catalog[sequence.name] or len(sequence), limit)
        ]

    @property
    def complete(self) -> bool:
        is_whole = len(self.evidence) == self.entry.total_sequences
        return is_whole and self.entry.max_frames is None and not self._unofficial

    @property
    def coverage(self) -> str:
        """What was scored, in words that go wherever the score goes."""
        count, total = len(self.evidence), self.entry.total_sequences
        parts = [f"{count} of {total} sequences" if count != total else counted(count, "sequence")]
        if self.entry.max_frames:
            parts.append(f"first {counted(self.entry.max_frames, 'frame')} only")
        if self._unofficial:
            parts.append(f"{len(self._unofficial)} unlike {self.entry.dataset}'s own (such as {self._unofficial[0]})")
        return ", ".join(parts)

    @property
    def is_eao_cut(self) -> bool:
        return self.eao_lengths.stop <= self.full_eao_interval[1]

    @property
    def eao_note(self) -> str | None:
        """Why this EAO is not the benchmark's own, if it is not."""
        if "eao" not in self.measurements:
            return None
        (low, high), lengths = self.full_eao_interval, self.eao_lengths
        if not lengths:
            return f"No EAO: it needs lengths {low}-{high}, and the sequences are shorter."
        if self.entry.rules.eao_interval is None:
            return f"EAO over length{'s' * (high > low)} {span(lengths)}, derived from these sequences."
        if self.is_eao_cut:
            return f"EAO cut to lengths {span(lengths)}: not the benchmark's EAO, which is over {low}-{high}."
        return None

    @property
    def truth_note(self) -> str | None:
        if self.entry.rules.hidden_truth:
            return "No score: only the benchmark's server has the ground truth. See `harness export`."
        if not self.has_truth:
            return "No score: these sequences have no ground truth after their first frame."
        if self.without_truth:
            return f"Not scored, for want of ground truth: {listed(self.without_truth)}."
        return None

    @cached_property
    def cautions(self) -> list[str]:
        """What a reader must know about how these results were read and what they were scored against."""
        runs = {item.sequence.name: [run.trajectory for run in item.runs] for item in self.evidence}
        return [*self.entry.notes, *caveats_on(self.entry), *remarks_in_words(runs)]

    @property
    def protocol_note(self) -> str | None:
        return self.entry.protocol.note([item.sequence for item in self.evidence])

    @cached_property
    def comparison_key(self) -> tuple[Any, ...]:
        """Scores may be ranked against each other only if this is equal."""
        truth = hashlib.sha256("".join(item.sequence.truth_digest for item in self.evidence).encode())
        entry = self.entry
        rules = entry.rules, self.eao_lengths, tuple(self.measurements)
        return entry.dataset, entry.protocol.name, rules, entry.max_frames, truth.hexdigest()
