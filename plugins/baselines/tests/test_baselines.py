import subprocess
import sys
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import harness
from harness.trackers.loading import load_tracker
from harness.trackers.spec import TrackerSpec
from harness_baselines.opencv_build import WITHOUT_MODEL_FILES, installed_trackers

OPENCV = [f"opencv-{name.lower()}" for name in installed_trackers()]
SCENE = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 255, (140, 200, 3), dtype=np.uint8), (0, 0), 1)
# The scene moves 2 px right and 1 px down in each frame.
FRAMES = [SCENE[10 - step : 106 - step, 20 - 2 * step : 148 - 2 * step].copy() for step in range(5)]
ODD_BOXES = [
    (5, 5, 1, 1), (0, 0, 128, 96), (-50, -50, 500, 500), (120, 90, 30, 30), (-20, -20, 25, 25), (300, 300, 10, 10),
    (10, 10, 100, 0.5), (0, 0, 1e12, 1e12),
]  # fmt: skip


def load(spec):
    return load_tracker(TrackerSpec.parse(spec), "cpu").tracker


def follow(tracker, box, frames=FRAMES):
    tracker.init(frames[0], harness.Box(*box))
    outputs = [tracker.update(frame) for frame in frames[1:]]
    return [getattr(output, "region", output) for output in outputs]


def test_static_never_moves():
    assert follow(load("static"), (1.5, 2, 3, 4)) == [(1.5, 2, 3, 4)] * 4


@pytest.mark.parametrize(("name", "pixels"), [("ncc", 0), ("ncc:rate=0.2", 0), ("opencv-mil", 2)])
def test_a_moving_texture_is_followed(name, pixels):
    assert follow(load(name), (40.5, 30, 24, 24))[-1] == pytest.approx((48.5, 34, 24, 24), abs=pixels)


@pytest.mark.parametrize("name", ["ncc", *OPENCV])
def test_odd_boxes_and_frames_give_valid_boxes(name):
    tracker = load(name)
    for box in ODD_BOXES:
        assert follow(tracker, box, FRAMES[:2])[0].is_valid
    for frame in (np.zeros((96, 128, 3), np.uint8), SCENE[:8, :8].copy()):
        assert follow(tracker, (2, 2, 20, 20), [frame, frame])[0].is_valid


@pytest.mark.parametrize("name", OPENCV)
def test_boxes_do_not_depend_on_what_ran_before(name):
    tracker = load(name)
    assert len({tuple(follow(tracker, (40, 30, 24, 24))) for _ in range(3)}) == 1


def test_ncc_refuses_a_window_smaller_than_the_target():
    with pytest.raises(harness.UsageError, match="search >= 1"):
        load("ncc:search=0.5")


def test_the_listed_trackers_are_those_of_the_build():
    modules = [cv2, getattr(cv2, "legacy", None)]
    present = [name for name in WITHOUT_MODEL_FILES if any(hasattr(module, f"Tracker{name}") for module in modules)]
    assert installed_trackers() == present


def test_listing_imports_neither_opencv_nor_numpy():
    script = (
        "import sys; from harness_baselines.plugin import harness_trackers as trackers;"
        "print([info.name for info in trackers()][:3], {'cv2', 'numpy'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True) == "['static', 'ncc', 'opencv-mil'] set()\n"
    )


def test_a_network_tracker_gets_its_files_and_gives_its_score(tmp_path, monkeypatch):
    made = []

    class Nano:
        Params = SimpleNamespace

        @classmethod
        def create(cls, parameters):
            made.append(vars(parameters))
            answers = {"update": lambda _: (True, (42, 30, 24, 24)), "getTrackingScore": lambda: 0.75}
            return SimpleNamespace(init=lambda *_: None, **answers)

    monkeypatch.setattr(cv2, "TrackerNano", Nano)
    for name in "ab":
        (tmp_path / name).touch()
    tracker = load(f"opencv:name=nano,models={tmp_path / 'a'}+{tmp_path / 'b'}")
    tracker.init(FRAMES[0], harness.Box(40, 30, 24, 24))
    assert tracker.update(FRAMES[1]) == harness.Prediction((42, 30, 24, 24), {"confidence": 0.75})
    assert made[-1] == {"backbone": str(tmp_path / "a"), "neckhead": str(tmp_path / "b")}


@pytest.mark.parametrize(
    ("models", "message"),
    [
        (__file__, "takes models=BACKBONE"),
        (f"{__file__}+gone", "gone does not"),
        (f"{__file__}+{__file__}", "cannot run"),
    ],
)
def test_wrong_model_files_are_refused(models, message):
    with pytest.raises(harness.UsageError, match=message):
        load(f"opencv:name=nano,models={models}")
