"""A tracker class that was written for got10k runs unchanged."""

import os
import subprocess

import cv2
import numpy as np
import pytest
from support import cli
from support.otb_copy import make_otb

from harness.geometry.shapes import Box, Polygon
from harness.trackers.adapters.wrapping import adapted
from harness.trackers.calls import first_region
from harness.workspace.store import Workspace

PEERS = os.environ.get("HARNESS_PEERS_PYTHON")
SOURCE = """
import numpy as np
from got10k.trackers import Tracker

class Mine(Tracker):
    def __init__(self, growth=2):
        super().__init__(name="Mine", is_deterministic=True)
        self.growth = growth

    def init(self, image, box):
        self.box = box.copy()

    def update(self, image):
        red, green, blue = image.getpixel((0, 0))
        return np.array([self.box[0] * self.growth, self.box[1], red, blue])
"""


@pytest.fixture
def football(tmp_path):
    """OTB's shortest video, whose first box is 20,30,40,50 and whose pixels are 90,60,30."""
    (tmp_path / "mine.py").write_text(SOURCE)
    (frames := make_otb(tmp_path / "otb") / "Football1/img").mkdir()
    for number in range(1, 75):
        cv2.imwrite(str(frames / f"{number:04d}.png"), np.full((240, 320, 3), (30, 60, 90), np.uint8))
    where = ["--dataset", "otb100", "--data", tmp_path / "otb", "--sequences", "Football1"]
    cli("run", "--tracker", f"{tmp_path / 'mine.py'}:Mine", *where)
    (run,) = Workspace().shown()[0].read("Football1")
    return run.regions.shifted(1).boxes


def test_it_gets_pil_images_and_the_box_as_the_benchmark_numbers_it(football):
    assert football[:2].tolist() == [[20, 30, 40, 50], [40, 30, 90, 30]]


@pytest.mark.skipif(not PEERS, reason="HARNESS_PEERS_PYTHON is not set")
def test_got10k_itself_gets_the_same_boxes(football, tmp_path):
    script = (
        "import glob, mine, numpy as np; frames = sorted(glob.glob('otb/Football1/img/*'));"
        "np.savetxt('theirs.txt', mine.Mine().track(frames, np.array([20., 30, 40, 50]))[0])"
    )
    subprocess.run([PEERS, "-c", script], cwd=tmp_path, check=True)
    assert np.loadtxt(tmp_path / "theirs.txt").tolist() == football.tolist()


class WantsArrays:
    is_deterministic = False

    def init(self, image, box):
        self.height = image.shape[0]

    def update(self, image):
        return 0, 0, image[0, 0, 0], self.height


def test_only_a_class_that_reads_its_own_frames_is_given_arrays():
    class ReadsItsOwn(WantsArrays):
        def track(self, files, box): ...

    image = np.full((6, 8, 3), (90, 60, 30), np.uint8)
    tracker = adapted(ReadsItsOwn())
    tracker.init(image, Box(0, 0, 1, 1))
    assert tracker.update(image) == (0, 0, 90, 6)
    with pytest.raises(AttributeError):
        adapted(WantsArrays()).init(image, Box(0, 0, 1, 1))


def test_from_a_rotated_box_it_gets_got10ks_own_first_box():
    diamond = Polygon(((20, 5), (35, 20), (20, 35), (5, 20)))
    side = 30 / 2**0.5 + 1
    tracker = adapted(type("Peer", (), {"is_deterministic": True})())
    assert first_region(diamond, tracker, (64, 64)) == pytest.approx((20 - side / 2, 20 - side / 2, side, side))
