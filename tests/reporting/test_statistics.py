"""Intervals and comparisons, checked by simulation from populations whose true score is known."""

import json
import math

import numpy as np
import pytest
from scipy import stats
from support import SHARED, needs_shared_data
from support.reports import failing_at, off_by, report, sequence, sequences, store

import harness
from harness.scoring.gather import gather
from harness.scoring.measurement import Measurement
from harness.scoring.score import Score
from harness.scoring.statistics import holm, interval, paired_p
from harness.workspace.store import Workspace

MEAN = harness.Metric("mean", "Mean", None)
RATE = harness.Metric("rate", "Rate", None, higher_is_better=False)
TOTAL = harness.Metric("total", "Total", None, higher_is_better=False, is_total=True)


def measured(metric, numerators, denominators=1):
    numerators, denominators = np.broadcast_arrays(np.asarray(numerators, float), np.asarray(denominators, float))
    return Measurement(metric, numerators[:, None], denominators[:, None])


def success(random, count):
    """Skewed, as good trackers' scores are."""
    return measured(MEAN, random.beta(3, 1.5, count)), 3 / 4.5


def failure_rate(random, count):
    lengths = random.integers(50, 700, count)
    return measured(RATE, random.poisson(lengths * random.gamma(2, 0.004, count)), lengths), 0.008


def failures(random, count):
    return measured(TOTAL, random.negative_binomial(2, 0.5, count)), 2 * count


def coverage(samples):
    found = [(interval(sample), truth) for sample, truth in samples]
    return np.mean([ends is not None and ends[0] <= truth <= ends[1] for ends, truth in found])


@pytest.mark.parametrize("count", [5, 12, 60])
@pytest.mark.parametrize("population", [success, failure_rate, failures])
def test_intervals_cover_the_truth_about_95_times_in_100(population, count):
    random = np.random.default_rng(1)
    assert 0.92 <= coverage(population(random, count) for _ in range(600)) <= 0.98


@needs_shared_data
@pytest.mark.parametrize("count", [10, 60])
def test_eao_intervals_cover_the_truth_on_real_results(count):
    folder = SHARED / "published" / "vot2017"
    [entry] = gather(
        Workspace(), dataset="vot2017", data=folder / "sequences", results=[folder / "results"], trackers=["DaSiamRPN"]
    )
    eao = Score(entry).measurements["eao"]
    thinned = Measurement(eao.metric, eao.numerators[:, ::32], eao.denominators[:, ::32])  # for speed
    random = np.random.default_rng(1)
    assert 0.92 <= coverage((thinned[random.integers(60, size=count)], thinned.value) for _ in range(400)) <= 0.98


@pytest.mark.parametrize("count", [4, 12, 60])
@pytest.mark.parametrize("population", [success, failure_rate, failures])
def test_equally_good_trackers_are_seldom_called_different(population, count):
    random = np.random.default_rng(2)
    p_values = [paired_p(population(random, count)[0], population(random, count)[0]) for _ in range(1500)]
    assert np.mean(np.less(p_values, 0.05)) <= 0.06


def test_the_leader_of_eight_equal_trackers_is_seldom_called_better_than_any():
    random, alarms = np.random.default_rng(3), []
    for _ in range(400):
        leader, *rest = sorted((success(random, 30)[0] for _ in range(8)), key=lambda item: -item.value)
        alarms.append(min(holm([paired_p(other, leader) for other in rest], math.comb(8, 2))) < 0.05)
    assert np.mean(alarms) <= 0.06


@pytest.mark.parametrize("metric", [MEAN, TOTAL])
def test_the_comparison_of_means_is_the_paired_t_test(metric):
    first, second = np.random.default_rng(4).random((2, 30))
    expected = stats.ttest_rel(first, second).pvalue
    assert paired_p(measured(metric, first), measured(metric, second)) == pytest.approx(expected)


def test_three_steady_wins_are_no_proof():
    assert paired_p(measured(TOTAL, [1, 2, 3]), measured(TOTAL, [2, 3, 4])) == 0.25


def test_holm():
    assert holm([0.04, 0.01, 0.03], 3) == pytest.approx([0.06, 0.03, 0.06])
    assert holm([0.01, 0.5], 6) == pytest.approx([0.06, 1])


def test_no_interval_is_claimed_from_few_or_identical_sequences():
    assert interval(measured(MEAN, [0.1, 0.5, 0.7, 0.9])) is None
    assert interval(measured(TOTAL, [0] * 20)) is None
    assert interval(measured(TOTAL, [0, 0, 0, 0, 0, 3])) == (0, math.inf)


def test_a_steady_lead_is_told_from_noise(charts):
    items, random = sequences(12), np.random.default_rng(5)
    base = {item.name: random.uniform(3, 9) for item in items}
    store("old", items, lambda item: off_by(base[item.name])(item))
    store("new", items, lambda item: off_by(base[item.name] - 2)(item))
    store("same", items, lambda item: off_by(base[item.name] + (-1) ** int(item.name[1:]))(item))

    rows = {row["tracker"]: row for row in json.loads(report("--json", "--baseline", "old").out)}
    assert rows["old"]["comparison"] is None
    assert [rows[name]["comparison"]["verdict"] for name in ("new", "same")] == ["better", "noise"]
    low, high = rows["new"]["intervals"]["success"]
    assert low < rows["new"]["metrics"]["success"] < high
    printed = report("--baseline", "old").out
    assert "Clearly better than old in Success: new." in printed
    assert "Within noise of old in Success, so the gap may be luck: same." in printed
    assert "Did you mean old?" in report("--baseline", "olt", status=2).err


def test_a_leader_is_corrected_for_every_pair_and_a_chosen_baseline_for_its_own():
    for label, shift in (("a", 1), ("b", 4), ("c", 8)):
        store(label, sequences(8), off_by(shift))
    with_leader = harness.report(json=True, statistics=True)[1]["comparison"]
    with_chosen = harness.report(json=True, baseline="a")[1]["comparison"]
    assert (with_leader["p"], with_chosen["p"]) == (3 / 2**7, 2 / 2**7)


def test_spread_over_repetitions():
    store("t", [sequence("a")], failing_at(), failing_at(10), failing_at(10, 25), protocol="reset")
    [row] = harness.report(json=True, statistics=True)
    assert row["repetitions"] == 3
    assert row["spread"]["failures"] == {"deviation": 1, "lowest": 0, "highest": 2}
