"""One tracker's scores on one dataset, with all that qualifies them."""

import hashlib
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from harness import registry
from harness.metrics.eao import typical_lengths
from harness.metrics.evidence import Evidence
from harness.metrics.metric import Metric
from harness.scoring.alignment import align
from harness.scoring.entry import Entry

Values = dict[str, float | None]


@dataclass(frozen=True)
class Measurement:
    """A metric's numerators and denominators: a row for each sequence."""

    metric: Metric
    numerators: np.ndarray
    denominators: np.ndarray

    @classmethod
    def of(cls, metric: Metric, evidence: list[Evidence]) -> "Measurement":
        pairs = np.array([np.broadcast_arrays(*map(np.atleast_1d, metric.measure(e))) for e in evidence], float)
        return cls(metric, pairs[:, 0], pairs[:, 1])

    def over(self, weights: np.ndarray) -> np.ndarray:
        """The score with each sequence counted `weights` times; one score for each row of weights."""
        return self.metric.combine(weights @ self.numerators, weights @ self.denominators)


class Score:
    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        sequences = [entry.annotations(name) for name in entry.sequences]
        lengths = [len(sequence) for sequence in sequences]
        self.full_eao_interval = entry.rules.eao_interval or typical_lengths(lengths)
        longest = max(lengths)
        self.eao_lengths = range(self.full_eao_interval[0], min(self.full_eao_interval[1], longest) + 1)
        self.evidence = [
            Evidence(
                sequence,
                align(sequence, entry.runs(sequence.name), entry.protocol, entry.rules),
                entry.rules,
                np.ones(len(sequence), bool),
                longest,
                self.eao_lengths,
                entry.batched,
            )
            for sequence in sequences
        ]
        self.measurements = {
            metric.name: Measurement.of(metric, self.evidence)
            for metric in registry.described("metric")
            if (not metric.families or entry.protocol.family in metric.families)
            and (metric.applies is None or metric.applies(entry.rules))
        }
        self._scalars = {name: item for name, item in self.measurements.items() if not item.metric.axis}

    @cached_property
    def metrics(self) -> Values:
        return _values(self._scalars, np.ones(len(self.evidence)))

    def curve(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        measurement = self.measurements[name]
        heights = measurement.over(np.ones(len(self.evidence)))
        assert measurement.metric.axis
        return measurement.metric.axis.points(len(heights)), heights

    @cached_property
    def by_sequence(self) -> dict[str, Values]:
        columns = {name: m.metric.combine(m.numerators, m.denominators) for name, m in self._scalars.items()}
        if "eao" in columns:
            # Lengths that one sequence does not reach would count as 0.
            reaches = np.array([len(item.sequence) >= self.eao_lengths.stop - 1 for item in self.evidence])
            columns["eao"] = np.where(reaches, columns["eao"], np.nan)
        return {
            sequence: {name: _number(column[row]) for name, column in columns.items()}
            for row, sequence in enumerate(self.entry.sequences)
        }

    @cached_property
    def attribute_members(self) -> dict[str, np.ndarray]:
        """For each attribute, which of the sequences have it."""
        names = sorted({name for item in self.evidence for name in item.sequence.attributes})
        return {name: np.array([name in item.sequence.attributes for item in self.evidence]) for name in names}

    @cached_property
    def by_attribute(self) -> dict[str, Values]:
        return {name: _values(self._scalars, members) for name, members in self.attribute_members.items()}

    @cached_property
    def by_tag(self) -> dict[str, Values]:
        scores = {}
        for tag in sorted({tag for item in self.evidence for tag in item.sequence.tags}):
            tagged = [
                replace(item, selected=item.sequence.tags[tag])
                for item in self.evidence
                if np.any(item.sequence.tags.get(tag, False))
            ]
            if tagged:
                measured = {name: Measurement.of(item.metric, tagged) for name, item in self._scalars.items()}
                scores[tag] = _values(measured, np.ones(len(tagged)))
        return scores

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
        parts = [f"{count} of {total} sequences" if count != total else f"{count} sequence{'s' * (count > 1)}"]
        if self.entry.max_frames:
            parts.append(f"first {self.entry.max_frames} frames only")
        if self._unofficial:
            parts.append(f"{len(self._unofficial)} unlike {self.entry.dataset}'s own (such as {self._unofficial[0]})")
        return ", ".join(parts)

    @property
    def eao_note(self) -> str | None:
        """Why this EAO is not the benchmark's own, if it is not."""
        if "eao" not in self.measurements:
            return None
        (low, high), lengths = self.full_eao_interval, self.eao_lengths
        if not lengths:
            return f"No EAO: it needs lengths {low}-{high}, and the sequences are shorter."
        if self.entry.rules.eao_interval is None:
            return f"EAO over lengths {low}-{high}, derived from these sequences."
        if lengths[-1] < high:
            return f"EAO cut to lengths {low}-{lengths[-1]}: not the benchmark's EAO, which is over {low}-{high}."
        return None

    @cached_property
    def comparison_key(self) -> tuple[Any, ...]:
        """Scores may be ranked against each other only if this is equal."""
        truth = hashlib.sha256("".join(item.sequence.truth_digest for item in self.evidence).encode())
        entry = self.entry
        return entry.dataset, entry.protocol.name, entry.rules.overlap, entry.max_frames, truth.hexdigest()

    def as_dict(self, breakdown: bool = False) -> dict[str, Any]:
        """A row of `harness report --json`."""
        entry = self.entry
        row: dict[str, Any] = {
            "tracker": entry.tracker,
            "params": entry.params,
            "dataset": entry.dataset,
            "protocol": entry.protocol.name,
            "overlap": entry.rules.overlap,
            "sequences": len(self.evidence),
            "total_sequences": entry.total_sequences,
            "max_frames": entry.max_frames,
            "complete": self.complete,
            "coverage": self.coverage,
            "metrics": self.metrics,
        }
        if "eao" in self.measurements:
            lengths = self.eao_lengths
            row |= {"eao_interval": [lengths[0], lengths[-1]] if lengths else None, "eao_note": self.eao_note}
        if breakdown:
            row |= {"by_sequence": self.by_sequence, "by_attribute": self.by_attribute, "by_tag": self.by_tag}
        return row


def _values(measurements: dict[str, Measurement], weights: np.ndarray) -> Values:
    return {name: _number(item.over(weights)) for name, item in measurements.items()}


def _number(value: np.ndarray) -> float | None:
    return float(value) if np.isfinite(value) else None
