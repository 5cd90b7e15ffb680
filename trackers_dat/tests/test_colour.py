import numpy as np
import pytest
import torch

from harness import Box
from harness.torchkit.crops import Cropper
from harness_dat.colour import ColourModel
from harness_dat.tracker import Dat

CPU, SIDE = torch.device("cpu"), 56
YELLOW, RED, BLUE = (255, 255, 0), (255, 0, 0), (0, 0, 255)
EXTENT = torch.tensor([[32 / 224, 48 / 224]])


def drawn(*boxes):
    """A 224 px frame with a box of each colour at a shift from its middle."""
    image = np.full((224, 224, 3), BLUE, np.uint8)
    for colour, dx, dy in boxes:
        image[88 + dy : 136 + dy, 96 + dx : 128 + dx] = colour
    return image


def window(*boxes, dtype=torch.float32):
    return Cropper(224, CPU, False).normalise(torch.from_numpy(drawn(*boxes)).permute(2, 0, 1)[None].float(), dtype)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_the_prior_is_highest_where_the_targets_colour_has_gone(dtype):
    model = ColourModel(SIDE, 2, CPU)
    known = model.learn(window((YELLOW, 0, 0), dtype=dtype), EXTENT)
    prior, _ = model.prior(window((YELLOW, 40, -20), (RED, 0, 0), dtype=dtype), EXTENT, known)
    assert divmod(int(prior.argmax()), SIDE) == (SIDE - 5, 10)
    assert (prior.max(), prior[0, 0]) == pytest.approx((0, -2), abs=0.1)


def test_a_response_may_be_finer_than_the_crop():
    model, crops = ColourModel(448, 1, CPU), window((YELLOW, 0, 0))
    prior, _ = model.prior(crops, EXTENT, model.learn(crops, EXTENT))
    assert prior.shape == (1, 448**2) and prior.argmax() == 0


def test_a_new_colour_is_learnt_where_the_target_was_found():
    model, crops = ColourModel(SIDE, 1, CPU), window((RED, 40, -20))
    known = model.learn(window((YELLOW, 0, 0)), EXTENT)
    before, bins = model.prior(crops, EXTENT, known)
    after, _ = model.prior(crops, EXTENT, model.update(bins, torch.tensor([[40, -20]]) / 224, EXTENT, known))
    assert not before.any()
    assert divmod(int(after.argmax()), SIDE) == (SIDE - 5, 10)


@pytest.mark.parametrize("side", [-1, 1])
def test_of_two_like_shapes_the_one_with_the_targets_colour_is_followed(side):
    tracker = Dat("cpu", colour_weight=1.5)
    tracker.init(drawn((YELLOW, 0, 0)), Box(96, 88, 32, 48))
    found = tracker.update(drawn((YELLOW, 24 * side, 0), ((255, 225, 0), -12 * side, 0))).region
    assert found.centre == pytest.approx((112 + 24 * side, 112), abs=6)
