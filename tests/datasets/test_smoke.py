import hashlib

import numpy as np

import harness
from harness.datasets.layouts.smoke import JUMP_FRAME


def test_smoke_is_the_same_every_time():
    copy, digest = harness.open_dataset("smoke"), hashlib.sha256()
    for sequence, frames in map(copy.load, copy.names):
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
