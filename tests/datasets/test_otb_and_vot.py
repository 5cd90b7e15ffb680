import shutil

import numpy as np
import pytest
from support import SHARED, needs_shared_data
from support.copies import BOXES, frame_numbers, scored, write, write_frames, write_rows, write_vot

from harness import HarnessError, UsageError, open_dataset, registry


def write_otb(folder, rows, numbers=(), file="groundtruth_rect.txt"):
    write_rows(folder / file, [[number, 2, 20, 16] for number in range(1, rows + 1)], "\t")
    write_frames(folder / "img", numbers, "{:04d}.jpg")


@pytest.mark.parametrize(
    ("name", "count"),
    {
        "otb2013": 51, "otb50": 50, "otb2015": 100, "vot2013": 16, "vot2014": 25, "vot2015": 60, "vot2016": 60,
        "vot2017": 60, "vot2018": 60, "vot2019": 60, "vot2022": 62, "got10k-val": 180, "got10k-test": 180,
        "lasot": 280, "uav123": 123, "uav20l": 20, "nfs30": 100, "nfs240": 100, "tcolor128": 129,
    }.items(),
)  # fmt: skip
def test_each_benchmark_knows_its_sequences(name, count):
    assert len(registry.find("dataset", name).official) == count


@pytest.mark.parametrize(
    ("name", "rows", "on_disk", "used", "first_x"),
    [
        ("Tiger1", 354, range(1, 355), range(6, 355), 5),
        ("David", 471, range(290, 771), range(300, 771), 0),
        ("Football1", 74, range(1, 82), range(1, 75), 0),
        ("BlurCar3", 357, range(3, 360), range(3, 360), 0),
    ],
)
def test_otb_frame_ranges_and_pixel_base(tmp_path, name, rows, on_disk, used, first_x):
    write_otb(tmp_path / name, rows, on_disk)
    sequence, frames = open_dataset("otb100", tmp_path).load(name)
    assert frames.names == [f"{number:04d}.jpg" for number in used]
    assert sequence.truth.rows()[0] == [first_x, 1, 20, 16]


def test_two_targets_in_one_folder_or_in_one_each(tmp_path):
    for number in (1, 2):
        write_otb(tmp_path / "a" / "Jogging", 307, file=f"groundtruth_rect.{number}.txt")
    write_otb(tmp_path / "b" / "jogging_1", 307)
    write_otb(tmp_path / "b" / "Jogging.2", 307, file="groundtruth_rect.2.txt")
    for copy in (open_dataset("otb2013", tmp_path / "a"), open_dataset("otb100", tmp_path / "b")):
        assert copy.select(["Jogging.1", "jogging_1", "JOGGING-2"]) == copy.names == ["Jogging-1", "Jogging-2"]
        assert [len(copy.annotations(name)) for name in copy.names] == [307, 307]
    with pytest.raises(UsageError, match="Did you mean Jogging-"):
        copy.select(["Joging"])
    with pytest.raises(UsageError, match="does not hold Deer"):
        copy.select(["deer"])


@pytest.mark.parametrize(
    ("rows", "numbers", "message"),
    [
        (70, range(1, 72), r"groundtruth_rect\.txt has 70 rows, but Deer has 71 frames"),
        (71, range(1, 73), "71 rows, but Deer has 72 frames"),
        (71, range(2, 73), "number 1 is missing"),
        (71, (), "has no frames"),
    ],
)
def test_otb_is_never_padded_cut_or_shifted(tmp_path, rows, numbers, message):
    write_otb(tmp_path / "Deer", rows, numbers)
    with pytest.raises(HarnessError, match=message):
        open_dataset("otb100", tmp_path).load("Deer")


@pytest.mark.parametrize("frames", ["color", "."])
@pytest.mark.parametrize("place", ["bag", "Bag", "bag/bag", "vot2016 (1)/sequences/bag"])
def test_vot_in_both_layouts_wherever_an_archive_put_it(tmp_path, frames, place):
    write_vot(tmp_path / place, frames=frames)
    write(tmp_path / "__MACOSX" / "bag" / "._groundtruth.txt", "litter")
    write(tmp_path / place / "._occlusion.tag", "litter")
    assert open_dataset("vot2016", tmp_path).names == ["bag"]
    assert frame_numbers("vot2016", tmp_path, "bag") == [1, 2, 3, 4, 5]


def test_a_wrong_or_doubtful_folder_says_what_is_expected(tmp_path):
    with pytest.raises(UsageError, match=r"holds no sequence of vot2016\. Expected: <sequence>/groundtruth\.txt"):
        open_dataset("vot2016", tmp_path)
    write_vot(tmp_path / "2016" / "bag")
    write_vot(tmp_path / "2017" / "bag")
    with pytest.raises(UsageError, match=r"Both .*2016 and .*2017"):
        open_dataset("vot2016", tmp_path)


def test_vot_annotations_load_without_frames(tmp_path):
    write(tmp_path / "bag" / "gt.txt", "1,2,3,4\n20,5,35,20,20,35,5,20\n1,2,3,4\n")
    write(tmp_path / "bag" / "sequence", "width = 64\nheight=48\nfps=25\ngroundtruth=gt.txt\n")
    write(tmp_path / "bag" / "occlusion.tag", "0\n1\n")
    write(tmp_path / "bag" / "size_change.label", "1\n")
    sequence = open_dataset("vot2017", tmp_path).annotations("bag")
    assert (sequence.truth.as_rows().counts.tolist(), sequence.size, sequence.fps) == ([4, 8, 4], (64, 48), 25)
    assert {tag: flags.tolist() for tag, flags in sequence.tags.items()} == {
        "occlusion": [0, 1, 0], "size_change": [1, 0, 0], "empty": [0, 0, 1],
    }  # fmt: skip


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("sequence", "length=6", "5 rows, but bag has 6 frames"),
        ("sequence", "width=wide", "width must be a number"),
        ("sequence", "width=32\nheight=48", "is 64 x 48, but the annotations say 32 x 48"),
        ("sequence", "width=1e9\nheight=1e9", "limit"),
        ("occlusion.tag", "1\n" * 6, "occlusion.tag has 6 rows"),
        ("color/00000006.jpg", "", r"5 rows, but bag has 6 frames, the last being .*00000006\.jpg"),
    ],
)
def test_a_vot_sequence_at_odds_with_itself_is_refused(tmp_path, file, text, message):
    write(write_vot(tmp_path / "bag") / file, text)
    with pytest.raises(HarnessError, match=message):
        open_dataset("vot2016", tmp_path).load("bag")


def test_vot2022_needs_its_anchors(tmp_path):
    write_vot(tmp_path / "bag")
    with pytest.raises(HarnessError, match=r"anchor\.value is missing"):
        open_dataset("vot2022", tmp_path).load("bag")
    write_rows(tmp_path / "bag" / "anchor.value", [1, 0, 0, 0, -1])
    assert open_dataset("vot2022", tmp_path).load("bag")[0].values["anchor"].tolist() == [1, 0, 0, 0, -1]


def test_the_right_number_of_other_sequences_is_not_complete(tmp_path):
    for name in registry.find("dataset", "vot2013").official:
        write_rows(tmp_path / "data" / name / "groundtruth.txt", BOXES)
        write_rows(tmp_path / "results" / "t" / f"{name}.txt", BOXES)
    assert scored("vot2013", tmp_path / "data", tmp_path / "results", protocol="ope")["complete"]
    shutil.move(tmp_path / "data" / "cup", tmp_path / "data" / "mug")
    shutil.move(tmp_path / "results" / "t" / "cup.txt", tmp_path / "results" / "t" / "mug.txt")
    row = scored("vot2013", tmp_path / "data", tmp_path / "results", protocol="ope")
    assert (row["sequences"], row["complete"]) == (16, False)


@needs_shared_data
@pytest.mark.parametrize(
    ("name", "folder", "counts"), [("otb100", "otb", (14, 2885)), ("vot2016", "vot2016", (5, 780))]
)
def test_real_copies_load(name, folder, counts):
    copy = open_dataset(name, SHARED / folder)
    loaded = [copy.load(sequence) for sequence in copy.names]
    assert (len(loaded), sum(len(frames) for _, frames in loaded)) == counts
    assert all(frames.read(len(frames) - 1).shape[1::-1] == sequence.size for sequence, frames in loaded)


@needs_shared_data
def test_otb100_has_ten_invalid_frames_and_its_attributes():
    copy = open_dataset("otb100", SHARED / "published" / "otb" / "sequences")
    sequences = list(map(copy.annotations, copy.names))
    has_truth = np.concatenate([sequence.has_truth for sequence in sequences])
    assert (len(has_truth), (~has_truth).sum()) == (59035, 10)
    assert sum("LR" in sequence.attributes for sequence in sequences) == 9
