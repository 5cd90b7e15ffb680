from dataclasses import asdict

import cv2
import numpy as np
import pytest
import torch

import harness
from harness.testing import check_tracker
from harness_siammcf.backbone import load_backbone_weights
from harness_siammcf.heads import SHIPPED
from harness_siammcf.online import SiamMcfOnline
from harness_siammcf.settings import FastSettings
from harness_siammcf.tracker import SiamMcf

ODD_INPUTS = {
    "a 4 px target": ((120, 160), (70, 50, 4, 4)),
    "a target that fills the frame": ((120, 160), (0, 0, 160, 120)),
    "a box partly outside": ((120, 160), (-20, 100, 50, 50)),
    "4K": ((2160, 3840), (900, 500, 1500, 1200)),
}


@pytest.fixture(scope="module", params=[SiamMcf, SiamMcfOnline])
def tracker(request):
    return request.param("cpu", levels=(1, 2))


@pytest.fixture(scope="module")
def online():
    return SiamMcfOnline("cpu")


def smoke(name):
    sequence, frames = harness.open_dataset("smoke").load(name)
    return [frames.read(index) for index in range(8)], [
        sequence.truth.region(i).area_preserving_box() for i in range(8)
    ]


def stretched(image, box, zoom):
    rows = np.column_stack([np.diag(zoom), (1 - np.array(zoom)) * box.centre])
    return cv2.warpAffine(image, rows, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


@pytest.mark.parametrize("name", ["siammcf-fast", "siammcf-online"])
def test_the_fast_trackers_keep_the_contract(name):
    check_tracker(name, device="cpu")


def test_the_published_network_follows_a_moving_target():
    images, truth = smoke("pillar")
    tracker = SiamMcf("cpu")
    tracker.init(images[0], truth[0])
    for index in (3, 6):
        assert tracker.update(images[index]).region.centre == pytest.approx(truth[index].centre, abs=2)


@pytest.mark.parametrize("zoom", [0.85, 1.15])
def test_the_box_grows_and_shrinks_with_the_target(tracker, zoom):
    (image, *_), (box, *_) = smoke("pillar")
    tracker.init(image, box)
    assert np.sign(tracker.update(stretched(image, box, (zoom, zoom))).region.w - box.w) == np.sign(zoom - 1)


@pytest.mark.parametrize("zoom", [(1.3, 1.3), (0.75, 0.75), (1.2, 1 / 1.2), (1 / 1.2, 1.2)])
def test_the_online_box_follows_a_gradual_change_of_size_or_shape(online, zoom):
    (image, *_), (box, *_) = smoke("pillar")
    online.init(image, box)
    *_, found = (online.update(stretched(image, box, np.power(zoom, k / 15))).region for k in range(1, 16))
    followed = np.log([found.w / box.w, found.h / box.h]) / np.log(zoom)
    assert 0.4 < followed.min() <= followed.max() < 1.1


def test_the_online_tracker_learns_a_new_look_but_nothing_while_the_target_is_gone(online):
    (image, *_), (box, *_) = smoke("pillar")
    target = online.start(image, box)
    turned = cv2.warpAffine(image, cv2.getRotationMatrix2D(box.centre, 15, 1), image.shape[1::-1])
    first, *_, last = (online.step([target], [turned])[0].values["confidence"] for _ in range(12))
    assert last > first + 0.1

    memory, area = target.memory, target.box.w * target.box.h
    online.step([target], [np.zeros_like(image)])
    assert all(map(torch.equal, memory, target.memory))
    assert target.box.w * target.box.h == pytest.approx(area)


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
@pytest.mark.parametrize("kind", [SiamMcf, SiamMcfOnline])
def test_a_batch_agrees_with_single_float32_streams(kind, device):
    single = kind("cpu", levels=(1, 2), precision="float32")
    batched = kind(device, levels=(1, 2), precision="float16" if device == "cuda" else "auto")
    videos, frames = [smoke(name) for name in ("spin", "pillar")], (1, 2)
    states = [batched.start(images[0], truth[0]) for images, truth in videos]
    *_, together = (batched.step(states, [images[index] for images, _ in videos]) for index in frames)
    for (images, truth), answer in zip(videos, together, strict=True):
        single.init(images[0], truth[0])
        *_, alone = (single.update(images[index]) for index in frames)
        assert answer.region.centre == pytest.approx(alone.region.centre, abs=1.5)
        assert answer.region[2:] == pytest.approx(alone.region[2:], rel=0.05)
        assert answer.values["confidence"] == pytest.approx(alone.values["confidence"], rel=0.1)


def test_a_batch_searches_each_targets_scales_on_its_own_frames():
    tracker, (images, truth) = SiamMcf("cpu", levels=(1, 2), scale_interval=2), smoke("pillar")
    zoomed = stretched(images[0], truth[0], (1.15, 1.15))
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
