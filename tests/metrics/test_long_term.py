"""Tracking precision, recall, their F-score, and redetection, on cases that are worked out here."""

import shutil

import numpy as np
import pytest
from scipy import stats
from support.masks import report, write_run, write_sequence

import harness
from harness.errors import HarnessError

TRUE, HALF, OFF, GONE = [2, 2, 10, 10], [2, 2, 10, 5], [25, 15, 5, 5], "nan,nan,nan,nan"
SCORES = "tracking_precision", "tracking_recall", "f_score"


def add(root, name, truth, answers, confidences, suffix="001"):
    """The first frame is added, with no confidence."""
    write_sequence(root / "sequences" / name, [TRUE, *truth])
    write_run(root, name, [1, *answers], "longterm", suffix, confidences and ["", *confidences])


def scores(root, **options):
    (row,) = report(root, "longterm", **options)
    return [row["metrics"][name] for name in SCORES]


def with_f(precision, recall):
    return pytest.approx([precision, recall, 2 * precision * recall / (precision + recall)])


def test_the_best_threshold_leaves_out_the_frames_without_the_target(tmp_path):
    add(tmp_path, "a", [TRUE, TRUE, GONE, TRUE], [TRUE, HALF, OFF, OFF], [0.9, 0.8, 0.3, 0.2])
    assert scores(tmp_path) == with_f(1.5 / 2, 1.5 / 4)


def test_sequences_share_a_threshold_and_weigh_equally(tmp_path):
    add(tmp_path, "a", [TRUE] * 3, [TRUE] * 3, [9, 9, 9])
    add(tmp_path, "b", [TRUE], [OFF], [5])  # nothing is selected, which is a precision of 1
    assert scores(tmp_path) == with_f(1, (3 / 4 + 0) / 2)


@pytest.mark.parametrize(
    ("confidences", "precision", "recall"),
    [(None, 2 / 3, 2 / 3), (["", ""], 2 / 3, 2 / 3), ([1, "NaN"], 1, 1 / 3), ([-1, -2], 2 / 3, 2 / 3)],
)
def test_a_blank_confidence_is_0_and_nan_passes_no_threshold(tmp_path, confidences, precision, recall):
    add(tmp_path, "a", [TRUE, TRUE], [TRUE, TRUE], confidences)
    assert scores(tmp_path) == with_f(precision, recall)


def test_of_equal_f_scores_the_highest_threshold_wins(tmp_path):
    # 2 of overlap in the best 2 frames, or 3 in all 6: with 6 present frames both give F = 1/2.
    add(tmp_path, "c", [TRUE] * 5, [TRUE, TRUE, TRUE, OFF, OFF], [2, 2, 0, 0, 0])
    assert scores(tmp_path) == with_f(1, 2 / 6)


def test_a_reported_absence_earns_1_only_under_the_newer_rule(tmp_path):
    add(tmp_path, "a", [TRUE, GONE], [TRUE, [0, 0, 0, 0]], [1, 1])
    assert scores(tmp_path) == with_f(1, 1)
    assert scores(tmp_path, overlap="vot2020") == with_f(1 / 2, 1 / 2)


def test_many_confidences_are_thinned_to_98_thresholds(tmp_path):
    # The 294 values are tried at ranks 3, 6, 9 and so on from 0, so the 6 good frames come with a bad one.
    add(tmp_path, "a", [TRUE] * 6 + [GONE] * 287, [TRUE] * 6 + [OFF] * 287, list(range(293, 0, -1)))
    assert scores(tmp_path) == with_f(6 / 7, 6 / 7)


def test_repetitions_are_averaged_and_not_pooled(tmp_path):
    add(tmp_path, "a", [TRUE] * 3, [TRUE] * 3, [1, 1, 1])
    add(tmp_path, "a", [TRUE] * 3, [HALF, OFF, OFF], [1, 0, 0], "002")
    assert scores(tmp_path) == with_f((1 + 1 / 2) / 2, (3 / 4 + 1 / 8) / 2)


@pytest.mark.parametrize(
    ("confidences", "message"), [([1, "hi"], ", line 3: "), ([1], " has 2 rows, but its run has 3")]
)
def test_damaged_confidences_are_not_taken_for_zeros(tmp_path, confidences, message):
    add(tmp_path, "a", [TRUE] * 2, [TRUE] * 2, confidences)
    add(tmp_path, "b", [TRUE] * 2, [TRUE] * 2, [1, 1])
    with pytest.raises(HarnessError, match=f"a_001_confidence.value{message}") as failure:
        report(tmp_path, "longterm")
    assert [(row["sequences"], row["unfinished"]) for row in failure.value.rows] == [(1, ["a"])]


def test_the_f_score_has_an_interval_and_a_paired_test(tmp_path):
    """Without confidences or absences, precision, recall and F are all the mean share of hits."""
    hits = {"better": np.array([9, 7, 8, 5, 9, 6, 8, 7, 4, 9]), "t": np.array([6, 6, 4, 4, 7, 2, 7, 4, 3, 5])}
    for tracker, counts in hits.items():
        for name, count in enumerate(counts):
            add(tmp_path, f"s{name}", [TRUE] * 9, [TRUE] * count + [OFF] * (9 - count), None)
        (tmp_path / "results" / "t").rename(tmp_path / "results" / tracker)
    better, worse = report(tmp_path, "longterm", statistics=True)
    shares = hits["better"] / 10
    assert better["metrics"]["f_score"] == pytest.approx(shares.mean())
    assert better["intervals"]["f_score"] == pytest.approx(
        stats.t.interval(0.95, 9, shares.mean(), stats.sem(shares)), abs=0.05
    )
    assert worse["comparison"]["difference"] == pytest.approx((hits["t"] - hits["better"]).mean() / 10)
    assert worse["comparison"]["p"] == pytest.approx(max(stats.ttest_rel(*hits.values()).pvalue, 2**-9))
    assert (worse["comparison"]["metric"], worse["comparison"]["verdict"]) == ("f_score", "worse")


def test_redetection_counts_the_frames_after_the_jump(tmp_path):
    # The square of side 30 goes to the corner of a canvas of 120 x 90, with the target in its middle.
    moved = [100, 70, 10, 10]
    for name, searching in [("soon", 2), ("late", 10), ("never", 195)]:
        write_sequence(tmp_path / "sequences" / name, [TRUE] * 3)
        write_run(tmp_path, name, [1, *[TRUE] * (4 + searching), *[moved] * (195 - searching)], "redetection")
    (row,) = report(tmp_path, "redetection")
    assert (row["metrics"]["redetected"], row["metrics"]["redetection_frames"]) == pytest.approx((2 / 3, 6))


class Seeker(harness.Tracker):
    """Answers with the box of all that is not black."""

    def init(self, image, box):
        pass

    def update(self, image):
        return harness.Mask.of(image.any(axis=2)).enclosing_box()


def test_a_live_run_is_shown_the_jump(tmp_path):
    folder = write_sequence(tmp_path / "data" / "a", [TRUE] * 3, frames=True)
    shutil.copy(folder / "color" / "00000002.png", folder / "color" / "00000001.png")  # which was black
    (results,) = harness.run(Seeker, "vot-folder", data=tmp_path / "data", protocol="redetection", workers=0)
    rows = results.read("a")[0].regions.rows()
    assert rows == [[1], *[[0, 0, 40, 30]] * 4, *[[98, 68, 22, 22]] * 195]
    (row,) = harness.report(json=True)
    assert (row["metrics"]["redetected"], row["metrics"]["redetection_frames"]) == (1, 0)
