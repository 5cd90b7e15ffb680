import subprocess
import sys

import pytest

from harness.testing import check_tracker

SOURCE = """
import numpy as np
import harness

class Good(harness.Tracker):
    deterministic = True
    def init(self, image, box): self.box = box
    def update(self, image): return self.box

class Rotated(Good):
    first_region = "polygon"

class Noisy(Good):
    deterministic = False
    def update(self, image): return np.add(self.box, np.random.default_rng().random())

class Batched(harness.BatchTracker):
    deterministic = True
    def start(self, image, box): return box
    def step(self, states, images): return states

class Segmenter(Good):
    first_region, needs = "mask", {"text", "depth", "infrared"}
    def update(self, image):
        assert self.text and self.channels["infrared"].shape == image.shape
        return np.asarray(self.box) & (self.channels["depth"] > 0)

class Together(Segmenter):
    multi_target = True
    def update(self, image): return self.box

class BatchedWithDepth(Batched):
    needs = {"depth", "text"}

class MixesTargets(Together):
    def update(self, image): return dict(zip(self.box, reversed(self.box.values())))

class KeepsOldTargets(Together):
    def init(self, image, box): self.box = getattr(self, "box", {}) | box

class Speckles(Segmenter):
    def update(self, image):
        mask, (x, y) = np.asarray(self.box), map(int, self.box.centre)
        mask[y : y + 4, x : x + 4] &= np.random.random(mask[y : y + 4, x : x + 4].shape) < 0.5
        return mask

class HalvesItsMask(Segmenter):
    def update(self, image): return np.asarray(self.box)[::2, ::2]

class ClaimsTooMuch(Good):
    def update(self, image): return np.add(self.box, np.random.random())

class KeepsItsFirstBox(Noisy):
    def init(self, image, box): self.box = getattr(self, "box", box._replace(x=200))

class KeepsCounting(Good):
    count = 0
    def update(self, image):
        self.count += 1
        return self.box._replace(x=self.box.x + self.count / 10)

class NeedsColour(Good):
    def update(self, image): return np.multiply(self.box, 1 if np.ptp(image, axis=2).any() else np.nan)

class SlicesOffTheEdge(Good):
    def update(self, image):
        x, y, w, h = map(int, self.box)
        image[y : y + h, x : x + w].max()
        return self.box

class ForgetsToReturn(Good):
    def update(self, image): pass

class SharesState(Batched):
    def start(self, image, box): self.box = box
    def step(self, states, images): return [self.box for _ in states]
"""


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "contract_cases.py"
    path.write_text(SOURCE)
    return path


@pytest.mark.parametrize("name", ["Good", "Rotated", "Noisy", "Batched", "Segmenter", "Together", "BatchedWithDepth"])
def test_a_sound_tracker_passes(file, name):
    assert check_tracker(f"{file}:{name}") is None


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ClaimsTooMuch", "random numbers"),
        ("KeepsItsFirstBox", "initialised again.*but answered"),
        ("KeepsCounting", "initialised again.*new instance"),
        ("NeedsColour", "grey frames.*nan"),
        ("SlicesOffTheEdge", "top left corner.*frame 2: ValueError"),
        ("ForgetsToReturn", "answered that the target is absent"),
        ("SharesState", "one batch"),
        ("MixesTargets", "two targets.*its own id"),
        ("KeepsOldTargets", "two targets.*unknown target '1'"),
        ("Speckles", "random numbers"),
        ("HalvesItsMask", "128 x 80, but the frame is 256 x 160"),
    ],
)
def test_each_breach_is_named(file, name, message):
    with pytest.raises(AssertionError, match=message):
        check_tracker(f"{file}:{name}")


def test_plugins_still_load_after_a_check_was_the_first_to_list_them():
    code = (
        "import harness, harness.testing; harness.testing.check_tracker('static');"
        "harness.run('static', 'smoke', sequences='spin', max_frames=2, workers=0)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
