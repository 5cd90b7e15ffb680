import cv2
import numpy as np
import pytest
from support import SHARED, needs_shared_data

import harness
from harness import Box
from harness.testing import check_tracker
from harness_dat.target import Target
from harness_dat.tracker import Dat, DatOnline, Hcf

ODD_INPUTS = {
    "a 4 px target": ((120, 160), Box(70, 50, 4, 4)),
    "a thin target": ((120, 160), Box(70, 10, 1, 100)),
    "a target that fills the frame": ((120, 160), Box(0, 0, 160, 120)),
    "a box partly outside": ((120, 160), Box(-20, 80, 50, 50)),
    "4K": ((2160, 3840), Box(900, 500, 1500, 1200)),
}
GPU = pytest.param("cuda", marks=pytest.mark.gpu)


@pytest.fixture(scope="module")
def trackers():
    return {"hcf": Hcf("cpu"), "dat": Dat("cpu"), "dat-online": DatOnline("cpu")}


@pytest.fixture(params=["hcf", "dat", "dat-online"])
def tracker(request, trackers):
    return trackers[request.param]


@pytest.fixture(scope="module")
def scene():
    sequence, frames = harness.open_dataset("smoke").load("pillar")
    return frames.read(0), sequence.truth.region(0).area_preserving_box()


def warped(image, box, shift=(0, 0), zoom=(1, 1)):
    rows = np.column_stack([np.diag(zoom), (1 - np.array(zoom)) * box.centre + shift])
    return cv2.warpAffine(image, rows.astype(float), image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def test_the_contract_is_kept():
    check_tracker("dat-online")


@pytest.mark.parametrize("shift", [(3.4, -2.3), (-6.5, 4.7)])
def test_a_known_shift_is_recovered_to_a_fraction_of_a_pixel(tracker, scene, shift):
    image, box = scene
    tracker.init(image, box)
    assert tracker.update(warped(image, box, shift)).region.centre == pytest.approx(np.add(box.centre, shift), abs=0.6)


@pytest.mark.parametrize("zoom", [(0.75, 0.75), (1.3, 1.3)])
def test_the_online_box_follows_a_gradual_zoom(trackers, scene, zoom):
    (image, box), tracker = scene, trackers["dat-online"]
    tracker.init(image, box)
    *_, found = (tracker.update(warped(image, box, zoom=np.power(zoom, k / 20))).region for k in range(1, 21))
    followed = np.log([found.w / box.w, found.h / box.h]) / np.log(zoom)
    assert 0.4 < followed.min() <= followed.max() < 1, "the size is damped, so it lags"


@pytest.mark.parametrize("widening", [1.2, 1 / 1.2])
def test_the_online_box_changes_shape_with_the_target(trackers, scene, widening):
    (image, box), tracker = scene, trackers["dat-online"]
    tracker.init(image, box)
    zooms = ((widening ** (k / 15), widening ** (-k / 15)) for k in range(1, 16))
    *_, found = (tracker.update(warped(image, box, zoom=zoom)).region for zoom in zooms)
    assert 0.15 < np.log(found.w / found.h * box.h / box.w) / np.log(widening**2) < 1


def test_confidence_falls_when_the_target_is_gone(trackers, scene):
    (image, box), tracker = scene, trackers["dat"]
    tracker.init(image, box)
    seen, gone = (tracker.update(frame).values["confidence"] for frame in (image, np.zeros_like(image)))
    assert 0.5 < seen <= 1
    assert gone < seen / 2


@pytest.mark.parametrize("case", ODD_INPUTS)
@pytest.mark.parametrize("is_blank", [False, True])
def test_odd_grey_frames_leave_a_still_target_where_it_is(tracker, case, is_blank):
    shape, box = ODD_INPUTS[case]
    noise = np.random.default_rng(0).integers(0, 1 if is_blank else 256, (60, 80), np.uint8)
    image = cv2.cvtColor(cv2.resize(noise, shape[::-1]), cv2.COLOR_GRAY2RGB)
    state = tracker.start(image, box)
    (answer,) = tracker.step([state], [image])
    assert answer.region == pytest.approx(box, abs=0.01 * max(box.w, box.h))
    assert all(part.isfinite().all() for part in state.target.memory)


def test_a_target_of_any_size_costs_the_same_memory(tracker, scene):
    small, large = (tracker.start(scene[0], box).target.memory for box in (Box(50, 50, 6, 5), Box(0, 0, 200, 150)))
    assert [part.shape for part in small] == [part.shape for part in large]


def test_a_shrinking_box_keeps_room_to_move(trackers, scene):
    target = Target.first_seen(Box(0, 0, 40, 40), scene[0], trackers["dat"].settings).resized(0.25, 1, scene[0])
    assert (target.box.w, target.window.w) == pytest.approx((10, 60))


@pytest.mark.parametrize("device", ["cpu", GPU])
@pytest.mark.parametrize("kind", [Dat, DatOnline, Hcf])
def test_a_fast_batch_agrees_with_single_float32_streams(scene, kind, device):
    image, box = scene
    boxes, moved = [box, Box.around(*box.centre, box.w * 1.5, box.h * 0.8)], warped(image, box, (5, 3))
    fast = kind(device, precision="float16" if device == "cuda" else "auto")
    exact = kind("cpu", precision="float32")
    together = fast.step([fast.start(image, first) for first in boxes], [moved] * 2)
    for first, answer in zip(boxes, together, strict=True):
        exact.init(image, first)
        assert answer.region == pytest.approx(exact.update(moved).region, abs=0.5)


@needs_shared_data
def test_a_tiny_fast_target_is_kept(trackers):
    sequence, frames = harness.open_dataset("otb100", SHARED / "otb").load("Skiing")
    tracker = trackers["dat"]
    tracker.init(frames.read(0), sequence.truth.region(0))
    *_, last = (tracker.update(frames.read(index)).region for index in range(1, 50))
    assert last.centre == pytest.approx(sequence.truth.region(49).centre, abs=15)
