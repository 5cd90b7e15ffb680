from dataclasses import asdict

import cv2
import numpy as np
import pytest
import torch

import harness
from harness.testing import check_tracker
from harness_siammcf.backbone import load_backbone_weights
from harness_siammcf.heads import SHIPPED
from harness_siammcf.settings import FastSettings
from harness_siammcf.tracker import SiamMcf

ODD_INPUTS = {
    "a 4 px target": ((120, 160), (70, 50, 4, 4)),
    "a target that fills the frame": ((120, 160), (0, 0, 160, 120)),
    "a box partly outside": ((120, 160), (-20, 100, 50, 50)),
    "4K": ((2160, 3840), (900, 500, 1500, 1200)),
}


@pytest.fixture(scope="module")
def tracker():
    return SiamMcf("cpu", levels=(1, 2))


def smoke(name):
    sequence, frames = harness.open_dataset("smoke").load(name)
    return [frames.read(index) for index in range(8)], [
        sequence.truth.region(i).area_preserving_box() for i in range(8)
    ]


def test_the_fast_tracker_keeps_the_contract():
    check_tracker("siammcf-fast", device="cpu")


def test_the_published_network_follows_a_moving_target():
    images, truth = smoke("pillar")
    tracker = SiamMcf("cpu")
    tracker.init(images[0], truth[0])
    for index in (3, 6):
        assert tracker.update(images[index]).region.centre == pytest.approx(truth[index].centre, abs=2)


@pytest.mark.parametrize("zoom", [0.85, 1.15])
def test_the_box_grows_and_shrinks_with_the_target(tracker, zoom):
    (image, *_), (box, *_) = smoke("pillar")
    zoomed = cv2.warpAffine(image, cv2.getRotationMatrix2D(box.centre, 0, zoom), image.shape[1::-1])
    tracker.init(image, box)
    assert np.sign(tracker.update(zoomed).region.w - box.w) == np.sign(zoom - 1)


@pytest.mark.parametrize("case", ODD_INPUTS)
@pytest.mark.parametrize("is_blank", [False, True])
def test_odd_inputs_give_a_valid_box_near_the_first(tracker, case, is_blank):
    shape, box = ODD_INPUTS[case][0], harness.Box(*ODD_INPUTS[case][1])
    grey = np.random.default_rng(0).integers(0, 1 if is_blank else 256, (*shape, 1), np.uint8).repeat(3, axis=2)
    tracker.init(grey, box)
    answer = tracker.update(grey)
    assert answer.region.is_valid and np.isfinite(answer.values["confidence"])
    assert answer.region.centre == pytest.approx(box.centre, abs=box.w / 2)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_batch_agrees_with_single_float32_streams(device):
    single, batched = SiamMcf("cpu", levels=(1, 2), precision="float32"), SiamMcf(device, levels=(1, 2))
    videos = [smoke(name) for name in ("spin", "pillar")]
    states = [batched.start(images[0], truth[0]) for images, truth in videos]
    together = batched.step(states, [images[2] for images, _ in videos])
    for (images, truth), answer in zip(videos, together, strict=True):
        single.init(images[0], truth[0])
        assert answer.region.centre == pytest.approx(single.update(images[2]).region.centre, abs=1.5)


def test_a_batch_searches_each_targets_scales_on_its_own_frames():
    tracker, (images, truth) = SiamMcf("cpu", levels=(1, 2), scale_interval=2), smoke("pillar")
    zoomed = cv2.warpAffine(images[0], cv2.getRotationMatrix2D(truth[0].centre, 0, 1.15), images[0].shape[1::-1])
    fresh, older = (tracker.start(images[0], truth[0]) for _ in range(2))
    tracker.step([older], [images[0]])
    width = older.box.w
    kept, grown = tracker.step([older, fresh], [zoomed] * 2)
    assert kept.region.w == width and grown.region.w > truth[0].w


def test_blank_frames_do_not_draw_the_box_to_the_edge_of_its_search():
    tracker, (images, truth) = SiamMcf("cpu", **asdict(FastSettings())), smoke("pillar")
    tracker.init(images[0], truth[0])
    assert tracker.update(np.zeros_like(images[0])).region.centre == pytest.approx(truth[0].centre, abs=truth[0].w / 2)


def test_an_ablation_that_needs_other_heads_says_how_to_train_them():
    with pytest.raises(harness.UsageError, match="harness siammcf train --data DIR --no-residual --out FILE"):
        SiamMcf("cpu", residual=False)


def test_other_files_are_refused_as_heads(tmp_path):
    from safetensors.torch import save_file

    save_file({"w": torch.ones(1)}, tmp_path / "other.safetensors")
    with pytest.raises(harness.UsageError, match="does not hold heads"):
        SiamMcf("cpu", weights=tmp_path / "other.safetensors")


def test_the_shipped_heads_are_small():
    assert SHIPPED.stat().st_size <= 20_000_000


def test_another_training_of_the_backbone_is_refused(tmp_path):
    from safetensors.torch import save_file

    state = load_backbone_weights(None)
    save_file(state | {"conv1.weight": -state["conv1.weight"]}, tmp_path / "other.safetensors")
    with pytest.raises(harness.UsageError, match="other ResNet-50 weights"):
        SiamMcf("cpu", backbone_weights=tmp_path / "other.safetensors")
