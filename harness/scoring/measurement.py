"""A metric's sums for each sequence, from which its score on any choice of sequences follows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from harness.metrics.evidence import Evidence
from harness.metrics.metric import Metric, quotients

Values = dict[str, float | None]
SIDE_TIMES = ("init_ms", "decode_ms")
"""In the JSON, but in no leaderboard."""
SPEEDS = ("fps", "batched_fps", "efo", *SIDE_TIMES)


@dataclass(frozen=True)
class Measurement:
    """A metric's numerators and denominators: a row for each sequence."""

    metric: Metric
    numerators: np.ndarray
    denominators: np.ndarray

    @classmethod
    def of(cls, metric: Metric, evidence: list[Evidence]) -> "Measurement":
        prepared = [metric.prepare(evidence)] if metric.prepare else []
        sides = zip(*(metric.measure(item, *prepared) for item in evidence), strict=True)
        numerators, denominators = (np.array(side, float).reshape(len(evidence), -1) for side in sides)
        return cls(metric, *np.broadcast_arrays(numerators, denominators))

    def __len__(self) -> int:
        return len(self.numerators)

    def __getitem__(self, sequences: np.ndarray) -> "Measurement":
        return Measurement(self.metric, self.numerators[sequences], self.denominators[sequences])

    def over(self, weights: np.ndarray) -> np.ndarray:
        """The score with each sequence counted `weights` times; one score for each row of weights."""
        return self.metric.combine(weights @ self.numerators, weights @ self.denominators)

    @property
    def value(self) -> float | None:
        return number(self.over(np.ones(len(self))))

    @property
    def curve(self) -> tuple[np.ndarray, np.ndarray]:
        assert self.metric.axis
        heights = self.over(np.ones(len(self)))
        if finish := self.metric.axis.finish:
            return finish(quotients(self.numerators.sum(axis=0), self.denominators.sum(axis=0))), heights
        return self.metric.axis.points(len(heights)), heights


def values_of(measurements: Mapping[str, Measurement]) -> Values:
    return {name: item.value for name, item in measurements.items() if not item.metric.axis}


def number(value: np.ndarray | float) -> float | None:
    return float(value) if math.isfinite(value) else None
