"""The video that redetection shows, and its truth."""

import cv2
import numpy as np
import pytest
from support.copies import HEIGHT, WIDTH, write_rows

import harness
from harness.protocols.long_term import REDETECTION


@pytest.mark.parametrize("box", [(25, 20, 9, 7), (0, 0, 11, 12), (58, 40, 6, 8), (2, 3, 60, 40)], ids=str)
def test_the_truth_lies_on_the_target_before_and_after_its_jump(tmp_path, box):
    x, y, w, h = box
    image = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    image[y : y + h, x : x + w] = 255
    write_rows(tmp_path / "data/one/groundtruth.txt", [box])
    cv2.imwrite(str(tmp_path / "data/one/00000001.png"), image)
    sequence, frames = harness.open_dataset("vot-folder", tmp_path / "data").load("one")
    staged, shown = REDETECTION.staged(sequence), REDETECTION.staged_frames(sequence, frames)
    assert (len(staged), len(shown), staged.size, shown.size()) == (200, 200, *[(3 * WIDTH, 3 * HEIGHT)] * 2)
    assert staged.truth.region(4) == box != staged.truth.region(5)
    for frame in (0, 4, 5, 199):
        assert harness.Mask.of(shown.read(frame)[..., 0]).enclosing_box() == staged.truth.region(frame)
