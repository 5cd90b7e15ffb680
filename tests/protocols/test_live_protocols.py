"""A scripted tracker goes through `harness.run`, and the files that it leaves are read as plain text."""

import math

import pytest
from support.scripted import AWAY, TARGET, scripted_tracker, write_frames, write_rows, write_vot_annotations

import harness

ABSENT = (math.nan,) * 4


@pytest.fixture
def play(tmp_path, workspace, marked_replays):
    def play(truth, script=(), dataset="vot2016", anchors=None, tracker=(), **options):
        """The lines of each run's file by its key, and the tracker's calls."""
        folder = tmp_path / "data" / ("Deer" if dataset == "otb100" else "bag")
        if dataset == "otb100":
            write_rows(folder / "groundtruth_rect.txt", truth)
            write_frames(folder / "img", len(truth), digits=4)
        else:
            write_vot_annotations(folder, truth, anchors)
            write_frames(folder / "color", len(truth))
        spec, calls = scripted_tracker(tmp_path, script, **dict(tracker))
        harness.run(spec, dataset, data=folder.parent, workers=0, **options)
        files = sorted(workspace.rglob(f"{folder.name}_*[0-9].txt"))
        return {path.stem.split("_")[1]: path.read_text().split() for path in files}, calls()

    return play


def codes(lines):
    return "".join(line if len(line) == 1 else "-" for line in lines)


def starts(calls):
    return [(pixel[0], tuple(box)) for call, pixel, box in calls if call == "init"]


def metrics():
    (row,) = harness.report(json=True)
    return row["metrics"]


@pytest.mark.parametrize(
    ("lost_on", "expected"),
    [
        ([], "1-----------"),
        ([1], "1200001-----"),
        ([2, 4, 7, 8], "1-2000012000"),
        ([6], "1-----200001"),
        ([7], "1------20000"),
        ([11], "1----------2"),
    ],
)
def test_reset_writes_the_exact_codes(play, lost_on, expected):
    runs, calls = play([TARGET] * 12, dict.fromkeys(lost_on, AWAY))
    assert {key: codes(lines) for key, lines in runs.items()} == {"001": expected}
    assert [pixel[0] for _, pixel, _ in calls] == [frame for frame, code in enumerate(expected) if code != "0"]
    assert metrics()["failures"] == expected.count("2")


@pytest.mark.parametrize(
    ("dataset", "truth", "answer", "fails"),
    [
        ("vot2016", (10, 10, 10, 10), (20, 10, 10, 10), True),  # touching
        ("vot2016", (10, 10, 10.2, 10), (20.3, 10, 10, 10), False),  # apart, but rounded onto one column
        ("vot2016", (10, 10, 10.4, 10), (20.3, 10, 10, 10), False),
        ("vot2013", (10, 10, 10.4, 10), (20.3, 10, 10, 10), True),
        ("vot2016", (90, 10, 20, 10), (99, 10, 10, 10), True),  # only at the frame's edge and beyond
        ("vot2016", (90, 10, 20, 10), (98, 10, 10, 10), False),
        ("vot2016", (20.5, 5, 35, 20, 20, 35, 5, 20), (4, 4, 5, 5), True),  # only in the enclosing box
        ("vot2016", TARGET, (-5, -5, 20, 20), False),
        ("vot2016", TARGET, (-1e300, -1e300, 2e300, 2e300), False),
        ("vot2016", TARGET, (1e12, 1e12, 1e12, 1e12), True),
        ("vot2016", TARGET, ABSENT, True),
        ("vot2016", TARGET, (15, 15, math.inf, 5), True),
        ("vot2016", TARGET, (15, 15, 0, 5), True),
        ("vot2016", TARGET, (25, 25, -10, -10), True),
    ],
)
def test_what_counts_as_a_failure(play, dataset, truth, answer, fails):
    runs, _ = play([truth] * 3, {1: answer}, dataset)
    assert codes(runs["001"]) == ("120" if fails else "1--")


def test_absent_truth_causes_no_failure_and_delays_a_restart(play):
    truth = [ABSENT if frame in (0, 3, 9, 10) else TARGET for frame in range(14)]
    runs, _ = play(truth, {3: AWAY, 4: AWAY})
    assert codes(runs["001"]) == "01--20000001--"


@pytest.mark.parametrize(
    ("tracker", "options", "count"),
    [
        ({"deterministic": True}, {}, 1),
        ({"deterministic": False}, {}, 3),
        ({"deterministic": False, "drift": 0.5}, {}, 15),
        ({"deterministic": False}, {"repetitions": 5}, 5),
        ({"deterministic": False, "drift": 0.5}, {"protocol": "ope"}, 1),
        ({"deterministic": False, "drift": 0.5}, {"protocol": "realtime"}, 1),
    ],
)
def test_repetitions_stop_once_three_agree(play, tracker, options, count):
    runs, _ = play([TARGET] * 3, tracker=tracker, **options)
    assert list(runs) == [f"{number:03d}" for number in range(1, count + 1)]


@pytest.mark.parametrize("protocol", ["ope", "unsupervised"])
def test_one_pass_stores_odd_boxes_as_given_and_never_restarts(play, protocol):
    runs, calls = play([TARGET] * 5, {1: ABSENT, 2: (15, 15, 0, -5), 3: AWAY}, protocol=protocol)
    assert runs == {"001": ["1", "nan,nan,nan,nan", "15,15,0,-5", "60,50,10,10", "10,10,20,20"]}
    assert starts(calls) == [(0, TARGET)]
    assert metrics()["mean_overlap"] == pytest.approx(1 / 5)


def test_trackers_see_rgb_and_pixels_from_zero_while_otb_files_count_from_one(play):
    runs, calls = play([(11, 21, 30, 40)] * 71, {1: (0, 5, 7, 9)}, "otb100")
    assert calls[:2] == [["init", [0, 100, 200], [10, 20, 30, 40]], ["update", [1, 100, 200], None]]
    assert runs["001"][:3] == ["11,21,30,40", "1,6,7,9", "11,21,30,40"]


@pytest.mark.parametrize(
    ("wanted", "given"),
    [
        ("area", (20 - 450**0.5 / 2, 20.5 - 450**0.5 / 2, 450**0.5, 450**0.5)),
        ("enclosing", (5, 5.5, 30, 30)),
        ("polygon", (20, 5.5, 35, 20.5, 20, 35.5, 5, 20.5)),
    ],
)
def test_the_first_region_from_a_rotated_box(play, wanted, given):
    _, calls = play([(20, 5.5, 35, 20.5, 20, 35.5, 5, 20.5)] * 2, tracker={"first_region": wanted})
    assert starts(calls) == [(0, pytest.approx(given))]


def test_tre_runs_to_the_end_from_twenty_frames(play):
    runs, calls = play([(1 + frame / 2, 21, 30, 40) for frame in range(71)], dataset="otb100", protocol="tre")
    firsts = [0, 2, 5, 8, 10, 13, 16, 19, 21, 24, 27, 30, 32, 35, 38, 41, 43, 46, 49, 51]
    assert starts(calls) == [(first, (first / 2, 20, 30, 40)) for first in firsts]
    assert {key: len(lines) for key, lines in runs.items()} == {f"{n + 1:03d}": 71 - f for n, f in enumerate(firsts)}
    assert metrics()["precision"] == pytest.approx(sum(min(71 - f, 41) for f in firsts) / sum(71 - f for f in firsts))


def test_sre_starts_from_twelve_boxes_in_otbs_order(play):
    runs, _ = play([(21, 31, 25, 40)] * 71, dataset="otb100", protocol="sre")
    assert [lines[0] for lines in runs.values()] == [
        "18,31,25,40", "24,31,25,40", "21,27,25,40", "21,35,25,40",
        "19,27,27,44", "21,27,28,44", "19,31,27,44", "21,31,28,44",
        "24,35,20,32", "22,33,23,36", "20,29,28,44", "19,27,30,48",
    ]  # fmt: skip
    assert metrics()["precision"] == 1


def test_multistart_runs_both_ways_from_the_anchors(play):
    truth = [(10 + frame, 10, 20, 20) for frame in range(6)]
    runs, calls = play(truth, {2: AWAY}, "vot2022", anchors={1: 1, 4: -1})
    assert [pixel[0] for _, pixel, _ in calls] == [1, 2, 3, 4, 5, 4, 3, 2, 1, 0]
    assert runs == {
        "00000001": ["1", "60,50,10,10", "11,10,20,20", "11,10,20,20", "11,10,20,20"],
        "00000004": ["1", "14,10,20,20", "60,50,10,10", "14,10,20,20", "14,10,20,20"],
    }
    assert metrics()["robustness"] == 1


def test_multistart_places_anchors_where_there_are_none_and_says_so(play):
    runs, _ = play([ABSENT if frame == 50 else TARGET for frame in range(110)], protocol="multistart")
    assert {int(key): len(lines) for key, lines in runs.items()} == {0: 110, 51: 59, 100: 101, 109: 110}
    assert "Anchors placed every 50 frames" in harness.report(json=True)[0]["note"]
