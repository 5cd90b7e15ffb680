"""Results as other authors name and arrange them."""

import json
import time

import numpy as np
import pytest
from support.copies import BOXES, command, write, write_rows
from support.otb_copy import make_otb, otb_boxes

import harness
from harness import registry
from harness.datasets.dataset import Dataset
from harness.foreign.otb_format import write_mat
from harness.foreign.results import find_trackers
from harness.formats.documents import MAX_DOCUMENT_BYTES

NAMES = ["kite", "kite_red", "moth"]
PERFECT = pytest.approx(20 / 21)
LOST = np.vstack([BOXES[:1], BOXES[1:] + np.array([500, 0, 0, 0])])
"""Right on the first of five frames alone."""
HALF_LOST = pytest.approx(20 / 21 * (1 + 1 / 5) / 2)


@pytest.fixture
def data(tmp_path):
    for name in NAMES:
        write_rows(tmp_path / "data" / name / "groundtruth.txt", BOXES)
    return tmp_path / "data"


@pytest.fixture
def root(tmp_path):
    return tmp_path / "results"


def put(root, pattern, rows=BOXES, names=NAMES):
    for name in names:
        write_rows(root / pattern.format(name), rows)


def rows_of(data, root, dataset="folder"):
    return {row["tracker"]: row for row in harness.report(dataset, data=data, results=root, json=True)}


def failure(data, root):
    done = command("report", "--json", "--dataset", "folder", "--data", data, "--results", root, status=1)
    return json.loads(done.stdout or "[]"), done.stderr


class Holding:
    """A copy of a benchmark with these sequences."""

    has_mask_files = False

    def __init__(self, names):
        self.names = lambda: list(names)


def files_found(root, dataset, names):
    copy = Dataset(registry.find("dataset", dataset), root, Holding(names))
    found = find_trackers(root, copy, registry.find("protocol", "ope"))
    return {item.label: {name: path.stem for name, path in item.paths.items()} for item in found}


@pytest.mark.parametrize(
    "pattern",
    [
        "mine/mine_{}.txt", "mine/{}_mine.txt", "mine/{}-results.txt", "mine/res_{}_out.txt", "mine/{}.mine.txt",
        "mine/{}_mine_LAB.txt", "mine/{}_001.txt", "mine/{}.csv", "mine/pred {}.tsv", "mine/{}/bounding_box.txt",
        "mine/{0}/{0}.txt", "mine/{0}/{0}_mine.txt", "mine/{}/output.csv", "mine_tracking_result/{}.txt",
    ],
)  # fmt: skip
@pytest.mark.parametrize("is_own_folder", [False, True])
def test_each_arrangement_gives_one_tracker_with_all_sequences(data, root, pattern, is_own_folder):
    put(root, pattern)
    for name in NAMES:
        path = root / pattern.format(name)
        write_rows(path.with_name(f"{path.stem}_time.txt"), [0.02] * 5)
        write_rows(path.with_name(f"{path.stem}_all_boxes.txt"), LOST)
        write(path.with_name("notes.txt"), "Made on a Tuesday.\n")
    ((label, row),) = rows_of(data, root / pattern.partition("/")[0] if is_own_folder else root).items()
    assert (label, row["sequences"], row["metrics"]["success"]) == ("mine", 3, PERFECT)
    assert row["metrics"]["fps"] == pytest.approx(50)


@pytest.mark.parametrize("pattern", ["{{}}_{}.txt", "{}-{{}}.txt", "{{}}/{}.txt"])
def test_the_files_names_tell_trackers_apart(data, root, pattern):
    put(root, pattern.format("Siam_FC"))
    put(root, pattern.format("KCF"), LOST)
    scores = {label: row["metrics"]["success"] for label, row in rows_of(data, root).items()}
    assert scores == {"Siam_FC": PERFECT, "KCF": pytest.approx(20 / 21 / 5)}


def test_a_tracker_may_be_called_as_a_sequence_is(root):
    put(root, "T/Bolt_{}.txt", names=["Boy", "Deer"])
    assert files_found(root, "otb100", ["Bolt", "Boy", "Deer"]) == {"T": {"Boy": "Bolt_Boy", "Deer": "Bolt_Deer"}}


def test_a_sequences_folder_holds_its_times_and_is_not_taken_for_the_sequence_box(root):
    put(root, "T/{}/bounding_box.txt", names=["Deer", "Boy"])
    assert files_found(root, "otb100", ["Box", "Deer"]) == {"T": {"Deer": "bounding_box"}}


@pytest.mark.parametrize("stray", ["red_moth", "moth_2", "moth_gt"])
def test_a_longer_name_does_not_stand_in_for_a_missing_file(data, root, stray):
    put(root, "T/{}.txt", names=["kite", "kite_red", stray])
    assert rows_of(data, root)["T"]["missing"] == ["moth"]


def test_annotations_are_no_results(data):
    with pytest.raises(harness.HarnessError, match="holds no ope results"):
        rows_of(data, data)


def test_tcolors_own_names_and_pytrackings_are_read(root):
    names = ["Ball_ce1", "Basketball", "Basketball_ce1", "Yo-yos_ce1"]
    put(root, "MEEM/{}_MEEM_LAB.txt", names=names)
    put(root, "dimp/tpl_{}.txt", names=[name.replace("-", "_") for name in names])
    put(root, "dimp/{}.txt", names=["Basketball"])
    assert files_found(root, "tcolor128", names) == {
        "MEEM": {name: f"{name}_MEEM_LAB" for name in names},
        "dimp": {name: f"tpl_{name.replace('-', '_')}" for name in names},
    }


@pytest.mark.parametrize(
    ("dataset", "stems"),
    [
        ("otb100", ["tpl_Basketball", "tpl_Bolt"]),
        ("otb100", ["nfs_dog", "uav_car1"]),
        ("otb100", ["car-2", "airplane-1", "basketball-1"]),
        ("otb100", ["Basketball_MEEM_LAB", "Airport_ce_MEEM_LAB", "Basketball_ce1_MEEM_LAB"]),
        ("otb100", ["lasot_Bolt", "lasot_Dog"]),
        ("tcolor128", ["Basketball", "Bolt", "BlurOwl"]),
        ("uav123", ["Car1", "Car2", "BlurOwl"]),
    ],
)
def test_another_benchmarks_results_are_never_picked_up(root, dataset, stems):
    put(root, "T/{}.txt", names=stems)
    with pytest.raises(harness.HarnessError, match="holds no ope results"):
        files_found(root, dataset, registry.find("dataset", dataset).official)


def test_a_folder_of_several_benchmarks_gives_only_this_ones(root):
    put(root, "T/{}.txt", names=["BlurOwl", "car-2", "airplane-1", "tpl_Bolt"])
    assert files_found(root, "otb100", ["BlurOwl", "Car2", "Bolt"]) == {"T": {"BlurOwl": "BlurOwl"}}


@pytest.mark.parametrize("pattern", ["T/{}.txt", "T/{}_T.txt", "T/{}/boxes.txt"])
def test_names_that_differ_only_in_case_or_punctuation_never_merge(data, root, pattern):
    pair = "Man_video_01-Done", "Man_video_01_done"
    put(data, "{}/groundtruth.txt", names=pair)
    put(root, pattern, names=pair[:1])
    assert pair[1] in rows_of(data, root)["T"]["missing"]
    put(root, pattern, LOST, names=pair[1:])
    assert rows_of(data, root)["T"]["metrics"]["success"] == HALF_LOST


@pytest.mark.parametrize("pattern", ["T/base_00{}/{{}}.txt", "T_00{}/{{}}.txt", "T/{{}}_00{}.txt"])
def test_numbered_runs_are_one_tracker_and_are_averaged(data, root, pattern):
    put(root, pattern.format(0))
    put(root, pattern.format(1), LOST)
    ((label, row),) = rows_of(data, root).items()
    assert (label, row["metrics"]["success"]) == ("T", HALF_LOST)
    assert "2 numbered runs are averaged" in row["note"]
    (stored,) = harness.import_results(root, "folder", data=data)
    assert len(stored.read("moth")) == 2


def test_a_run_that_lacks_a_sequence_is_noted(data, root):
    put(root, "T/base_000/{}.txt", names=NAMES[:2])
    put(root, "T/base_001/{}.txt")
    assert "Only 1 of the 2 numbered runs have a result (moth)" in rows_of(data, root)["T"]["note"]


def test_other_numbers_name_other_trackers(data, root):
    folders = ["vit_256", "vit_384", "epoch_010", "epoch_020", "base", "base_000", "base_001"]
    for folder in folders:
        put(root / folder, "{}.txt")
    assert set(rows_of(data, root)) == {*folders[:5], "base_000-001"}


def test_times_may_lack_the_first_row(data, root):
    put(root, "T/{}/boxes.txt")
    put(root, "T/{}/time.txt", [0.04, 0.02, 0.01, 0.01])
    row = rows_of(data, root)["T"]
    assert row["metrics"]["fps"] == pytest.approx(50) and "times lack one row" in row["note"]


@pytest.mark.parametrize("first", [[10, 12, 30, 28], [10, 12, 29, 27]])
def test_a_first_row_of_corners_is_read_so_if_the_next_is_a_box(data, root, first):
    put(root, "T/{}.txt", [first, *BOXES[1:]])
    row = rows_of(data, root)["T"]
    assert row["metrics"]["success"] == PERFECT and "first row is the true box as x1,y1,x2,y2" in row["note"]


@pytest.mark.parametrize(("rows", "likelier"), [(BOXES[1:] + 2, "first row is not"), (BOXES[:-1], "last row may")])
def test_a_file_that_is_one_row_short_gets_both_readings(data, root, rows, likelier):
    put(root, "T/{}.txt", rows)
    _, error = failure(data, root)
    assert likelier in error and "If the first frame is left out" in error and "if the last frame is" in error


@pytest.mark.parametrize("good", [["moth"], []])
def test_all_bad_files_are_listed_in_one_go(data, root, good):
    for tracker in "AB":
        put(root / tracker, "{}.txt", names=good)
        write_rows(root / tracker / "kite.txt", BOXES[:2])
        write(root / tracker / "kite_red.txt", "1,2,3,4\n1,2,three,4\n")
    rows, error = failure(data, root)
    assert [row["missing"] for row in rows] == [NAMES[:2]] * 2 * len(good)
    refusal = command("import", root, "--dataset", "folder", "--data", data, status=1).stderr
    for path in root.glob("*/kite*"):
        assert str(path) in error and str(path) in refusal


def test_bad_ground_truth_is_listed_with_bad_results(data, root):
    put(root, "T/{}.txt")
    bad = [write(path, "1,2,3,4\n1,x,3,4\n") for path in (*data.glob("kite*/*"), root / "T/moth.txt")]
    _, error = failure(data, root)
    assert [path for path in bad if str(path) not in error] == [] and len(error.splitlines()) == 3


@pytest.mark.parametrize(
    "wrap",
    [
        lambda rows: [{"resType": "rect", "evalType": "OPE", "res": rows, "shiftType": None, "tmplsize": None}],
        lambda rows: [{"resType": "rect", "evalType": "TRE", "res": rows[start:]} for start in range(3)],
        lambda rows: {"res": rows},
        lambda rows: rows,
    ],
)
def test_json_results_are_read(data, root, wrap):
    write(root / "T/kite.json", json.dumps(wrap([*BOXES[:4].tolist(), []])))
    write(root / "T/moth.json", '{"success": 0.5}')
    write_rows(root / "T/moth.txt", [*BOXES[:4], [0, 0, 0, 0]])
    row = rows_of(data, root)["T"]
    assert (row["sequences"], row["metrics"]["success"]) == (2, pytest.approx(20 / 21 * 4 / 5))


@pytest.mark.parametrize(
    "text", ['{"res": [[1, 2, 3, 4], [1]]}', '{"boxes": [1, 2, 3, 4]}', "[1, 2, 3, 4]", "[[1, 2, 3, 4]"]
)
def test_other_json_is_refused_by_name(data, root, text):
    write(root / "T/kite.json", text)
    assert "kite.json is not" in failure(data, root)[1]


def test_json_past_a_limit_is_refused_quickly(data, root):
    write(root / "T/kite.json", "[[1, 2, 3, 4], " + "[" * 1_000_000)
    with write(root / "T/moth.json", "[[1, 2, 3, 4]").open("ab") as file:
        file.truncate(MAX_DOCUMENT_BYTES + 1)
    start = time.monotonic()
    _, error = failure(data, root)
    assert "kite.json is nested deeper than the limit" in error and "moth.json is over the limit" in error
    assert time.monotonic() - start < 5


def test_a_subsets_results_may_lie_among_the_whole_benchmarks(root):
    put(root, "T/{}.txt", names=["Deer", "Boy"])
    assert files_found(root, "otb50", ["Deer"]) == {"T": {"Deer": "Deer"}}
    put(root, "U/{}_U.mat", names=["bike1", "car1_1", "car1_2"])
    assert files_found(root / "U", "uav20l", ["bike1", "car1"]) == {"U": {"bike1": "bike1_U"}}


@pytest.mark.parametrize("pack", [lambda runs: [np.stack(runs)], lambda runs: [np.dstack(runs)], list])
def test_repetitions_in_one_mat_are_averaged(tmp_path, root, pack):
    truth = otb_boxes("David")
    lost = np.vstack([truth[:1], truth[1:] + np.array([5000, 0, 0, 0])])
    root.mkdir()
    write_mat(root / "David_T.mat", [{"res": rows, "type": "rect"} for rows in pack([truth, lost])])
    row = rows_of(make_otb(tmp_path / "otb"), root, "otb100")["T"]
    assert row["metrics"]["success"] == pytest.approx(20 / 21 * (1 + 1 / len(truth)) / 2)
    assert "holds 2 runs" in row["note"]
