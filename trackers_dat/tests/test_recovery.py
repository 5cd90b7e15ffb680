import numpy as np
import pytest
import torch

import harness
from harness import Box, UsageError
from harness_dat.recovery import Sighting, Watch, sightings
from harness_dat.target import Target
from harness_dat.tracker import Dat, DatOnline

TARGET = Target(Box(0, 0, 10, 10), Box(0, 0, 10, 10), (3, 3))
IMAGE = np.zeros((4, 4, 3), np.uint8)
HOME = Box(200, 130, 40, 40)


@pytest.fixture(scope="module")
def tracker():
    return DatOnline("cpu")


@pytest.fixture(scope="module")
def scene():
    """Draws copies of one object on grey, each at a shift from HOME."""
    sequence, frames = harness.open_dataset("smoke").load("pillar")
    x, y = map(int, sequence.truth.region(0).area_preserving_box().centre)
    patch = frames.read(0)[y - 20 : y + 20, x - 20 : x + 20]

    def draw(*copies):
        image = np.full((300, 440, 3), 128, np.uint8)
        for dx, dy in copies:
            image[130 + dy : 170 + dy, 200 + dx : 240 + dx] = patch
        return image

    return draw


def last_box(tracker, frames):
    tracker.init(frames[0], HOME)
    *_, last = (tracker.update(frame).region for frame in frames[1:])
    return last


@pytest.mark.parametrize("shift", [(0, 0), (-80, 0), (70, 30)])
def test_a_hidden_target_is_found_again_with_its_old_size(tracker, scene, shift):
    frames = [scene((0, 0))] * 2 + [scene()] * 4 + [scene(shift)] * 3
    assert last_box(tracker, frames) == pytest.approx(Box(200 + shift[0], 130 + shift[1], 40, 40), abs=3)


def test_a_neighbour_that_looks_alike_is_not_taken_for_the_hidden_target(tracker, scene):
    both, neighbour = scene((0, 0), (95, 0)), scene((95, 0))
    assert last_box(tracker, [both] * 2 + [neighbour] * 2).centre[0] < 280
    returned = scene((-75, 0), (95, 0))
    assert last_box(tracker, [both] * 2 + [neighbour] * 2 + [returned] * 3).x == pytest.approx(125, abs=3)


def test_the_papers_tracker_never_doubts(scene):
    tracker = Dat("cpu")
    state = tracker.start(scene((0, 0)), HOME)
    for frame in (scene((0, 0)), scene()):
        tracker.step([state], [frame])
    assert not state.watch.frames_in_doubt


def test_doubt_needs_a_peak_with_a_height():
    with pytest.raises(UsageError, match="doubt_below=0"):
        DatOnline("cpu", fusion="peak")


def test_wide_searches_grow_rarer_and_end_when_a_low_peak_lasts():
    watch, searches = Watch(TARGET), set()
    for frame, peak in enumerate([0.3] * 5 + [0.1] * 200):

        def look(*_, frame=frame):
            searches.add(frame)
            return Sighting((0, 0), (50, 50), peak=0.05, rival=0.05, here=0.1)

        assert watch.recover(TARGET, IMAGE, look) is TARGET
        watch.observe(TARGET, IMAGE, peak, doubt_below=0.5)
    gaps = np.diff(sorted(searches))
    assert min(searches) == 6 and max(searches) < 60
    assert gaps[0] < gaps[-1] and (np.diff(gaps) >= 0).all()
    assert watch.trusted_peak == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("heights", "centre"),
    [((0.27, 0.06, 0.06), (50, 60)), ((0.33, 0.18, 0.06), (5, 5)), ((0.3, 0.05, 0.2), (5, 5)), ((0.15, 0, 0), (5, 5))],
    ids=["clear", "one of a crowd", "as good at the box", "faint"],
)
def test_only_a_clear_peak_moves_the_box(heights, centre):
    watch = Watch(TARGET, trusted_peak=0.3, frames_in_doubt=1, next_search=1)
    assert watch.recover(TARGET, IMAGE, lambda *_: Sighting((0, 0), (50, 60), *heights)).box.centre == centre


def test_a_sighting_follows_and_passes_over_the_ignored_object():
    response = torch.zeros(1, 16, 16)
    response[0, 2, -4], response[0, 2, -3], response[0, 7, 5], response[0, -1, 0] = 9, 8, 3, 2
    response[0, -6, 5] = 20
    row = sightings(response, torch.tensor([[0.3, 0.3]]), ignored=torch.tensor([[0.5, -0.75]]))
    assert row.tolist() == [[0.625, -0.75, -0.5, 0.25, 9, 3, 2]]
