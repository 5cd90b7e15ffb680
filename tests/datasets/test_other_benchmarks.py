import numpy as np
import pytest
from support.copies import BOXES, command, frame_numbers, write, write_frames, write_got10k, write_lasot, write_rows

import harness
from harness import HarnessError, UsageError, open_dataset


@pytest.mark.parametrize("data", [".", "val"])
def test_got10k_validation(tmp_path, data):
    name = "GOT-10k_Val_000007"
    write_frames(write_got10k(tmp_path / "val" / name, BOXES, [8, 8, 0, 1, 8]), range(1, 6))
    write_got10k(tmp_path / "train" / "GOT-10k_Train_000001", BOXES, [8] * 5)
    copy = open_dataset("got10k-val", tmp_path / data)
    assert copy.names == [name]
    assert copy.load(name)[0].has_truth.tolist() == [1, 1, 0, 1, 1]
    write_rows(tmp_path / "val" / name / "cover.label", [8] * 4)
    with pytest.raises(HarnessError, match=r"cover\.label has 4 rows"):
        copy.annotations(name)


@pytest.mark.parametrize(
    ("dataset", "truth", "frames", "pattern"),
    [
        ("got10k-test", "test/GOT-10k_Test_000001/groundtruth.txt", "test/GOT-10k_Test_000001", "{:08d}.jpg"),
        ("trackingnet", "TEST/anno/-a_B.c_0.txt", "TEST/frames/-a_B.c_0", "{}.jpg"),
    ],
)
def test_a_test_set_runs_and_gets_no_score(tmp_path, dataset, truth, frames, pattern):
    write_rows(tmp_path / "data" / truth, BOXES[:1])
    write_frames(tmp_path / "data" / frames, range(12), pattern)
    (results,) = harness.run("static", dataset, data=tmp_path / "data", workers=0)
    assert results.read(results.finished()[0])[0].regions.rows() == [BOXES[0].tolist()] * 12
    assert '"success"' not in (text := command("report", "--json").stdout) and '"ao"' not in text
    with pytest.raises(UsageError):
        harness.run("static", dataset, data=tmp_path / "data", protocol="reset", workers=0)


def test_trackingnet_keeps_its_training_chunks_apart(tmp_path):
    for chunk, name in [("TRAIN_0", "a_0"), ("TRAIN_11", "b_0")]:
        write_rows(tmp_path / chunk / "anno" / f"{name}.txt", np.tile(BOXES[0], (11, 1)))
        write_frames(tmp_path / chunk / "frames" / name, range(11), "{}.jpg")
    assert open_dataset("trackingnet-train", tmp_path).names == ["a_0", "b_0"]
    assert frame_numbers("trackingnet-train", tmp_path / "TRAIN_0", "a_0") == list(range(11))
    with pytest.raises(UsageError, match="holds no sequence"):
        open_dataset("trackingnet", tmp_path)


@pytest.mark.parametrize("parent", ["airplane", "."])
def test_lasot_offers_only_its_test_set(tmp_path, parent):
    for name in ("airplane-1", "airplane-2"):
        folder = write_lasot(tmp_path / parent / name, [[0, 5, 9, 9], *BOXES[1:]], [0, 1, 0, 0, 0], [0, 0, 0, 1, 0])
        write_frames(folder / "img", range(1, 6))
    copy = open_dataset("lasot", tmp_path)
    assert copy.names == ["airplane-1"]
    assert copy.load("airplane-1")[0].has_truth.tolist() == [1, 0, 1, 0, 1]


def test_uav_sequences_are_ranges_of_videos(tmp_path):
    write_frames(tmp_path / "data_seq" / "UAV123" / "car1", range(750, 1629), "{:06d}.jpg", size=(8, 8))
    write_rows(tmp_path / "anno" / "UAV123" / "car1_2.txt", [BOXES[0], [np.nan] * 4, *[BOXES[0]] * 875])
    write(tmp_path / "anno" / "UAV123" / "att" / "car1_2.txt", "1,0,0,0,0,0,0,0,0,0,0,1")
    copy = open_dataset("uav123", tmp_path)
    sequence, frames = copy.load("car1_2")
    assert (frames.names[0], frames.names[-1]) == ("000751.jpg", "001627.jpg")
    assert (sequence.attributes, sequence.has_truth[:3].tolist()) == (("SV", "SOB"), [1, 0, 1])
    assert copy.select(["car1_2"]) == ["car1_2"]
    with pytest.raises(UsageError, match=r"car1_2 or car12|car12 or car1_2"):
        copy.select(["Car1-2"])


@pytest.mark.parametrize(
    ("rate", "rows", "images", "lefts"),
    [(240, 3, 3, [0, 1, 2]), (30, 17, 3, [0, 8, 16]), (30, 23, 2, [0, 8]), (30, 3, 3, [0, 1, 2]), (30, 24, 2, None)],
)
def test_nfs_rows_are_corners_at_the_capture_rate(tmp_path, rate, rows, images, lefts):
    folder = tmp_path / "bee" / str(rate)
    write(folder / "bee.txt", "".join(f'0 {n} 5 {n + 20} 15 {n} 0 0 1 "a bee"\n' for n in range(rows)))
    write_frames(folder / "bee", range(1, images + 1), "{:05d}.jpg")
    copy = open_dataset(f"nfs{rate}", tmp_path)
    if lefts is None:
        with pytest.raises(HarnessError, match="3 rows, but bee has 2 frames"):
            copy.load("bee")
    else:
        assert copy.load("bee")[0].truth.rows() == [[left, 5, 21, 11] for left in lefts]


def test_tcolor_uses_the_stated_frames(tmp_path):
    write_rows(tmp_path / "David" / "David_gt.txt", BOXES)
    write(tmp_path / "David" / "David_frames.txt", "3,7\r\n")
    write(tmp_path / "David" / "David_att.txt", "IV\r\nOCC\r\n")
    write_frames(tmp_path / "David" / "img", range(1, 10), "{:04d}.jpg")
    sequence = open_dataset("tcolor128", tmp_path).annotations("David")
    assert (sequence.truth.rows()[0], sequence.attributes) == ([9, 11, 20, 16], ("IV", "OCC"))
    assert frame_numbers("tcolor128", tmp_path, "David") == [3, 4, 5, 6, 7]
