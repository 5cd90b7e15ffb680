import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

import harness
from harness_siammcf.heads import Heads
from harness_siammcf.tracker import SiamMcf
from harness_siammcf.training import api, checkpoint, sources
from harness_siammcf.training.pairs import Pairs, hold_out
from harness_siammcf.training.recipes import RECIPES
from harness_siammcf.training.sources import find_tracks, fingerprint

TINY = replace(RECIPES["short"], steps=3, pairs=2, start_steps=2, levels=(1,))
BOX = [60, 40, 24, 20]


def write_image(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = np.random.default_rng(len(str(path.name))).integers(0, 40, (120, 160, 3), np.uint8)
    image[40:60, 60:84] = 255
    cv2.imwrite(str(path), image)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("training data")
    corners = "<bndbox><xmax>84</xmax><xmin>60</xmin><ymax>60</ymax><ymin>40</ymin></bndbox>"
    (root / "Annotations/VID/train/a/vid").mkdir(parents=True)
    for frame in range(3):
        write_image(root / f"got/video/{frame + 1:08d}.jpg")
        write_image(root / f"Data/VID/train/a/vid/{frame:06d}.JPEG")
        (root / f"Annotations/VID/train/a/vid/{frame:06d}.xml").write_text(
            f"<annotation><object><trackid>0</trackid>{corners}</object></annotation>"
        )
    (root / "got/video/groundtruth.txt").write_text("60,40,24,20\n" * 3)
    (root / "got/video/absence.label").write_text("0\n1\n0\n")
    write_image(root / "coco/train2017/still.jpg")
    (root / "coco/annotations").mkdir()
    annotations = [{"image_id": 7, "bbox": BOX, "iscrowd": crowd} for crowd in (0, 1)]
    index = {"images": [{"id": 7, "file_name": "still.jpg"}], "annotations": annotations}
    (root / "coco/annotations/instances_train2017.json").write_text(json.dumps(index))
    return root


def test_all_three_layouts_are_read(data):
    tracks = {track.group: track for track in find_tracks(data)}
    assert {name: track.frames.tolist() for name, track in tracks.items()} == {
        "video": [0, 2], "vid": [0, 1, 2], "still.jpg": [0],
    }  # fmt: skip
    for track in tracks.values():
        assert (track.boxes == BOX).all()
        assert all((track.folder / name).is_file() for name in track.images)
    training, validation = hold_out(list(tracks.values()))
    assert (len(training), len(validation)) == (2, 1)


def test_a_folder_without_training_data_is_refused(tmp_path):
    with pytest.raises(harness.UsageError, match="no training data"):
        find_tracks(tmp_path)


@pytest.mark.parametrize("most_digested, ending", [(2000, b"x"), (1, b"longer")])
def test_a_replaced_or_missing_image_is_noticed(data, tmp_path, monkeypatch, most_digested, ending):
    monkeypatch.setattr(sources, "MOST_IMAGES_DIGESTED", most_digested)
    copy = shutil.copytree(data, tmp_path / "copy")
    tracks, image = find_tracks(copy), copy / "coco/train2017/still.jpg"
    before = fingerprint(tracks)
    image.write_bytes(image.read_bytes()[:-1] + ending)
    assert fingerprint(tracks) != before
    image.unlink()
    with pytest.raises(harness.HarnessError, match=r"still\.jpg is missing"):
        fingerprint(tracks)


def test_the_target_lies_where_the_label_says(data):
    pairs = Pairs(find_tracks(data), replace(TINY, still_paste=0))
    for pair in (pairs[index] for index in range(8)):
        for crop, shift in ((pair.exemplar, torch.zeros(2)), (pair.instance, pair.shift)):
            bright = (crop.float().mean(dim=2) > 120).nonzero().float().mean(dim=0).flip(0)
            torch.testing.assert_close(bright, 120 + shift, atol=1, rtol=0)
    assert torch.equal(pairs[3].instance, pairs[3].instance)


def test_the_papers_rate_decays_from_1e_3_to_1e_6():
    paper = RECIPES["paper"]
    assert (paper.steps, paper.pairs) == (50_000, 8)
    assert [paper.rate(0), paper.rate(49_999)] == pytest.approx([1e-3, 1e-6])


def test_a_picture_of_ones_own_is_not_replaced_by_the_plot(data, tmp_path):
    (tmp_path / "heads-loss.png").write_text("mine")
    with pytest.raises(harness.UsageError, match="not replaced"):
        api.train([data], tmp_path / "heads.safetensors", TINY, "cpu")
    assert (tmp_path / "heads-loss.png").read_text() == "mine"


def test_a_killed_training_resumes_to_the_same_heads(data, tmp_path, monkeypatch):
    api.train([data], tmp_path / "whole.safetensors", TINY, "cpu")
    save = checkpoint.save

    def save_then_die(path, identity, trainer, history):
        save(path, identity, trainer, history)
        if len(history.losses) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(api, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(checkpoint, "save", save_then_die)
    out = tmp_path / "resumed.safetensors"
    with pytest.raises(KeyboardInterrupt):
        api.train([data], out, TINY, "cpu")
    with pytest.raises(harness.UsageError, match="other settings"):
        api.train([data], out, replace(TINY, seed=1), "cpu")
    moved = shutil.copytree(data, tmp_path / "moved", copy_function=shutil.copyfile)
    cv2.imwrite(str(moved / "got/video/00000003.jpg"), np.zeros((120, 160, 3), np.uint8))
    with pytest.raises(harness.UsageError, match="other settings or data"):
        api.train([moved], out, TINY, "cpu")
    shutil.copyfile(data / "got/video/00000003.jpg", moved / "got/video/00000003.jpg")
    api.train([moved], out, TINY, "cpu")

    torch.testing.assert_close(Heads.load(out).tensors, Heads.load(tmp_path / "whole.safetensors").tensors)
    assert (tmp_path / "resumed-loss.png").is_file()
    with pytest.raises(harness.UsageError, match="exists"):
        api.train([data], out, TINY, "cpu")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_heads_for_the_other_ablations_train_and_track(data, tmp_path, device):
    ablation = {"feature_crop": False, "residual": False}
    api.train([data], tmp_path / "heads.safetensors", replace(TINY, **ablation), device)
    tracker = SiamMcf(device, levels=(1,), weights=tmp_path / "heads.safetensors", **ablation)
    image = cv2.imread(str(data / "got/video/00000001.jpg"))
    tracker.init(image, harness.Box(*BOX))
    assert tracker.update(np.roll(image, 6, axis=1)).region.centre == pytest.approx((78, 50), abs=2)


def test_linked_folders_are_followed(data, tmp_path):
    (tmp_path / "linked").symlink_to(data / "got")
    assert [track.group for track in find_tracks(tmp_path)] == ["video"]
