import cv2
import numpy as np
import pytest
import torch

from harness.torchkit.crops import Cropper, Window
from harness.torchkit.stepper import Stepper

CPU = torch.device("cpu")
SIDE = 32


def smooth_image(width, height):
    return cv2.resize(np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8), (width, height))


def crop_stepper(pad_with_mean):
    def keep_crops(crops, numbers):
        return numbers, (crops.unflatten(0, (len(numbers), -1)),)

    return Stepper(keep_crops, Cropper(SIDE, CPU, pad_with_mean), torch.float32)


def cut(stepper, image, *boxes):
    return stepper([Window(image, boxes)])[1][0][0]


@pytest.mark.parametrize("pad_with_mean", [False, True])
@pytest.mark.parametrize(
    "box",
    [(10, 20, 32, 32), (50.3, 40.7, 11, 17), (-9, -5, 30, 30), (300, 220, 40, 40), (20, 10, 280, 200), (900, 0, 9, 9)],
)
def test_a_crop_equals_an_affine_warp(box, pad_with_mean):
    image, stepper = smooth_image(320, 240), crop_stepper(pad_with_mean)
    x, y, w, h = box
    inverse = np.array([[w / SIDE, 0, x + w / SIDE / 2 - 0.5], [0, h / SIDE, y + h / SIDE / 2 - 0.5]])
    warped = cv2.warpAffine(
        image,
        inverse,
        (SIDE, SIDE),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_CONSTANT if pad_with_mean else cv2.BORDER_REPLICATE,
        borderValue=cv2.mean(image),
    )
    expected = stepper.cropper.normalise(torch.from_numpy(warped).permute(2, 0, 1)[None], torch.float32)
    assert (cut(stepper, image, box) - expected).abs().mean() < 0.025


def test_a_crop_does_not_depend_on_earlier_frames():
    image, used = smooth_image(64, 48), crop_stepper(False)
    cut(used, np.full((500, 500, 3), 255, np.uint8), (0, 0, 500, 500))
    box = (40, 30, 40, 40)
    assert torch.equal(cut(used, image, box), cut(crop_stepper(False), image, box))
