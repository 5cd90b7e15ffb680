import json
import re
import unicodedata

import pytest
from support import REPOSITORY
from support.copies import BOXES, command, frame_numbers, write, write_frames, write_rows, write_video

import harness
from harness import HarnessError, UsageError, open_dataset


def write_sequence(root, pictures, truth):
    if re.search(r"\.\w+$", pictures):
        write_video(root / pictures, 5)
    else:
        write_frames(root / pictures, range(5), "{}.png")
    write_rows(root / truth, BOXES)


@pytest.mark.parametrize(
    ("pictures", "truth"),
    [
        ("my clip", "my clip/groundtruth.txt"),
        ("my clip/img", "my clip/groundtruth_rect.txt"),
        ("my clip/frames", "my clip/Labels.CSV"),
        ("my clip", "my clip.txt"),
        ("my clip/take.mov", "my clip/gt.txt"),
        ("my clip.MP4", "my clip.csv"),
        ("my clip.mp4", "my clip_gt.txt"),
        ("archive/my clip/color", "archive/my clip/ground_truth.txt"),
    ],
)
def test_each_arrangement_is_found(tmp_path, pictures, truth):
    write_sequence(tmp_path, pictures, truth)
    write(tmp_path / "README.txt", "Clips.")
    write(tmp_path / "._my clip.mp4", "litter")
    copy = open_dataset("folder", tmp_path)
    assert copy.names == ["my clip"]
    assert copy.annotations("my clip").truth.rows() == BOXES.tolist()
    assert frame_numbers("folder", tmp_path, "my clip") == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("pictures", [".", "img", "take.mp4"])
def test_the_folder_may_be_one_sequence(tmp_path, pictures):
    write_sequence(tmp_path / "clip", pictures, "groundtruth.txt")
    assert frame_numbers("folder", tmp_path / "clip", "clip") == [0, 1, 2, 3, 4]


def test_several_targets_and_accents(tmp_path):
    name = unicodedata.normalize("NFD", "café")
    write_sequence(tmp_path, name, f"{name}/groundtruth.1.txt")
    write_rows(tmp_path / name / "groundtruth.2.txt", BOXES + 1)
    copy = open_dataset("folder", tmp_path)
    assert copy.annotations(*copy.select(["Café.2"])).truth.rows() == (BOXES + 1).tolist()


def test_missing_or_doubtful_truth_is_named(tmp_path):
    write_sequence(tmp_path, "a", "a/one.txt")
    write_rows(tmp_path / "a" / "two.txt", BOXES)
    write_video(tmp_path / "b.mp4", 5)
    copy = open_dataset("folder", tmp_path)
    with pytest.raises(HarnessError, match=r"one\.txt and two\.txt may be the ground truth"):
        copy.load("a")
    with pytest.raises(HarnessError, match=r"b\.txt is missing"):
        copy.load("b")


@pytest.mark.parametrize("data", ["data", "data/a"])
def test_one_based_files(tmp_path, data):
    write_sequence(tmp_path / "data", "a", "a/gt.txt")
    write(tmp_path / "data" / "harness.json", '{"pixel_base": 1}')
    (results,) = harness.run("static", "folder", data=tmp_path / data, workers=0)
    assert results.read("a")[0].regions.rows()[-1] == [9, 11, 20, 16]
    assert next(results.folder.rglob("a_001.txt")).read_text().startswith("10,12,20,16\n")
    for text, message in [
        ('{"pixelbase": 1}', "Did you mean pixel_base"),
        ('{"pixel_base": 2}', "0 or 1"),
        ("1", "JSON"),
    ]:
        write(tmp_path / "data" / "harness.json", text)
        with pytest.raises(HarnessError, match=message):
            open_dataset("folder", tmp_path / data)


@pytest.mark.parametrize("damage", ["missing", "truncated", "resized"])
def test_a_bad_frame_is_named_and_costs_only_its_sequence(tmp_path, damage):
    for name in ("bad", "good"):
        write_sequence(tmp_path / "data", name, f"{name}/gt.txt")
    frame = tmp_path / "data" / "bad" / "3.png"
    if damage == "resized":
        write_frames(frame.parent, [3], "{}.png", size=(32, 24))
    else:
        frame.unlink() if damage == "missing" else write(frame, frame.read_bytes()[:60])
    arguments = ["--tracker", "static", "--dataset", "folder", "--data", tmp_path / "data", "--workers", 0]
    assert re.search(r"bad.3\.png|bad has .* number 3", command("run", *arguments, status=1).stderr)
    (row,) = json.loads(command("report", "--json").stdout)
    assert (row["sequences"], row["total_sequences"], row["complete"]) == (1, 2, False)


def test_the_workspace_remembers_a_copy_and_says_when_it_is_gone(tmp_path):
    write_sequence(tmp_path / "data", "a", "a/gt.txt")
    with pytest.raises(UsageError, match="Pass its folder as --data"):
        harness.run("static", "folder", workers=0)
    harness.run("static", "folder", data=tmp_path / "data", workers=0)
    assert harness.run("ncc", "folder", workers=0)[0].finished() == ["a"]
    (tmp_path / "data").rename(tmp_path / "moved")
    with pytest.raises(UsageError, match="which is gone"):
        harness.run("static", "folder", workers=0)
    assert command("fetch", "--dataset", "folder", "--data", tmp_path / "moved").stdout.strip().endswith("moved")
    assert harness.run("static", "folder", workers=0)[0].finished() == ["a"]


@pytest.mark.parametrize(
    ("rows", "has_frames"),
    [
        ([(30, 20, 50, 40)] * 5, True),
        ([(4, 4, 14, 14)] * 4 + [(29, 4, 60, 14)], True),
        ([(2 + 4 * step, 2, 12 + 4 * step, 12) for step in range(5)], True),
        ([(2 + 4 * step, 2, 12 + 4 * step, 12) for step in range(5)], False),
    ],
)
def test_truth_that_seems_to_be_corners_needs_a_header(tmp_path, rows, has_frames):
    path = write_rows(tmp_path / "a" / "gt.txt", rows)
    write_frames(tmp_path / "a", range(5 * has_frames))
    with pytest.raises(HarnessError, match=r"gt\.txt may hold corners.*x1,y1,x2,y2 or x,y,w,h"):
        open_dataset("folder", tmp_path).annotations("a")
    text, (x, _, third, _) = path.read_text(), rows[0]
    for header, width in [("x,y,w,h", third), ("x1,y1,x2,y2", third - x)]:
        write(path, f"{header}\n{text}")
        assert open_dataset("folder", tmp_path).annotations("a").truth.boxes[0, 2] == width


def test_a_target_may_leave_the_frame_but_not_be_elsewhere(tmp_path):
    write_frames(tmp_path / "a", range(5))
    write_rows(tmp_path / "a" / "gt.txt", [(10 + 14 * step, 12, 20, 16) for step in range(5)])
    assert len(open_dataset("folder", tmp_path).load("a")[0]) == 5
    write_rows(tmp_path / "a" / "gt.txt", [(100, 12, 20, 16)] * 5)
    with pytest.raises(HarnessError, match="outside the 64 x 48 frame"):
        open_dataset("folder", tmp_path).load("a")


def test_the_example_in_the_manual(tmp_path, monkeypatch):
    page = (REPOSITORY / "docs" / "datasets.md").read_text(encoding="utf-8")
    section = page[page.index("## Your own data") :]
    write(tmp_path / "clips" / "boat.csv", re.search(r"```csv\n(.*?)```", section, re.DOTALL)[1])
    write_video(tmp_path / "clips" / "boat.mp4", 3)
    write_sequence(tmp_path / "clips", "cat", "cat/groundtruth.txt")
    monkeypatch.chdir(tmp_path)
    for line in re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1].splitlines():
        output = command(*line.split()[1:]).stdout
    assert [(row["sequences"], row["complete"]) for row in json.loads(output)] == [(2, True)]


@pytest.mark.parametrize(
    ("pictures", "truth", "names"),
    [
        ("{0}s/{0}/img", "{0}s/{0}/groundtruth.txt", ["cat", "dog"]),
        ("{0}/1", "{0}/1/groundtruth.txt", ["cat-1", "dog-1"]),
        ("data_seq/{0}", "anno/{0}_gt.txt", ["cat", "dog"]),
        ("data_seq/all/{0}", "anno/{0}.txt", ["cat", "dog"]),
        ("videos/{0}.mp4", "Annotations/gt_{0}.csv", ["cat", "dog"]),
        ("{0}.mp4", "labels/{0}.txt", ["cat", "dog"]),
        ("{0}.mp4", "{0}_labels.txt", ["cat", "dog"]),
    ],
)
def test_sequences_in_groups_and_annotations_apart(tmp_path, pictures, truth, names):
    for name in ("cat", "dog"):
        write_sequence(tmp_path, pictures.format(name), truth.format(name))
    copy = open_dataset("folder", tmp_path)
    assert copy.names == names
    assert all(copy.load(name)[0].truth.rows() == BOXES.tolist() for name in names)


def test_a_folder_of_annotations_alone_can_be_scored(tmp_path):
    write_rows(tmp_path / "cat.txt", BOXES)
    write(tmp_path / "att" / "cat.txt", "0,1,0")
    write(tmp_path / "list.txt", "cat")
    copy = open_dataset("folder", tmp_path)
    assert copy.names == ["cat"]
    assert copy.annotations("cat").truth.rows() == BOXES.tolist()


def test_flags_beside_the_truth_mark_absences(tmp_path):
    write_sequence(tmp_path, "a", "a/track.txt")
    write(tmp_path / "a" / "full_occlusion.txt", "0,1,0,0,0")
    write(tmp_path / "a" / "out_of_view.txt", "0,0,0,1,0")
    assert open_dataset("folder", tmp_path).annotations("a").has_truth.tolist() == [True, False, True, False, True]
