"""One's own data with masks as its truth, or with a prompt."""

import json

import numpy as np
import pytest
from PIL import Image
from support.copies import BOXES, HEIGHT, WIDTH, command, scored, write, write_frames, write_rows, write_video
from support.davis_copy import moving_objects, slow_scores, write_masks
from support.running import only_set

import harness
from harness import HarnessError

ONE, TWO = moving_objects(objects=1), moving_objects()


def clip(root, labels=ONE, name="cat", **options):
    write_frames(root / name, range(1, 9))
    write_masks(root / name / "masks", labels, **{"first": 1} | options)
    return root


def pixels(root):
    """Frames x H x W for each target."""
    sequence = harness.open_dataset("folder", root).load("cat")[0]
    return {
        own.target: np.array([own.truth.region(row).in_frame(own.size) for row in range(len(own))])
        for own in sequence.each_target
    }


def row():
    (only,) = json.loads(command("report", "--json").stdout)
    return only


def white_first(labels):
    image = Image.fromarray(1 - labels)
    image.putpalette([255, 255, 255, 0, 0, 0])
    return image


def coloured(*colours):
    return lambda labels: np.array(colours, np.uint8)[labels]


def soft(labels):
    return (labels * 220 + np.arange(WIDTH) % 30).astype(np.uint8)


ONE_OBJECT = {
    "palette": None,
    "0 and 1": lambda labels: labels,
    "0 and 255": lambda labels: labels * 255,
    "one bit": lambda labels: labels > 0,
    "16 bits": lambda labels: labels.astype(np.uint16) * 65535,
    "white first in the palette": white_first,
    "white in RGB": coloured([0, 0, 0], [255] * 3),
    "red in RGB": coloured([0, 0, 0], [200, 0, 0]),
    "opaque RGBA": coloured([0, 0, 0, 255], [255] * 4),
    "black on transparent white": coloured([255, 255, 255, 0], [0, 0, 0, 255]),
    "grey and alpha": coloured([255, 0], [255, 255]),
}


@pytest.mark.parametrize("form", ONE_OBJECT)
def test_one_object_is_read_however_it_was_saved(tmp_path, form):
    (found,) = pixels(clip(tmp_path, picture=ONE_OBJECT[form])).values()
    assert np.array_equal(found, ONE > 0)


@pytest.mark.parametrize("picture", [None, lambda labels: labels, lambda labels: np.dstack([labels] * 3)])
def test_indices_are_objects_and_255_is_void(tmp_path, picture):
    labels = TWO * 3
    labels[:, 0] = 255
    found = pixels(clip(tmp_path, labels, picture=picture))
    assert list(found) == ["3", "6"]
    assert np.array_equal(found["6"], TWO == 2)


@pytest.mark.parametrize(
    "labels, picture, cause, setting, expected",
    [
        (ONE, soft, "may be objects or the shades of one", "binary", {"": ONE > 0}),
        (TWO, coloured(0, 255, 128), "hold the values 128", "objects", {"128": TWO == 2, "255": TWO == 1}),
        (TWO, coloured(0, 255, 1), "hold the values 1", "objects", {"1": TWO == 2, "255": TWO == 1}),
        (TWO, coloured([0, 0, 0], [255, 0, 0], [0, 128, 0]), "2 colours and no palette", "binary", {"": TWO > 0}),
    ],
)
def test_ambiguous_values_are_refused_until_a_setting_chooses(tmp_path, labels, picture, cause, setting, expected):
    with pytest.raises(HarnessError, match=rf"0000\d\.png .*{cause}.*harness\.json"):
        pixels(clip(tmp_path, labels, picture=picture))
    write(tmp_path / "harness.json", json.dumps({"masks": setting}))
    np.testing.assert_equal(pixels(tmp_path), expected)


def test_masks_that_seem_inverted_get_a_warning(tmp_path, caplog):
    pixels(clip(tmp_path, picture=coloured(255, 0)))
    assert "are the masks inverted?" in caplog.text


def test_masks_may_lie_apart_from_the_frames_or_beside_a_video(tmp_path):
    write_frames(tmp_path / "apart/JPEGImages/cat", range(8))
    write_masks(tmp_path / "apart/Annotations/cat", ONE)
    write_video(tmp_path / "video/cat.mp4", 8)
    write_masks(tmp_path / "video/cat/masks", ONE, pattern="mask_{}.png")
    write_frames(tmp_path / "alone/cat/frames", range(8))
    write_masks(tmp_path / "alone/cat/Masks", ONE)
    for root in ("apart", "video", "alone", "alone/cat"):
        assert np.array_equal(pixels(tmp_path / root)[""], ONE > 0)


def test_a_text_file_stays_the_truth_unless_masks_are_set(tmp_path):
    write_rows(clip(tmp_path) / "cat/groundtruth.txt", [BOXES[0]] * 8)
    assert not harness.open_dataset("folder", tmp_path).annotations("cat").has_masks
    write(tmp_path / "harness.json", '{"masks": "objects"}')
    assert np.array_equal(pixels(tmp_path)[""], ONE > 0)


@pytest.mark.parametrize("protocol, metric", [("ope", "success"), ("davis", "j_mean"), ("vots", "robustness")])
def test_frames_without_a_mask_are_not_scored(tmp_path, protocol, metric):
    labels = np.zeros_like(ONE)
    labels[:, 5:15, 5:25] = 1
    data = clip(tmp_path / "data", labels)
    for number in (2, 3, 5, 8):
        (data / f"cat/masks/{number:05d}.png").unlink()
    harness.run("static", "folder", data=data, protocol=protocol, workers=0)
    assert row()["metrics"][metric] == pytest.approx({"ope": 20 / 21, "davis": 1, "vots": 3 / 4}[protocol])


def test_a_first_mask_is_enough_to_run_and_export(tmp_path):
    harness.run("static", "folder", data=clip(tmp_path / "data", TWO[:1]), workers=0)
    files = sorted(harness.export_results(format="davis", output=tmp_path / "out").glob("cat/*"))
    assert [path.name for path in files] == [f"{number:05d}.png" for number in range(1, 9)]
    assert np.unique(Image.open(files[-1])).tolist() == [0, 1, 2]


def test_a_bad_mask_is_named_and_costs_only_its_sequence(tmp_path):
    data = clip(clip(clip(tmp_path / "data"), name="dog"), ONE[:2], name="eel", first=0)
    Image.new("L", (HEIGHT, WIDTH)).save(data / "dog/masks/00003.png")
    done = command("run", "--tracker", "static", "--dataset", "folder", "--data", data, "--workers", 0, status=1)
    said = " ".join(done.output.split())
    assert "00003.png is 48 x 64, but its sequence is 64 x 48" in said
    assert "00000.png has the number of none of the 8 frames" in said
    assert only_set().finished() == ["cat"]


def test_each_target_is_scored_only_where_it_is_present(tmp_path):
    labels = np.zeros_like(ONE)
    labels[:, 5:15, 5:25], labels[:3, 30:40, 5:25] = 1, 2
    harness.run("static", "folder", data=clip(tmp_path / "data", labels), workers=0)
    assert row()["metrics"]["success"] == pytest.approx(20 / 21)


def test_an_object_may_enter_late_under_davis(tmp_path):
    labels = np.zeros_like(ONE)
    labels[:, 5:15, 5:25], labels[3:, 30:40, 5:25] = 1, 2
    data = clip(tmp_path / "data", labels)
    with pytest.raises(HarnessError, match=r"Target 2 of cat .* --protocol vots or davis"):
        harness.run("static", "folder", data=data, workers=0)
    harness.run("static", "folder", data=data, protocol="davis", workers=0)
    assert row()["metrics"]["jf"] == 1


def test_results_may_be_masks_too_and_need_no_frames(tmp_path):
    result = moving_objects(objects=1, step=2)
    write_masks(tmp_path / "mine/cat", result, picture=ONE_OBJECT["0 and 255"])
    write_masks(tmp_path / "data/cat/masks", ONE)
    metrics = scored("folder", tmp_path / "data", tmp_path / "mine", protocol="davis")["metrics"]
    assert metrics["jf"] == pytest.approx(slow_scores({"cat": result}, {"cat": ONE})["jf"])
    assert 0 < scored("folder", tmp_path / "data", tmp_path / "mine")["metrics"]["success"] < 1


@pytest.mark.parametrize("turns", [0, -1])
def test_masks_show_which_way_up_turned_photos_were_annotated(tmp_path, turns):
    exif = Image.Exif()
    exif[274] = 6
    write_masks(tmp_path / "cat/masks", np.rot90(ONE, turns, (1, 2)).copy())
    for number in range(8):
        Image.new("RGB", (WIDTH, HEIGHT)).save(tmp_path / f"cat/{number}.jpg", exif=exif)
    assert np.array_equal(pixels(tmp_path)[""], np.rot90(ONE, turns, (1, 2)) > 0)


def test_the_truth_may_be_vot_mask_lines(tmp_path):
    write_frames(tmp_path / "data/cat", range(4))
    write(tmp_path / "data/cat/groundtruth.txt", "m4,7,3,2,0,2,2,1,1\n" * 3 + "m0,0,0,0,0\n")
    harness.run("static", "folder", data=tmp_path / "data", protocol="davis", workers=0)
    assert row()["metrics"]["j_mean"] == 3 / 4


def test_a_prompt_is_read_and_is_no_ground_truth(tmp_path):
    write_frames(tmp_path / "cat", range(5))
    write_rows(tmp_path / "cat/take.txt", BOXES)
    write(tmp_path / "cat/prompt.txt", "\ufeffthe grey\r\ncat\r\n")
    assert harness.open_dataset("folder", tmp_path).annotations("cat").text == "the grey cat"
