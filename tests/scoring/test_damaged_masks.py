"""Each fault names its file and row, and costs at most its sequence, in `run` and in `report`."""

import re
import shutil

import pytest
from support.masks import block, corner, report, write_binary, write_run, write_sequence, write_text
from support.running import only_set, tracker_file

import harness
from harness.errors import HarnessError

TRUE = corner(4, 4)
FAULTS = {
    "m4,4,8,8,0,1,,7": "a mask is `m` and then whole numbers",
    "m4,4,8,8,0,65": "a mask's runs hold more pixels",
    "m0,0,80,60,170,9": "the mask is 80 x 60, but the frame is only 40 x 30",
    "m0,0,900000,900000,0,9": "a mask's side is over the limit",
    "?4,4,8,8,0,64": "",
}
each_fault = pytest.mark.parametrize("fault", FAULTS)
TRACKER = """
class T(harness.Tracker):
    deterministic, first_region, multi_target, needs = True, "mask", True, {needs}

    def init(self, image, box):
        self.masks = box

    def update(self, image):
        return {answer} if len(self.masks) == 2 and image[0, 0, 0] == 2 else self.masks
"""


@pytest.fixture
def root(tmp_path):
    """The sequence `bad` has two targets, and `good` one. Both have results."""
    write_sequence(tmp_path / "sequences" / "bad", {"1": [TRUE] * 4, "2": [TRUE] * 4}, True, ["depth"])
    write_sequence(tmp_path / "sequences" / "good", [TRUE] * 4, True, ["depth"])
    for sequence, suffix in [("bad", "1_001"), ("bad", "2_001"), ("good", "001")]:
        write_run(tmp_path, sequence, [1, TRUE, TRUE, TRUE], suffix=suffix)
    return tmp_path


def run(root, answer="self.masks", needs=()):
    spec = tracker_file(root, TRACKER.format(answer=answer, needs=needs))
    return harness.run(spec, "vot-folder", data=root / "sequences", protocol="vots", workers=0)[0]


def damage(path, fault):
    lines = path.read_text().splitlines()
    write_text(path, [*lines[:2], fault, *lines[3:]])
    return f"{path}, line 3: {FAULTS[fault]}"


def assert_only_good_is_scored(message, root=None, protocol="vots"):
    with pytest.raises(HarnessError, match=re.escape(message)) as failure:
        report(root, protocol) if root else harness.report(json=True)
    (row,) = failure.value.rows
    assert (row["sequences"], row["unfinished"], row["metrics"]["accuracy"]) == (1, ["bad"], 3 / 4)


def assert_only_good_is_run(message, caplog, root, **options):
    with pytest.raises(HarnessError, match="bad"):
        run(root, **options)
    assert re.search(message, caplog.text)
    assert only_set().finished() == ["good"]


@each_fault
@pytest.mark.parametrize("file", ["sequences/bad/groundtruth_2.txt", "results/t/baseline/bad/bad_2_001.txt"])
def test_in_the_truth_or_in_another_toolkits_results(root, file, fault):
    assert_only_good_is_scored(damage(root / file, fault), root)


@each_fault
def test_in_a_run_from_an_anchor(tmp_path, fault):
    for name in ("good", "bad"):
        write_text(write_sequence(tmp_path / "sequences" / name, [TRUE] * 4) / "anchor.value", [1, 0, 0, 0])
        path = write_run(tmp_path, name, [1, TRUE, TRUE, TRUE], suffix="00000000")
    assert_only_good_is_scored(damage(path, fault), tmp_path, "multistart")


@each_fault
def test_in_the_truth_before_a_run(root, caplog, fault):
    assert_only_good_is_run(re.escape(damage(root / "sequences/bad/groundtruth_2.txt", fault)), caplog, root)


@each_fault
def test_in_the_truth_after_a_run(root, fault):
    run(root)
    assert_only_good_is_scored(damage(root / "sequences/bad/groundtruth_2.txt", fault))


@each_fault
def test_in_stored_results(root, fault):
    path = run(root).folder / "baseline/bad/bad_2_001.txt"
    assert_only_good_is_scored(damage(path, fault))
    shutil.rmtree(path.parent)
    run(root)
    assert harness.report(json=True)[0]["sequences"] == 2


def test_in_stored_annotations(root):
    path = run(root).annotation_file("bad")
    path.write_text(path.read_text().replace('"m4,4,8,8,0,1,', '"m4,4,8,8,0,99,', 1))
    assert_only_good_is_scored(f"{path} is damaged (row 1: a mask's runs hold more pixels")


def test_in_a_bin_file(root):
    (text := root / "results/t/baseline/bad/bad_2_001.txt").unlink()
    path = write_binary(text.with_suffix(".bin"), [1, TRUE, block(0, 0, 80, 60), TRUE])
    assert_only_good_is_scored(f"{path}, frame 3: the mask is 80 x 60", root)


def test_a_file_that_is_cut_short(root):
    path = write_run(root, "bad", [1, TRUE], suffix="2_001")
    assert_only_good_is_scored(f"{path} has 2 rows", root)


def test_a_mask_for_a_smaller_frame_is_scored_with_a_remark(root):
    path = write_run(root, "good", [1, TRUE, "m0,0,20,15,42,4,16,4", TRUE])
    (row,) = report(root, "vots")
    assert f"{path}, line 3: the mask seems to be for a frame of 20 x 15 and not 40 x 30" in row["note"]


def test_results_for_an_unknown_target(root):
    path = write_run(root, "bad", [1, TRUE, TRUE, TRUE], suffix="7_001")
    assert_only_good_is_scored(f"{path} is for the unknown target 7: bad has the targets 1, 2", root)


def test_results_for_a_target_where_the_only_one_has_no_id(root):
    write_sequence(shutil.rmtree(root / "sequences/bad") or root / "sequences/bad", [TRUE] * 4)
    assert_only_good_is_scored("bad_1_001.txt is for the unknown target 1: bad has one target", root)


def test_results_that_lack_a_target(root):
    (root / "results/t/baseline/bad/bad_2_001.txt").unlink()
    assert_only_good_is_scored("bad has no run of target 2", root)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("self.masks | {7: None}", "the unknown target '7'. The targets are 1, 2"),
        ("{'1': None}", "no answer for the target '2'"),
        ("self.masks | {'2': np.ones((15, 20), bool)}", "mask is 20 x 15, but the frame is 40 x 30"),
    ],
)
def test_a_trackers_wrong_answer(root, caplog, answer, message):
    assert_only_good_is_run(f"{message}.*bad.color.00000003.png", caplog, root, answer=answer)


@pytest.mark.parametrize(
    ("missing", "message"),
    [("", "bad.depth"), ("00000002.png", "bad.depth.*2"), ("00000004.png", "bad.depth.00000003.png")],
)
def test_a_missing_channel(root, caplog, missing, message):
    path = root / "sequences/bad/depth" / missing
    path.unlink() if missing else shutil.rmtree(path)
    assert_only_good_is_run(message, caplog, root, needs={"depth"})
    assert run(root).finished() == ["bad", "good"], "a tracker that does not need it loses nothing"


def test_a_lacking_channel_is_the_reason_given_whatever_else_is_damaged(root):
    damage(root / "sequences/bad/groundtruth_2.txt", "m4,4,8,8,0,65")
    with pytest.raises(HarnessError, match="needs infrared, but good has no infrared"):
        run(root, needs={"infrared"})


def test_where_every_sequence_is_damaged_each_is_named(root):
    messages = [damage(path, "m4,4,8,8,0,65") for path in sorted(root.glob("results/t/baseline/*/*[2d]_001.txt"))]
    with pytest.raises(HarnessError, match=".*\n".join(map(re.escape, messages))):
        report(root, "vots")
    assert len(messages) == 2
