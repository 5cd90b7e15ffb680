"""`sam2-fast`'s decisions, with a scripted network, and the whole of it with a random one."""

import math

import cv2
import numpy as np
import pytest

import harness
from harness import Box, Mask, Polygon, UsageError
from harness.datasets.layouts.smoke import SCENES
from harness.media.encoding import write_video
from harness.reporting.overlays import drawing
from harness.testing import check_tracker
from harness_sam2.fast.tracker import Sam2Fast
from harness_sam2.fast.windows import cut_mask, paste_mask, window_around, without_specks

START = Box(300, 200, 30, 40)


def scene(*boxes):
    """A 640 x 480 frame with white targets."""
    image = np.zeros((480, 640, 3), np.uint8)
    for x, y, w, h in boxes:
        image[y : y + h, x : x + w] = 255
    return image


class SeesWhite:
    """Stands in for the network. Its bank counts the frames that were remembered."""

    quality = 0.9

    def __call__(self, windows, numbers, banks=()):
        rows = []
        for image, (box,) in windows:
            shares = cut_mask(Mask.of(image[..., 0]), box, 128)
            rows.append([5 if shares.max() > 0.5 else -5, self.quality, *(shares - 0.5).ravel()])
        return rows, [bank + 1 for bank in banks]


@pytest.fixture
def tracker(weights):
    tracker = Sam2Fast("cpu", weights=weights, side=64, patience=3)
    tracker._outline = tracker._search = SeesWhite()
    tracker._memorise = lambda windows, memories: ([], [0])
    return tracker


def followed(tracker, first, *boxes):
    """The target's state, and the answers to frames with these boxes, of which None is a black frame."""
    target = tracker.start(scene(START), first)
    return target, [tracker.step([target], [scene(*[box] * bool(box))])[0] for box in boxes]


def test_a_mask_is_answered_with_masks_and_is_absent_at_once(tracker):
    moved = START._replace(x=320)
    _, (seen, gone) = followed(tracker, Mask.of(scene(START)[..., 0]), moved, None)
    assert seen.region == Mask.of(scene(moved)[..., 0])
    assert gone.region is None and gone.values["confidence"] < 0.5 < seen.values["confidence"]


@pytest.mark.parametrize("as_given", [Box._make, lambda box: Polygon(box.points)], ids=["box", "polygon"])
def test_a_box_is_answered_with_boxes_that_keep_some_of_its_margins(tracker, as_given):
    _, answers = followed(tracker, as_given(Box(295, 200, 40, 40)), *[START] * 15)
    assert answers[-1].region == pytest.approx(Box.around(*START.centre, math.sqrt(30 * 40), 40), abs=0.1)
    assert answers[-1].mask.enclosing_box() == START


def test_what_a_first_box_has_outside_the_frame_is_no_margin(tracker):
    target, inside = tracker.start(scene((0, 200, 20, 40)), Box(-20, 200, 40, 40)), Box(2, 200, 22, 40)
    *_, last = (tracker.step([target], [scene(inside)])[0] for _ in range(15))
    assert last.region == pytest.approx(inside, abs=0.1)


def test_a_hidden_targets_box_is_held_for_a_while_without_confidence(tracker):
    _, (seen, *hidden) = followed(tracker, START, START, *[None] * 5)
    assert [answer.region for answer in hidden] == [seen.region] * 3 + [None] * 2
    assert {answer.values["confidence"] for answer in hidden} == {0}


def test_a_target_that_has_left_the_frame_is_absent_without_waiting(tracker):
    _, answers = followed(tracker, START, *[START._replace(x=x) for x in range(340, 621, 40)], None)
    assert answers[-2].region and answers[-1].region is None


def test_a_leap_out_of_the_window_is_caught_in_the_same_frame(tracker):
    _, (answer,) = followed(tracker, START, START._replace(x=400))
    assert answer.region.centre == pytest.approx((415, 220), abs=2)


def test_a_lost_target_is_found_anywhere_in_the_frame(tracker):
    _, answers = followed(tracker, START, None, *[Box(5, 5, 30, 40)] * 20)
    assert answers[-1].region.centre == pytest.approx((20, 25), abs=2)


def test_a_poor_mask_is_followed_only_where_it_is_expected_and_is_not_remembered(tracker):
    tracker._search.quality = 0.45
    target, (near, far) = followed(tracker, START, START._replace(x=305), START._replace(x=350))
    assert near.mask and far.region == near.region and far.mask is None
    assert target.bank == 0


def test_a_mask_that_suddenly_spills_is_not_remembered(tracker):
    target, _ = followed(tracker, START, START, START._replace(w=60), START)
    assert target.bank == 2


def test_where_nothing_is_outlined_the_whole_box_is_the_target(tracker):
    assert tracker.start(scene(), START).motion.box == START


@pytest.mark.parametrize("box", [Box(10.2, 10.2, 0.5, 0.5), Box(-5, -5, 5.5, 5.5), Box(639.5, 100, 20, 20)])
def test_a_box_with_less_than_a_pixel_in_the_frame_is_started_on(tracker, box):
    assert tracker.start(scene(), box).motion.box.is_valid


@pytest.mark.parametrize("region", [Box(700, 10, 20, 20), Box(10, 10, 0, 5), Mask.of(scene()[..., 0])])
def test_a_first_region_outside_the_frame_is_refused(tracker, region):
    with pytest.raises(UsageError, match="covers none"):
        tracker.start(scene(), region)


def test_a_window_lies_in_the_frame():
    assert window_around(Box(600, -10, 50, 50), 4, (640, 480)) == Box(440, 0, 200, 200)
    assert window_around(Box(10, 10, 500, 400), 4, (640, 480)) == Box(0, 0, 640, 480)


def test_pasting_part_of_a_window_equals_enlarging_all_of_it():
    logits = (5 - np.hypot(*(np.indices((32, 32)) - [[[3]], [[20]]]))).astype(np.float32)
    assert paste_mask(logits, Box(7, 9, 256, 128)) == Mask.of(cv2.resize(logits, (256, 128)) > 0, 7, 9)


def test_specks_go_and_a_second_large_piece_stays():
    logits = -np.ones((16, 16), np.float32)
    logits[:4, :4] = logits[8:11, 8:11] = logits[15, 15] = 1
    assert (without_specks(logits) > 0).sum() == 16 + 9


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_it_keeps_the_contract(weights, device):
    check_tracker(f"sam2-fast:weights={weights},side=64,precision=float32", device)


def test_track_draws_the_mask_from_a_box(weights, frames, tmp_path, monkeypatch):
    drawn = []
    monkeypatch.setattr(drawing, "draw_region", lambda _, region, *style: drawn.append(type(region)))
    write_video(tmp_path / "clip.mp4", frames[:2], 30)
    box = SCENES["pair"].regions(0)[0].enclosing_box()
    harness.track(tmp_path / "clip.mp4", box, f"sam2-fast:weights={weights},side=64", device="cpu")
    assert drawn == [Box, Mask, Box]
