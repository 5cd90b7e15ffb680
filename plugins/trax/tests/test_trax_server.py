import io

import cv2
import numpy as np
import pytest

import harness
from harness_trax.server import serve
from harness_trax.wire import Message

FRAME = "frame file://color.png"
MASK, OTHER = "mask:4,7,2,2,0,2,1,1", "mask:1,1,2,2,0,4"


@pytest.fixture(autouse=True)
def frames(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("color.png", np.full((12, 16, 3), 10, np.uint8))
    cv2.imwrite("depth.png", np.full((12, 16), 40_000, np.uint16))
    cv2.imwrite("ir.png", np.full((12, 16), 77, np.uint8))


class Static(harness.Tracker):
    def init(self, image, box):
        self.region = box

    def update(self, image):
        return self.region


class Segmenter(Static):
    first_region = "mask"


class Several(Segmenter):
    multi_target = True


def exchange(tracker, *requests):
    replies = io.BytesIO()
    serve(tracker, "name", [f"@@TRAX:{request}\n".encode() for request in requests], replies)
    hello, *states = filter(None, map(Message.parse, replies.getvalue().splitlines()))
    return hello, states


def answers(tracker, *requests):
    return [state.arguments[0].replace(".0000", "") for state in exchange(tracker, *requests)[1]]


def test_the_greeting_declares_what_the_tracker_does():
    plain, several = exchange(Static)[0], exchange(Several)[0]
    assert "rectangle" in plain.listed("trax.region") and "trax.multiobject" not in plain.properties
    assert several.listed("trax.region") == ["mask", "polygon"] and several.properties["trax.multiobject"] == "1"
    assert plain.listed("trax.channels") == ["color"]


@pytest.mark.parametrize(
    ("tracker", "given", "answer"),
    [(Static, MASK, "4,7,2,2"), (Segmenter, MASK, MASK), (Segmenter, "1.7,2.7,3.7,2.7", "mask:1,2,3,2,0,6")],
)
def test_a_tracker_starts_from_the_region_that_it_would_get_in_a_run(tracker, given, answer):
    assert answers(tracker, f"initialize {given}", FRAME, FRAME)[1] == answer


def test_channels_reach_the_tracker_unconverted():
    class Reader(Static):
        needs = frozenset({"infrared", "depth"})

        def update(self, image):
            seen = {name: pixels.max() for name, pixels in self.channels.items()}
            return harness.Prediction(None, seen | {"color": image.max(), "axes": self.channels["depth"].ndim})

    frame = f"{FRAME} file://depth.png file://ir.png"
    hello, (_, state) = exchange(Reader, "initialize 1,1,4,4", frame, frame)
    assert hello.listed("trax.channels") == ["color", "depth", "ir"]
    assert state.properties == {"depth": "40000.0", "infrared": "77.0", "color": "10.0", "axes": "2.0"}
    with pytest.raises(harness.HarnessError, match="a file for each of color, depth, ir, but came with 1"):
        exchange(Reader, "initialize 1,1,4,4", FRAME)


def test_targets_are_answered_in_order_whenever_they_were_added():
    late = "mask:9,2,3,2,0,6"
    requests = [f"initialize {MASK}", f"initialize {OTHER}", FRAME, f"initialize {late}", FRAME, FRAME]
    requests += ["initialize", f"initialize {OTHER}", FRAME, FRAME]
    assert answers(Several, *requests) == [MASK, OTHER, *[MASK, OTHER, late] * 2, OTHER, OTHER]


def test_a_target_that_starts_empty_stays_absent():
    assert answers(Several, "initialize mask:0,0,0,0", f"initialize {MASK}", FRAME, FRAME)[2:] == ["0,0,0,0", MASK]


def test_a_single_target_tracker_starts_again_but_takes_no_second_target():
    assert answers(Segmenter, f"initialize {MASK}", FRAME, f"initialize {OTHER}", FRAME, FRAME) == [MASK, OTHER, OTHER]
    with pytest.raises(harness.HarnessError, match="one target at a time"):
        exchange(Segmenter, f"initialize {MASK}", f"initialize {OTHER}")


def test_an_absurd_first_mask_is_refused():
    with pytest.raises(harness.HarnessError, match=r"cannot be started.*over the limit"):
        exchange(Segmenter, "initialize mask:0,0,60000,60000,0,5")
