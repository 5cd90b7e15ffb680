"""`sam2-fast`'s tensor code against transformers' own, and on a GPU against the CPU."""

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from transformers import Sam2VideoInferenceSession

from harness import Box, HarnessError
from harness.datasets.layouts.smoke import SCENES
from harness.torchkit.crops import Window
from harness_sam2.fast.memory import Bank
from harness_sam2.fast.network import Candidates, Network, Sighting, choose
from harness_sam2.fast.tracker import Sam2Fast

NUMBERS = [0.3, 0.3, 0.6, 0.6, 0.0, 0.0]


def error(found, expected):
    return float(np.linalg.norm(np.subtract(found, expected)) / np.linalg.norm(expected))


@torch.inference_mode()
def test_a_start_and_a_step_compute_what_transformers_does(model):
    side, count = model.config.image_size, model.config.max_object_pointers_in_encoder
    crops, mask = torch.randn(count + 1, 3, side, side), torch.zeros(1, 1, side, side)
    mask[..., 50:120, 80:170] = 1
    session = Sam2VideoInferenceSession(dtype=torch.float32)
    session.add_mask_inputs(session.obj_id_to_idx(0), 0, mask)
    session.obj_with_new_inputs = [0]
    for crop in crops:
        model(session, frame=crop)
    stored = session.output_dict_per_obj[0]
    outputs = [stored["cond_frame_outputs"][0], *stored["non_cond_frame_outputs"].values()]

    def bank_of(first, *others):
        frames = [output["maskmem_features"][:, 0].float() for output in (first, *others[-6:])]
        pointers = [output["object_pointer"].flatten() for output in (first, *others[-15:])]
        return Bank(torch.stack(frames)[None], torch.stack(pointers)[None])

    network, numbers = Network(model, side), torch.tensor([NUMBERS])
    _, started = network.memorise(crops[:1], numbers, mask)
    rows, stepped = network.search(crops[-1:], numbers, *bank_of(*outputs[:-1]))
    assert error(Sighting.of(rows[0].tolist()).logits, outputs[-1]["pred_masks"][0, 0].numpy()) < 1e-4
    for found, expected in (started, bank_of(*outputs[:1] * count)), (stepped, bank_of(*outputs)):
        assert error(found.frames.numpy(), expected.frames.numpy()) < 3e-3  # transformers rounds them to bfloat16
        assert error(found.pointers.numpy(), expected.pointers.numpy()) < 1e-4


class OnlyOnTheDevice(TorchDispatchMode):
    def __torch_dispatch__(self, operator, types, arguments=(), keywords=None):
        tensors = [leaf for leaf in torch.utils._pytree.tree_leaves((arguments, keywords)) if torch.is_tensor(leaf)]
        assert all(tensor.is_meta for tensor in tensors), f"{operator} takes a tensor from the host"
        return operator(*arguments, **keywords or {})


@pytest.mark.parametrize("targets", [1, 4])
def test_the_tensor_code_reads_no_value_and_takes_nothing_from_the_host(model, targets, monkeypatch):
    """What a CUDA graph needs. A tensor on the meta device has no values, so reading one raises."""
    network = Network(model, 96).to("meta", torch.float16)
    crops, masks = (torch.empty(targets, depth, 96, 96, device="meta", dtype=torch.float16) for depth in (3, 1))
    numbers = torch.empty(targets, len(NUMBERS), device="meta")
    for name in ("tensor", "as_tensor"):
        monkeypatch.setattr(torch, name, None)
    with torch.inference_mode(), OnlyOnTheDevice():
        outlined, _ = network.outline(crops, numbers)
        _, bank = network.memorise(crops, numbers, masks)
        found, later = network.search(crops, numbers, *bank)
    assert outlined.shape == found.shape == (targets, 2 + 24 * 24)
    assert [(part.shape, part.dtype) for part in later] == [(part.shape, torch.float16) for part in bank]


@pytest.mark.parametrize(("weight", "chosen"), [(0.0, 0), (0.3, 1)])
def test_motion_can_outweigh_a_slightly_better_rating(weight, chosen):
    logits = -torch.ones(1, 3, 10, 10)
    logits[0, 0, 6:9, 1:4] = logits[0, 1, 1:4, 6:9] = 1
    candidates = Candidates(logits, torch.tensor([[0.8, 0.7, 0.75]]), torch.arange(3).view(1, 3, 1), torch.ones(1, 1))
    best = choose(candidates, torch.tensor([[0.6, 0.1, 0.9, 0.4, weight]]))
    assert best.tokens.item() == chosen
    assert torch.equal(best.logits[0, 0], logits[0, chosen])


def test_a_frame_replaces_the_newest_or_pushes_out_the_oldest_and_the_first_stays():
    bank = Bank(torch.arange(4).repeat(2, 1)[..., None, None], torch.arange(3).repeat(2, 1)[..., None])
    later = bank.with_newest(torch.full((2, 1, 1), 9), torch.full((2, 1), 9), torch.tensor([True, False]))
    assert later.frames.flatten(1).tolist() == [[0, 1, 2, 9], [0, 2, 3, 9]]
    assert later.pointers.flatten(1).tolist() == [[0, 2, 9]] * 2


def test_an_overflow_is_an_error_and_not_an_absence():
    with pytest.raises(HarnessError, match="precision=float32"):
        Sighting.of([float("nan"), 0.5, 1, 1, 1, 1])


def searched(tracker, frames, together):
    """The logits of a box's outline, and of three steps on three fixed windows, so that errors move no window."""
    ball, egg = SCENES["pair"].regions(0)
    banks = [tracker.start(frames[0], mask).bank for mask in (ball, egg, ball)]
    boxes = Box(0, 0, 100, 100), Box(30, 10, 120, 90), Box(10, 20, 64, 64)
    rows, _ = tracker._outline([Window(frames[0], boxes[:1])], [NUMBERS[:5]])
    for frame in frames[1:4]:
        windows = [Window(frame, [box]) for box in boxes]
        for part in [slice(3)] if together else [slice(i, i + 1) for i in range(3)]:
            found, banks[part] = tracker._search(windows[part], [NUMBERS] * len(windows[part]), banks[part])
            rows += found
    return [Sighting.of(row).logits for row in rows]


@pytest.mark.parametrize("together", [False, True], ids=["alone", "batched"])
@pytest.mark.parametrize(
    ("device", "precision", "tolerance"),
    [
        ("cpu", "float32", 1e-4),
        ("cpu", "bfloat16", 0.1),
        pytest.param("cuda", "float16", 0.02, marks=pytest.mark.gpu),
        pytest.param("cuda", "bfloat16", 0.1, marks=pytest.mark.gpu),
        pytest.param("cuda", "float32", 0.01, marks=pytest.mark.gpu),
    ],
)
def test_every_path_agrees_with_float32_on_the_cpu(weights, frames, device, precision, tolerance, together):
    expected = searched(Sam2Fast("cpu", weights=weights, side=128, precision="float32"), frames, together=False)
    found = searched(Sam2Fast(device, weights=weights, side=128, precision=precision), frames, together)
    assert max(map(error, found, expected)) < tolerance
    assert error(expected[1], expected[2]) > 0.2  # so targets that were mixed up would show
