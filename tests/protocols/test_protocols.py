"""Protocols driven by hand, with made-up times and no frames."""

import math
import re

import numpy as np
import pytest
from support import SHARED, needs_shared_data
from support.random_regions import SIZE, box, flipped, nearly_upright, rotated, rows, tangle
from support.scripted import AWAY, TARGET

import harness
from harness import Box, HarnessError, Init, Regions, Rules, Sequence, registry
from harness.geometry.overlap import OVERLAP_RULES, overlap
from harness.geometry.regions import Code
from harness.protocols.protocol import Answer
from harness.protocols.reset import is_failure
from harness.protocols.robustness import DISTURBANCES, disturbed

VOT = Rules("vot", clip=True)


def still(length, **values):
    return Sequence("still", Regions.of([TARGET] * length), SIZE, values=values, fps=20)


def play(name, sequence, answer, seconds=lambda frame: 0.0, rules=VOT):
    """The rows of the protocol's first run, and the frames that it asked for."""
    protocol, asked = registry.find("protocol", name), []
    steps = protocol.steps(sequence, protocol.starts(sequence)[0], rules)
    try:
        request = next(steps)
        while True:
            asked.append(request.frame)
            region = request.region if isinstance(request, Init) else answer(request.frame)
            request = steps.send(Answer(region, seconds(request.frame)))
    except StopIteration as stop:
        return stop.value, asked


def numbered(frame):
    return Box(10, 10, 20, 100 + frame)


def shown(rows):
    """Each row's code, or the frame that its `numbered` box answered."""
    return " ".join(f"[{row:d}]" if isinstance(row, Code) else f"{row.h - 100:g}" for row in rows)


@pytest.mark.parametrize("rule", OVERLAP_RULES)
def test_the_quick_failure_test_gives_the_rules_own_answers(rule):
    kinds = (box, rotated, nearly_upright, tangle, flipped)
    answers, sequence = Regions.of(rows(1, 700, *kinds)), Sequence("s", Regions.of(rows(2, 700, box, rotated)), SIZE)
    is_lost = (overlap(answers, sequence.truth, rule, SIZE, for_failure=True) == 0) | ~answers.is_valid
    found = [is_failure(answers.region(i), sequence, i, Rules(rule, clip=True)) for i in range(len(answers))]
    assert found == (is_lost & sequence.has_truth).tolist()
    assert 100 < sum(found) < 600


@pytest.mark.parametrize("seed", range(20))
def test_reset_codes_follow_the_grammar_and_a_quick_tracker_is_real_time(seed):
    random = np.random.default_rng(seed)
    sequence, is_lost = still(random.integers(1, 60)), random.random(60) < 0.15

    def answer(frame):
        return Box(*AWAY) if is_lost[frame] else numbered(frame)

    result, asked = play("reset", sequence, answer)
    codes = "".join(f"{row:d}" if isinstance(row, Code) else "-" for row in result)
    assert len(codes) == len(sequence)
    assert re.fullmatch(r"(1-*20000)*(1-*(20{0,4})?)?", codes)
    assert all((codes[frame] == "2") == is_lost[frame] for frame in asked if codes[frame] != "1")
    assert play("realtime", sequence, answer, lambda _: 0.05) == (result, asked)


def test_real_time_holds_the_previous_box_while_the_tracker_is_busy():
    result, asked = play("realtime", still(12), numbered, lambda _: 0.125)
    # Three replies are free. Then the clock stands at 5.5, 8, 10.5 and 13 frames.
    assert (shown(result), asked) == ("[1] 1 2 2 2 3 3 6 6 6 8 8", [0, 1, 2, 3, 6, 8, 11])


@pytest.mark.parametrize(
    ("jumps_on", "expected"),
    [([4], "[1] 1 2 2 [2] [0] 3 [0] [0] [0] [0] [1]"), ([4, 6], "[1] 1 2 2 [0] [0] [2] [0] [0] [0] [0] [1]")],
)
def test_real_time_restarts_five_frames_after_the_live_one(jumps_on, expected):
    sequence = Sequence("s", Regions.of([AWAY if frame in jumps_on else TARGET for frame in range(12)]), SIZE)
    assert shown(play("realtime", sequence, numbered, lambda _: 0.2)[0]) == expected


def test_real_time_from_anchors_repeats_the_new_box():
    result, asked = play("multistart-realtime", still(10), numbered, lambda frame: 0.01 if frame == 1 else 0.16)
    assert (shown(result), asked) == ("[1] 1 2 3 4 4 4 7 7 7", [0, 1, 2, 3, 4, 7])


@needs_shared_data
@pytest.mark.parametrize("tracker", ["ECOHC", "SiamFC"])
def test_published_real_time_runs_are_replayed_from_their_own_times(tracker):
    year = SHARED / "published" / "vot2017"
    dataset = harness.open_dataset("vot2017", year / "sequences")
    for name in dataset.names:
        folder = year / "results" / tracker / "realtime" / name
        times, published = np.loadtxt(folder / f"{name}_time.txt"), harness.read_regions(folder / f"{name}_001.txt")
        sent = np.append(np.flatnonzero(np.isfinite(times)), len(times))

        def answer(frame, sent=sent, published=published):
            # A reply is stored on the frame before the next one sent, or five before the next start.
            following = sent[sent > frame][0]
            ends = following == len(published) or published.has_code(Code.INITIALISED)[following]
            stored = [row for row in range(frame, following) if not published.is_code[row]]
            if ends and published.has_code(Code.FAILED)[frame:following].any():
                stored = [row for row in stored if published.has_code(Code.FAILED)[frame:row].any()]
            return published.region(stored[-1]) if stored else Box(0, 0, 0, 0)

        result, asked = play("realtime", dataset.annotations(name), answer, times.__getitem__)
        assert asked == sent[:-1].tolist(), name
        assert Regions.of(result).rows() == published.rows(), name


def test_tre_avoids_barred_and_absent_starts():
    frames = np.arange(50)
    starts = registry.find("protocol", "tre").starts(still(50, barred_start=frames < 10, absent=frames // 2 == 7))
    assert [start.frames[0] for start in starts] == [10, 11, 12, 13, *range(16, 31), 30]


@needs_shared_data
def test_tre_starts_where_published_runs_do():
    from scipy.io import loadmat

    dataset = harness.open_dataset("otb100", SHARED / "published" / "otb" / "sequences")
    for name in ("Tiger1", "David", "Biker", "Basketball", "Soccer"):
        sequence = dataset.annotations(name)
        cells = loadmat(SHARED / "published" / "otb" / "results" / "SiamFC_3s" / f"{name}_siamfc3s.mat")["results"]
        starts = registry.find("protocol", "tre").starts(sequence)
        assert [len(start.frames) for start in starts] == [len(cell[0, 0]["res"]) for cell in cells.ravel()]


def test_sre_boxes_stay_in_the_frame():
    assert disturbed(Box(1, 5, 20, 20), "left", SIZE) == Box(0, 5, 20, 20)
    assert disturbed(Box(80, 60, 20, 20), "scale_12", SIZE) == Box(78, 58, 22, 22)
    for row in np.random.default_rng(0).integers(1, 40, (50, 4)).tolist():
        for disturbance in DISTURBANCES:
            x, y, w, h = disturbed(Box(*row), disturbance, (80, 80))
            assert (0 <= x < x + w <= 80, 0 <= y < y + h <= 80) == (True, True)


@pytest.mark.parametrize(
    ("protocol", "sequence", "message"),
    [
        ("tre", still(19), "20 frames to run"),
        ("ope", still(2, absent=np.array([1, 0])), "no ground truth in its first frame"),
        ("sre", Sequence("s", Regions.of([(math.nan,) * 4])), "no ground truth in its first frame"),
        ("reset", still(2, absent=np.ones(2)), "no ground truth to start from"),
        ("multistart", still(2, anchor=np.zeros(2)), "no anchor frame"),
        ("multistart", still(2, anchor=np.ones(2), absent=np.array([0, 1])), "anchor on line 2"),
    ],
)
def test_a_sequence_that_does_not_suit_is_refused(protocol, sequence, message):
    with pytest.raises(HarnessError, match=message):
        registry.find("protocol", protocol).starts(sequence)
