"""Accuracy, failures and EAO of reset runs, by hand and by a literal reading of the definitions."""

import math

import numpy as np
import pytest
from scipy.stats import gaussian_kde
from support.scripted import TARGET

from harness import Regions, Rules, Sequence, registry
from harness.metrics.eao import typical_lengths
from harness.scoring.entry import Entry
from harness.scoring.score import Score
from harness.workspace.trajectory import Trajectory

RESTART = [2, 0, 0, 0, 0, 1]


def scored(sequences, interval, tags=(), absent=()):
    """Each run is a list: an int is a code, and a float stands for a box with that overlap."""
    annotations, trajectories = {}, {}
    for name, runs in sequences.items():
        frames = np.arange(len(runs[0]))
        flags = {tag: np.isin(frames, tagged) for tag, tagged in dict(tags).items()}
        truth, values = Regions.of([TARGET] * len(frames)), {"absent": np.isin(frames, absent)}
        annotations[name] = Sequence(name, truth, tags=flags, values=values)
        boxes = [[row if isinstance(row, int) else (10, 10, 20, 20 * row) for row in run] for run in runs]
        trajectories[name] = [Trajectory(f"{n:03d}", Regions.of(rows)) for n, rows in enumerate(boxes, 1)]
    protocol, rules, names = registry.find("protocol", "reset"), Rules(eao_interval=interval), list(sequences)
    return Score(Entry("t", "d", protocol, rules, names, dict.fromkeys(names), 1, annotations.get, trajectories.get))


def test_accuracy_leaves_out_ten_frames_from_each_start_and_pools_frames():
    burn_in = [0.1] * 9
    score = scored({"a": [[1, *burn_in, 0.5, *RESTART, *burn_in, 0.7]], "b": [[1, *burn_in, 0.9]]}, (2, 3))
    assert score.metrics["accuracy"] == pytest.approx(0.7)
    assert score.by_sequence["a"]["accuracy"] == pytest.approx(0.6)


def test_accuracy_averages_each_frame_over_the_repetitions_that_have_it():
    start = [1, *[0.1] * 9]
    runs = [[*start, 0.2, 0.9], [*start, 0.2, 0.9], [*start, 0.8, 2]]
    assert scored({"a": runs}, (2, 3)).metrics["accuracy"] == pytest.approx((0.4 + 0.9) / 2)


def test_a_line_with_a_nan_and_absent_truth_are_not_part_of_accuracy():
    run = [1, *[0.1] * 9, 0.6, math.nan, 0.2]
    assert scored({"a": [run]}, (2, 3), absent=[12]).metrics["accuracy"] == pytest.approx(0.6)
    assert scored({"a": [run[:10]]}, (2, 3)).metrics["accuracy"] is None


def test_the_three_forms_of_robustness():
    short = [[1, *RESTART, 2, 0, 0], [1, *[0.5] * 8, 2]]
    metrics = scored({"short": short, "long": [[1, *RESTART, *[0.5] * 23]]}, (2, 3)).metrics
    assert (metrics["failures"], metrics["robustness"]) == (2.5, pytest.approx(100 * 2.5 / 40))
    assert metrics["failures_weighted"] == pytest.approx((10 * 1.5 + 30 * 1) / 40)


def test_a_run_may_fail_on_the_frame_that_it_starts_from():
    metrics = scored({"a": [[*RESTART, 0.8]]}, (2, 2)).metrics
    assert (metrics["failures"], metrics["eao"]) == (1, pytest.approx(0.4))


@pytest.mark.parametrize("interval", [None, (4, 6)])
def test_frames_without_truth_do_not_lower_eao(interval):
    assert scored({"a": [[0, 1, 0.5, 0.9, 0.5, 0.5]]}, interval, absent=[0, 3]).metrics["eao"] == pytest.approx(0.5)


def test_eao_by_hand():
    # One failed segment (0.8, then zeros for ever), and one that ends unharmed (0.4, 0.6).
    score = scored({"a": [[1, 0.8, *RESTART, 0.4, 0.6]]}, (2, 4), tags={"late": [7, 8, 9]})
    assert score.measurements["eao_curve"].curve[1][:5] == pytest.approx([1, 0.6, 0.45, 0.8 / 3, 0.2])
    assert score.metrics["eao"] == pytest.approx((0.6 + 0.45 + 0.8 / 3) / 3)
    # The tag has one of the first segment's eight frames, and all of the second's.
    late = [(0.8 / 8 + 0.4) / (9 / 8), (0.4 / 8 + 0.5) / (9 / 8), 0.8 / 3]
    assert score.subsets["tag"]["late"].metrics["eao"] == pytest.approx(np.mean(late))
    assert score.subsets["tag"]["late"].metrics["failures"] == 0


@pytest.mark.parametrize(("tail", "expected"), [([2, 0, 0, 0, 0], 0.5), (RESTART, (0.5 + 0.8 / 10) / 2)])
def test_a_failure_in_the_last_five_frames_is_not_padded(tail, expected):
    score = scored({"a": [[1, 0.8, *tail]], "long": [[1, *[0.5] * 10]]}, (11, 11))
    assert score.metrics["eao"] == pytest.approx(expected)


def test_an_interval_that_the_sequences_do_not_reach_is_cut_or_dropped():
    cut, dropped = (scored({"a": [[1, 0.5, 0.7]]}, interval) for interval in ((3, 9), (4, 9)))
    assert (cut.metrics["eao"], dropped.metrics["eao"]) == (pytest.approx(0.6), None)
    assert "not the benchmark's EAO" in cut.eao_note


def random_run(random, length):
    run = [1]
    while len(run) < length:
        run += RESTART if random.random() < 0.06 else [float(random.uniform(0.05, 1))]
    return run[:length]


def literal_eao(sequences, lengths, tagged):
    segments = []
    for runs in sequences.values():
        for run in runs:
            starts = [0] + [f + 5 for f, row in enumerate(run) if row == 2 and f + 5 < len(run)]
            for start, end in zip(starts, [*starts[1:], math.inf], strict=True):
                frames = [frame for frame in range(len(run)) if start <= frame <= end]
                overlaps = [run[frame] if isinstance(run[frame], float) else 0 for frame in frames]
                share = np.mean([frame in tagged for frame in frames])
                segments.append((overlaps + [0] * 200 * (end < math.inf), share / len(runs)))
    curve = []
    for length in lengths:
        usable = [(np.mean(overlaps[1:length]), w) for overlaps, w in segments if len(overlaps) >= length and w]
        curve.append(sum(mean * w for mean, w in usable) / sum(w for _, w in usable) if usable else 0)
    return np.mean(curve)


@pytest.mark.parametrize("seed", range(15))
def test_eao_equals_a_literal_reading_with_any_numbers_of_repetitions(seed):
    random = np.random.default_rng(seed)
    lengths, tagged = [60, *random.integers(12, 90, 3)], [3, *random.integers(0, 60, 12)]
    sequences = {f"s{i}": [random_run(random, n) for _ in range(random.integers(1, 4))] for i, n in enumerate(lengths)}
    sequences["s0"] += sequences["s0"][:1]
    score = scored(sequences, (10, 50), tags={"some": tagged})
    assert score.metrics["eao"] == pytest.approx(literal_eao(sequences, range(10, 51), range(90)))
    assert score.subsets["tag"]["some"].metrics["eao"] == pytest.approx(literal_eao(sequences, range(10, 51), tagged))
    doubled = scored({name: runs * 2 for name, runs in reversed(sequences.items())}, (10, 50))
    assert doubled.metrics == pytest.approx(score.metrics)


@pytest.mark.parametrize("seed", range(5))
def test_the_derived_interval_holds_half_the_density_around_its_peak(seed):
    lengths = np.random.default_rng(seed).lognormal(5.5, 0.6, 40).astype(int).tolist()
    low, high = typical_lengths(lengths)
    density = gaussian_kde(lengths, "silverman")(np.arange(max(lengths) + 1))
    assert low <= density.argmax() <= high
    assert density[low : high + 1].sum() / density[2:].sum() == pytest.approx(0.5, abs=0.005)


def test_a_derived_interval_is_labelled():
    assert typical_lengths([24, 24]) == (24, 24)
    assert "derived" in scored({"a": [[1, 0.5, 0.7]]}, None).eao_note
