import hashlib

import numpy as np
import pytest

import harness
from harness.datasets.layouts.smoke import JUMP_FRAME
from harness.metrics.vots import FEWEST_ABSENT_FRAMES


def test_smoke_is_the_same_every_time():
    copy, digest = harness.open_dataset("smoke"), hashlib.sha256()
    for sequence, frames in map(copy.load, copy.select(None)):
        assert all(np.array_equal(one, other) for one, other in zip(frames, copy.load(sequence.name)[1], strict=True))
        digest.update(sequence.truth_digest.encode() + b"".join(image.tobytes() for image in frames))
    assert digest.hexdigest()[:16] == "56150a2ca48fd843"


def test_smoke_has_rotation_growth_and_an_occlusion():
    copy = harness.open_dataset("smoke")
    spin, (pillar, frames) = copy.annotations("spin"), copy.load("pillar")
    assert not spin.truth.is_box.any()
    assert (spin.truth.boxes[-1, 2:] > 1.2 * spin.truth.boxes[0, 2:]).all()
    x, y = pillar.truth.centres[12].astype(int)
    assert pillar.tags["occlusion"][12] and (frames.read(12)[y, x] == 70).all()


def test_the_jump_forces_one_reset():
    (results,) = harness.run("ncc", "smoke", sequences="jump", workers=0)
    rows = results.read("jump")[0].regions.rows()
    assert [row for row in rows if len(row) == 1] == [[1], [2], [0], [0], [0], [0], [1]]
    assert rows[JUMP_FRAME] == [2]


def test_the_pair_has_masks_two_targets_and_an_absence_that_is_long_enough_for_adq():
    pair, frames = harness.open_dataset("smoke").load("pair")
    ball, egg = pair.each_target
    assert egg.truth.is_mask.all() and ball.has_truth[[0, -1]].all()
    assert (~ball.has_truth).sum() >= FEWEST_ABSENT_FRAMES
    half_hidden = ball.truth.region(9)
    assert 0 < half_hidden.area < 0.6 * ball.truth.region(0).area
    assert not (frames.read(9)[np.asarray(half_hidden.in_frame(pair.size))] == 70).all(axis=1).any()


@pytest.mark.parametrize("name", ["pillar", "pair"])
def test_a_clip_has_words_and_channels_that_show_its_target(name):
    copy = harness.open_dataset("smoke")
    sequence, frames = copy.load(name)
    channels = copy.with_channels(sequence, frames, {"text", "depth", "infrared"}).channels
    depth, infrared, (x, y) = channels["depth"].read(0), channels["infrared"].read(0), sequence.truth.centres[0]
    assert (depth.shape, depth.dtype, infrared.shape, infrared.dtype) == ((160, 256), "uint16", (160, 256, 3), "uint8")
    assert depth[int(y), int(x)] < depth[0, 0] and infrared[int(y), int(x), 0] > infrared[0, 0, 0]


def coverage(protocol, **options):
    (results,) = harness.run("static", "smoke", protocol=protocol, workers=0, **options)
    (row,) = harness.report(protocol=protocol, json=True)
    return "pair" in results.finished(), row["coverage"], row["complete"], row.get("missing")


@pytest.mark.parametrize(("protocol", "count"), [("ope", 3), ("reset", 3), ("vots", 4), ("longterm", 4)])
def test_only_the_protocols_for_absences_run_and_count_the_pair(protocol, count):
    assert coverage(protocol) == (count == 4, f"{count} sequences", True, None)


def test_once_named_the_pair_counts_under_any_protocol():
    assert coverage("ope", sequences="pair") == (True, "1 of 4 sequences", False, ["jump", "pillar", "spin"])
    assert coverage("ope") == (True, "4 sequences", True, None)
