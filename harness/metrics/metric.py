"""What a metric is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from harness.metrics.evidence import Evidence, Run

Finish = Callable[[np.ndarray], np.ndarray]
"""From quotients whose last axis holds the entries."""


@dataclass(frozen=True)
class Axis:
    """The horizontal axis of a metric that is a curve."""

    label: str
    points: Callable[[int], np.ndarray] = np.arange
    """The positions of that many entries."""
    finish: Finish | None = None
    """Gives them instead, where they were measured too."""


@dataclass(frozen=True)
class Metric:
    """It may prepare, then measures each sequence, and finishes.

    `measure` gives one sequence's numerator and denominator, as numbers or as arrays. Both are summed
    over the sequences and divided, and `finish` makes the score from the quotients. A denominator of 1
    weighs sequences equally, and one that counts frames pools the frames. Scores by sequence,
    attribute and tag, and confidence intervals, all follow from this one form.
    """

    name: str
    summary: str
    measure: Callable[..., tuple[Any, Any]]
    families: tuple[str, ...] = ("one-pass", "reset")
    """The families of protocol that it applies to. Empty means all."""
    higher_is_better: bool = True
    is_total: bool = False
    """The score is the sum of the numerators."""
    axis: Axis | None = None
    """Makes it a curve, which is plotted and not tabulated."""
    applies: Callable[[Any], bool] | None = None
    """Given the benchmark's `Rules`, whether the benchmark has this metric."""
    prepare: Callable[[list[Evidence]], Any] | None = None
    """Sees all the sequences first, as to choose thresholds. `measure` gets what it returns as a second argument."""
    finish: Finish | None = None
    """By default the mean of the entries, or for a curve the entries themselves."""
    per_frame: Callable[[Run], Any] | None = None
    """What it needs of the masks' pixels, which are let go before `measure`. `run.measured(per_frame)` has it then."""
    explanation: str = ""
    """A sentence or two for the page's readers."""
    is_share: bool = False
    """It lies between 0 and 1, so a paper may give it as a percentage."""

    def combine(self, numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
        """From sums whose last axis holds the entries. NaN where nothing was measured."""
        shares = quotients(numerator, denominator)
        if self.axis:
            return self.finish(shares) if self.finish else shares
        if self.finish:
            scores = self.finish(shares)
        else:
            scores = numerator.sum(axis=-1) if self.is_total else shares.sum(axis=-1) / max(numerator.shape[-1], 1)
        return np.where((denominator > 0).any(axis=-1), scores, np.nan)


def quotients(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """0 where there is nothing to divide by."""
    return np.divide(numerator, denominator, out=np.zeros(np.shape(numerator)), where=denominator > 0)
