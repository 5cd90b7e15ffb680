"""Worked examples and properties of the one-pass metrics, under each benchmark's rules."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.copies import scored, write_got10k, write_lasot, write_rows

from harness import Regions, Sequence, registry
from harness.datasets.layouts.annotations import kit_sequence
from harness.metrics import one_pass
from harness.metrics.evidence import Evidence, Run
from harness.workspace.trajectory import Trajectory

BOX, HALF, FAR, NAN = [10, 10, 20, 20], [10, 10, 10, 20], [200, 200, 20, 20], [np.nan] * 4


def scores(dataset, *pairs):
    """From a (sequence, answers) pair for each sequence. A plain list of rows stands for a sequence."""
    rules, evidence = registry.find("dataset", dataset).rules, []
    for truth, answers in pairs:
        sequence = truth if isinstance(truth, Sequence) else Sequence("a", Regions.of(truth), (300, 300))
        run = Run(sequence, Trajectory("001", Regions.of(answers)), np.arange(len(sequence)), rules)
        evidence.append(Evidence(sequence, [run], rules, np.ones(len(sequence), bool), len(sequence), range(0)))
    found = {}
    for metric in one_pass.METRICS:
        if metric.applies(rules):
            sums = sum(np.array(np.broadcast_arrays(*map(np.atleast_1d, metric.measure(e))), float) for e in evidence)
            found[metric.name] = metric.combine(*sums)
    return found


def test_otb_worked_example():
    # Overlaps 1 (the first answer is replaced), 0.5, 0 and 0; distances 0, 5, 20 and 269.
    found = scores("otb100", ([BOX] * 4, [FAR, HALF, [30, 10, 20, 20], FAR]))
    assert found["success"] == pytest.approx((20 + 10) / 21 / 4)
    assert (found["precision"], found["normalised_precision"], found["mean_overlap"]) == (0.75, 0.25, 0.375)
    assert found["normalised_precision_curve"][[24, 25]].tolist() == [0.25, 0.5]


def test_sequences_weigh_equally():
    assert scores("otb100", ([BOX] * 2, [BOX] * 2), ([BOX] * 10, [FAR] * 10))["precision"] == pytest.approx(0.55)


@pytest.mark.parametrize("empty", [NAN, [50, 50, 0, 20], [50, 50, 20, -1]])
def test_otb_repeats_the_previous_box_for_an_empty_one(empty):
    assert scores("otb100", ([BOX] * 4, [BOX, HALF, empty, empty]))["mean_overlap"] == 2.5 / 4
    # The repair comes before the first row is replaced by the truth.
    assert scores("otb100", ([BOX] * 2, [HALF, empty]))["mean_overlap"] == 1.5 / 2


def test_otb_does_not_repair_a_partly_nan_row_or_one_whose_truth_is_nan():
    assert scores("otb100", ([BOX] * 2, [BOX, [np.nan, 10, 20, 20]]))["precision"] == 0.5
    assert scores("otb100", ([BOX, NAN, BOX], [BOX, NAN, NAN]))["mean_overlap"] == pytest.approx(1 / 3)


@pytest.mark.parametrize("invalid", [[0, 10, 20, 20], [0, 0, 0, 0], NAN])
def test_invalid_truth_is_a_miss_for_success_and_a_hit_for_precision(invalid):
    sequence = kit_sequence("a", Regions.of([BOX, invalid]), registry.find("dataset", "otb100"))
    for answer in (invalid, FAR):
        found = scores("otb100", (sequence, [BOX, answer]))
        assert (found["success"], found["precision"]) == (pytest.approx(20 / 21 / 2), 1)


def test_a_first_box_on_the_edge_starts_the_run_and_is_scored_as_invalid():
    sequence = kit_sequence("a", Regions.of([[0, 10, 20, 20], BOX]), registry.find("dataset", "lasot"))
    assert sequence.has_truth[0]
    assert scores("lasot", (sequence, sequence.truth.rows()))["mean_overlap"] == 0.5


def test_one_pass_on_vot():
    diamond = [20, 0, 40, 20, 20, 40, 0, 20]
    # VOT counts 11 x 21 of 21 x 21 pixels, takes the first frame as 0, and repairs nothing.
    found = scores("vot2016", ([BOX] * 4, [[1], HALF, BOX, NAN]))
    assert found["mean_overlap"] == pytest.approx((11 / 21 + 1) / 4)
    assert (found["success"], found["precision"]) == (pytest.approx((20 + 11 + 20) / 21 / 4), 0.75)
    # The centre is the mean vertex, (20, 15), and not the middle of the enclosing box.
    kite = [20, 0, 40, 10, 20, 40, 0, 10]
    assert scores("vot2016", ([diamond, kite], [[1], BOX]))["precision_curve"][[4, 5]].tolist() == [0.5, 1]


def test_own_data_leaves_absent_frames_out():
    sequence = Sequence("a", Regions.of([BOX, NAN, BOX]), values={"absent": np.array([0, 1, 0])})
    found = scores("folder", (sequence, [BOX, BOX, FAR]))
    assert (found["precision"], found["mean_overlap"]) == (0.5, 0.5)


def test_got10k_pools_visible_frames_after_the_first_and_clamps(tmp_path):
    # Clamped, -10,10,20,20 becomes 0,10,20,20 and not 0,10,10,20.
    cases = [([BOX, [0, 10, 20, 20], BOX], [8, 8, 0], [BOX, [-10, 10, 20, 20], FAR])]
    cases += [([BOX] * 4, [8, 1, 8, 8], [BOX, HALF, [10, 10, 15, 20], NAN])]
    for number, (truth, cover, answers) in enumerate(cases, 1):
        name = f"GOT-10k_Val_{number:06d}"
        write_got10k(tmp_path / "val" / name, truth, cover)
        write_rows(tmp_path / "results" / "t" / name / f"{name}_001.txt", answers)
    metrics = scored("got10k-val", tmp_path / "val", tmp_path / "results")["metrics"]
    assert [metrics[key] for key in ("ao", "sr50", "sr75")] == [2.25 / 4, 0.5, 0.25]


def test_lasot_counts_absent_frames_as_misses(tmp_path):
    truth = [BOX, BOX, [0, 0, 0, 0], [0, 10, 20, 20], BOX]
    write_lasot(tmp_path / "data" / "airplane-1", truth, [0, 1, 0, 0, 0], [0, 0, 1, 0, 0])
    write_rows(tmp_path / "results" / "t" / "airplane-1.txt", [BOX, BOX, BOX, FAR, [14, 10, 20, 20]])
    metrics = scored("lasot", tmp_path / "data", tmp_path / "results")["metrics"]
    assert metrics["success"] == pytest.approx((20 + 14) / 21 / 5)
    # The kit divides each centre first, which puts the last frame's 4 / 20 a bit above 0.2.
    assert (metrics["precision"], metrics["normalised_precision"]) == (0.6, 0.4)


def test_trackingnet_rounds_and_takes_areas():
    # Rounded, the second answer has overlap 0.5, which meets 11 thresholds, and is 5 px or 0.25 widths off.
    found = scores("trackingnet-train", ([BOX] * 2, [BOX, [10.2, 9.9, 9.6, 20.4]]))
    assert found["success"] == pytest.approx((1 + 10.5 / 20) / 2)
    assert found["precision"] == pytest.approx((1 + 18.5 / 20) / 2)
    assert found["normalised_precision"] == pytest.approx((1 + 10.5 / 20) / 2)


@pytest.mark.parametrize("dataset", ["got10k-test", "trackingnet"])
def test_hidden_truth_has_no_metric(dataset):
    assert scores(dataset, ([BOX, NAN], [BOX, BOX])) == {}


boxes = st.tuples(*[st.integers(1, 100)] * 4).map(list)
answers = st.one_of(boxes, st.sampled_from([NAN, [5, 5, 0, 0], [1e12, 1e12, 1e12, 1e12], [-50, -50, 70, 70]]))
runs = st.lists(st.tuples(boxes, answers), min_size=2, max_size=8).map(lambda rows: tuple(zip(*rows, strict=True)))
datasets = st.sampled_from(["otb100", "vot2016", "folder", "got10k-val", "trackingnet-train"])
seeded = settings(derandomize=True, deadline=None, max_examples=50)


@seeded
@given(datasets, runs)
def test_curves_are_monotone_shares_and_the_truth_scores_best(dataset, run):
    found, best = scores(dataset, run), scores(dataset, (run[0], run[0]))
    assert (np.diff(found["success_curve"]) <= 0).all() and (np.diff(found["precision_curve"]) >= 0).all()
    assert all(np.all((found[name] >= 0) & (found[name] <= best[name]) & (best[name] <= 1)) for name in found)


@seeded
@given(datasets, runs, runs)
def test_the_order_and_doubling_of_sequences_change_nothing(dataset, one, other):
    found, doubled = scores(dataset, one, other), scores(dataset, other, one, other, one)
    assert all(np.allclose(found[name], doubled[name]) for name in found)


@seeded
@given(runs)
def test_success_is_near_the_mean_overlap_and_the_pixel_base_changes_nothing(run):
    found = scores("otb100", run)
    assert abs(found["success"] - found["mean_overlap"]) <= 1 / 21 + 1e-9
    sequence = Sequence("a", Regions.of(run[0]))
    moved = scores(
        "otb100", (replace(sequence, truth=sequence.truth.shifted(-1)), Regions.of(run[1]).shifted(-1).rows())
    )
    assert all(np.allclose(found[name], moved[name]) for name in found)
