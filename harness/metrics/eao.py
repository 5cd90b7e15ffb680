"""Expected average overlap, by the steps of the VOT toolkit that made the published tables."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from harness.geometry.regions import Code
from harness.metrics.evidence import Evidence, Run
from harness.metrics.metric import Axis, Metric
from harness.protocols.reset import RESTART_DELAY


def _segments(run: Run) -> Iterator[tuple[slice, bool]]:
    """The rows from each start to the next, both included, and whether a failure ended them."""
    restarts = np.flatnonzero(run.regions.has_code(Code.FAILED)) + RESTART_DELAY
    starts = [0, *restarts[restarts < len(run.frames)]]
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        yield slice(start, None if end is None else end + 1), end is not None


def expected_overlap_sums(evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
    """The weighted sum of the segments' mean overlaps, and of their weights, for lengths 1 to longest."""
    sums, weights = np.zeros((2, evidence.longest))
    for run, count in evidence.distinct_runs.items():
        has_truth = run.has_truth
        for rows, has_failed in _segments(run):
            length = len(has_truth[rows])
            usable = evidence.longest if has_failed else length
            # A frame without truth is part of the length but not of the mean, as is the one that the tracker is given.
            is_measured, overlaps = np.ones(usable, bool), np.zeros(usable)
            is_measured[:length], overlaps[:length] = has_truth[rows], run.failure_overlaps[rows]
            is_measured[is_measured.argmax()] = False
            measured = is_measured.cumsum()
            weight = np.count_nonzero(evidence.selected[rows]) / length * count / len(evidence.runs)
            sums[:usable] += weight * (overlaps * is_measured).cumsum() / np.maximum(measured, 1)
            weights[:usable] += weight * (measured > 0)
    sums[0] = weights[0] = 1
    return sums, weights


def typical_lengths(lengths: Sequence[int]) -> tuple[int, int]:
    """The interval around the likeliest length that holds half of a Gaussian kernel density."""
    shortest, longest = min(lengths), max(lengths)
    if shortest == longest:
        return shortest, longest
    bandwidth = np.std(lengths, ddof=1) * (4 / (3 * len(lengths))) ** 0.2  # Silverman's rule
    candidates = np.arange(2, longest + 1)
    distinct, counts = np.unique(lengths, return_counts=True)
    density = np.zeros(len(candidates))
    for length, count in zip(distinct, counts, strict=True):
        density += count * np.exp(-0.5 * ((candidates - length) / bandwidth) ** 2)
    low = high = int(density.argmax())
    missing = density.sum() / 2 - density[low]
    while missing > 0:
        if high == len(density) - 1 or (low > 0 and density[low - 1] >= density[high + 1]):
            low -= 1
            missing -= density[low]
        else:
            high += 1
            missing -= density[high]
    return int(candidates[low]), int(candidates[high])


def eao_metrics(
    family: str,
    curve_sums: Callable[[Evidence], tuple[np.ndarray, np.ndarray]],
    averaged: Callable[[range], range] = lambda lengths: lengths,
) -> list[Metric]:
    """A curve over lengths 1 to longest, and its mean over the `averaged` part of the benchmark's interval."""

    def in_interval(evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        sums, weights = curve_sums(evidence)
        lengths = averaged(evidence.eao_lengths)
        entries = np.arange(lengths.start, lengths.stop) - 1
        return sums[entries], weights[entries]

    axis = Axis("Sequence length", lambda count: np.arange(1, count + 1))
    words = "Expected average overlap: the mean overlap of a run of typical length, with 0 from a failure on."
    return [
        Metric("eao", "EAO", in_interval, (family,), explanation=words, is_share=True),
        Metric("eao_curve", "Expected overlap", curve_sums, (family,), axis=axis),
    ]


METRICS = eao_metrics("reset", expected_overlap_sums)
