"""How much of a score, or of a lead, is the luck of which sequences were chosen."""

import functools
import math
from collections.abc import Sequence

import numpy as np
from threadpoolctl import ThreadpoolController

from harness.scoring.measurement import SPEEDS, Measurement

ERROR_RATE = 0.05
FEWEST_SEQUENCES = 5
"""Fewer have too few distinct resamples for an interval."""
_RESAMPLES, _NUDGE = 2000, 1e-6
# These matrix products are small: on a busy machine, threads that wait for one another make them far slower.
_in_one_thread = ThreadpoolController().wrap(limits=1, user_api="blas")


@_in_one_thread
def interval(measurement: Measurement) -> tuple[float, float] | None:
    """The 95% studentised bootstrap interval over sequences. An end that the data leave open is infinite.

    Percentile intervals are simpler, but on ten sequences they miss the truth twice as often as they should.
    """
    if len(measurement) < FEWEST_SEQUENCES or (value := measurement.value) is None:
        return None
    error = float(_standard_errors(measurement, np.ones(len(measurement))))
    rounding = 1e-9 * abs(value)
    if error <= rounding:
        return None  # sequences that all agree, as with no failures, say nothing about the spread
    weights = _resamples(len(measurement))
    shifts, errors = measurement.over(weights) - value, _standard_errors(measurement, weights)
    with np.errstate(divide="ignore", invalid="ignore"):
        pivots = np.where(abs(shifts) > rounding, shifts / np.where(errors > rounding, errors, 0), 0)
    above, below = np.quantile(pivots, [1 - ERROR_RATE / 2, ERROR_RATE / 2], method="nearest")
    least, most = _possible(measurement)
    return max(value - error * max(float(above), 0), least), min(value - error * min(float(below), 0), most)


@functools.lru_cache(maxsize=8)
def _resamples(count: int) -> np.ndarray:
    """How often each sequence is drawn. The seed is fixed, so a report is the same every time."""
    return np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES).astype(float)


def _standard_errors(measurement: Measurement, weights: np.ndarray) -> np.ndarray:
    """By the delta method, for each row of weights."""
    numerators, denominators = measurement.numerators, measurement.denominators
    if measurement.metric.is_total:
        totals = numerators.sum(axis=1)
        influence = totals - (weights @ totals)[..., None] / len(totals)
    elif measurement.metric.finish:  # its slopes are not known, so each sequence's weight is nudged
        totals, score = np.array([weights @ numerators, weights @ denominators]), measurement.over(weights)
        nudged = (
            measurement.metric.combine(totals[0] + _NUDGE * own[0], totals[1] + _NUDGE * own[1])
            for own in zip(numerators, denominators, strict=True)
        )
        influence = np.stack([(other - score) / _NUDGE for other in nudged], axis=-1)
    else:
        sums = weights @ denominators
        inverses = np.divide(1, sums, out=np.zeros(sums.shape), where=sums > 0)
        quotients = (weights @ numerators) * inverses
        influence = (inverses @ numerators.T - (quotients * inverses) @ denominators.T) / numerators.shape[1]
    return np.sqrt((weights * influence**2).sum(axis=-1))


def _possible(measurement: Measurement) -> tuple[float, float]:
    """Counts and shares are not negative, and shares are at most 1."""
    metric, numerators = measurement.metric, measurement.numerators
    may_be_share = metric.higher_is_better and not metric.is_total and metric.name not in SPEEDS
    is_share = may_be_share and (numerators <= measurement.denominators + 1e-9).all()
    return 0.0 if (numerators >= 0).all() else -math.inf, 1.0 if is_share else math.inf


@_in_one_thread
def paired_p(first: Measurement, second: Measurement) -> float:
    """The chance of a gap this wide between equally good trackers, measured on the same sequences.

    This is the paired t test, on the jackknife's estimate of the gap's standard error.
    """
    from scipy.special import stdtr

    differs = ((first.numerators != second.numerators) | (first.denominators != second.denominators)).any(axis=1)
    count = len(first)
    if count < 2 or first.value is None or second.value is None or first.value == second.value:
        return 1.0
    all_but_one = 1 - np.eye(count)
    gaps = first.over(all_but_one) - second.over(all_but_one)
    error = gaps.std() * math.sqrt(count - 1) * (count / (count - 1) if first.metric.is_total else 1)
    if not math.isfinite(error):
        return 1.0
    p = 2 * float(stdtr(count - 1, -abs(first.value - second.value) / error)) if error else 0.0
    return max(p, least_p(int(differs.sum())))


def least_p(sequences: int) -> float:
    """Luck alone lets one tracker win every sequence this often, however steady its lead is."""
    return 2.0 ** (1 - sequences)


def holm(p_values: Sequence[float], comparisons: int) -> list[float]:
    """Holm's correction, for p values that were picked from this many comparisons."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * (comparisons - np.arange(len(order))))
    return np.minimum(corrected, 1).tolist()
