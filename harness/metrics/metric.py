"""What a metric is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from harness.metrics.evidence import Evidence


@dataclass(frozen=True)
class Axis:
    """The horizontal axis of a metric that is a curve."""

    label: str
    points: Callable[[int], np.ndarray]
    """The positions of that many entries."""


@dataclass(frozen=True)
class Metric:
    """A ratio of sums over sequences.

    `measure` gives one sequence's numerator and denominator, as numbers or as arrays. Both are summed
    over the sequences and divided, and the score is the mean of the quotients. A denominator of 1
    weighs sequences equally, and one that counts frames pools the frames. Scores by sequence,
    attribute and tag, and confidence intervals, all follow from this one form.
    """

    name: str
    summary: str
    measure: Callable[[Evidence], tuple[Any, Any]]
    families: tuple[str, ...] = ("one-pass", "reset")
    """The families of protocol that it applies to. Empty means all."""
    higher_is_better: bool = True
    is_total: bool = False
    """The score is the sum of the numerators."""
    axis: Axis | None = None
    """Makes it a curve, which is plotted and not tabulated."""
    applies: Callable[[Any], bool] | None = None
    """Given the benchmark's `Rules`, whether the benchmark has this metric."""

    def combine(self, numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
        """From sums whose last axis holds the entries. NaN where nothing was measured."""
        quotients = np.divide(numerator, denominator, out=np.zeros(numerator.shape), where=denominator > 0)
        if self.axis:
            return quotients
        scores = numerator.sum(axis=-1) if self.is_total else quotients.sum(axis=-1) / max(numerator.shape[-1], 1)
        return np.where((denominator > 0).any(axis=-1), scores, np.nan)
