import numpy as np
import pytest
import torch
from transformers import Sam2ImageProcessor, Sam2VideoProcessor, Sam2VideoVideoProcessor

from harness import Mask
from harness.datasets.layouts.smoke import SCENES
from harness.testing import check_tracker
from harness_sam2.published import Sam2

MASKS = dict(zip(("ball", "egg"), SCENES["pair"].regions(0), strict=True))
BOXES = {target: mask.enclosing_box() for target, mask in MASKS.items()}


def iou(one, other):
    return (one & other).sum() / (one | other).sum()


def tracked(tracker, frames, regions):
    tracker.init(frames[0], regions)
    return [[np.asarray(answer.region) for answer in tracker.update(frame).values()] for frame in frames[1:]]


@pytest.mark.parametrize("regions", [MASKS, BOXES], ids=["masks", "boxes"])
def test_it_gives_the_masks_of_transformers_video_loop(model, weights, frames, regions):
    size = dict.fromkeys(("height", "width"), model.config.image_size)
    processor = Sam2VideoProcessor(Sam2ImageProcessor(size=size), Sam2VideoVideoProcessor(size=size))
    session = processor.init_video_session(frames)
    if regions is MASKS:
        prompts = {"input_masks": list(map(np.asarray, regions.values()))}
    else:
        prompts = {"input_boxes": [[[x, y, x + w, y + h] for x, y, w, h in regions.values()]]}
    processor.add_inputs_to_inference_session(session, 0, [1, 2], **prompts)
    _, *expected = (
        processor.post_process_masks([output.pred_masks], [frames[0].shape[:2]])[0][:, 0].numpy()
        for output in model.propagate_in_video_iterator(session, 0)
    )
    found = tracked(Sam2("cpu", weights=weights), frames, regions)
    assert min(map(iou, np.concatenate(found), np.concatenate(expected))) > 0.999
    assert iou(*expected[-1]) < 0.99  # so the memory matters


def test_a_patch_is_placed_in_the_frame_and_not_stretched_over_it(weights, frames):
    tracker, patch = Sam2("cpu", weights=weights), Mask.of(np.ones((20, 30), bool), 10, 15)
    found, expected = (
        tracked(tracker, frames[:2], {"1": mask}) for mask in (patch, patch.in_frame(frames[0].shape[1::-1]))
    )
    assert np.array_equal(found, expected)


def test_targets_from_a_box_and_from_a_mask_do_not_sway_each_other_or_a_restart(weights, frames):
    tracker, regions = Sam2("cpu", weights=weights), {"ball": BOXES["ball"], "egg": MASKS["egg"]}
    together = tracked(tracker, frames[:3], regions)[-1]
    alone = [tracked(tracker, frames[:3], dict([item]))[-1][0] for item in regions.items()]
    assert min(map(iou, together, alone)) > 0.999


def size_of(value):
    if isinstance(value, dict):
        return len(value) + sum(map(size_of, value.values()))
    return value.numel() if torch.is_tensor(value) else 1


def test_what_it_holds_stops_growing(weights, frames):
    tracker, sizes = Sam2("cpu", weights=weights), []
    video = tracker.start(frames[0], {"1": BOXES["ball"]})
    for frame in frames:
        tracker.step([video], [frame])
        sizes.append(size_of(vars(video.session)))
    assert sizes[0] < sizes[15] == sizes[-1]


def test_a_low_object_score_is_an_absence(weights, frames):
    tracker = Sam2("cpu", weights=weights)
    tracker.init(frames[0], MASKS)
    assert all(answer.values["confidence"] > 0.5 for answer in tracker.update(frames[1]).values())
    tracker.model.mask_decoder.pred_obj_score_head.proj_out.bias.fill_(-8)
    answers = tracker.update(frames[2]).values()
    assert [(answer.region, answer.values["confidence"] < 0.5) for answer in answers] == [(None, True)] * 2


@pytest.mark.parametrize(
    ("device", "precision"), [("cpu", "bfloat16"), pytest.param("cuda", "auto", marks=pytest.mark.gpu)]
)
@pytest.mark.parametrize("regions", [MASKS, BOXES], ids=["masks", "boxes"])
def test_bfloat16_agrees_with_float32_on_the_cpu(weights, frames, device, precision, regions):
    expected = tracked(Sam2("cpu", weights=weights), frames[:3], regions)
    found = tracked(Sam2(device, weights=weights, precision=precision), frames[:3], regions)
    assert min(map(iou, np.concatenate(found), np.concatenate(expected))) > 0.9


def test_it_keeps_the_contract(weights):
    check_tracker(f"sam2:weights={weights}")
