"""Masks, and their overlap with every kind of region."""

import numpy as np
import pytest
from support.masks import BLANK, SIZE, block, painted_overlap, random_patch, random_row, write_binary, write_text

from harness import Box, Mask, Regions, read_regions
from harness.errors import HarnessError
from harness.formats.vot_binary import read_binary
from harness.geometry import mask_rows
from harness.geometry.overlap import OVERLAP_RULES, overlap
from harness.geometry.shapes import ABSENT, as_region
from harness.geometry.vot import since_2020
from harness.trackers.calls import first_region

M = "m4,7,3,2,0,2,2,1,1"


@pytest.fixture
def read(tmp_path):
    return lambda *rows: read_regions(write_text(tmp_path / "rows.txt", rows))


@pytest.mark.parametrize(
    ("one", "another", "vot2023", "vot2020"),
    [
        (M, "4,7,3,2", 0.5, 0.5),
        (M, "4.5,7.5,2.5,1.5", 1 / 6, 1 / 6),
        (M, "m5,7,2,2,0,4", 0.4, 0.4),
        ("m98,78,4,4,0,16", "96,76,4,4", 0.25, 0.25),
        (BLANK, "0,0,0,0", 1, 0),
        (BLANK, "1", 1, 0),
        ("nan,nan,nan,nan", "10,10,0,0", 0, 0),
        ("m5,5,4,1,0,4", "m20,5,4,1,0,4", 1, 0),
        ("m5,5,1,4,0,4", "5,5,2,4", 0, 0.5),
    ],
)
def test_the_toolkits_values(read, one, another, vot2023, vot2020):
    for pair in [(read(one), read(another)), (read(another), read(one))]:
        found = [overlap(*pair, rule, (100, 80))[0] for rule in ("vot2023", "vot2020")]
        assert found == pytest.approx([vot2023, vot2020])


@pytest.mark.parametrize(("ignored", "expected"), [("m6,7,2,2,0,4", 2 / 3), ("6,7,2,2", 2 / 3), (1, 0.4), (BLANK, 0.4)])
def test_ignored_pixels_count_for_nothing(read, ignored, expected):
    found = overlap(read(M), read("m5,7,2,2,0,4"), "vot2023", (100, 80), ignored=read(ignored))
    assert found == pytest.approx([expected])


@pytest.mark.parametrize("rule", ["vot2020", "vot2023"])
@pytest.mark.parametrize("is_text", [True, False])
@pytest.mark.parametrize("ignores", [True, False])
@pytest.mark.parametrize("polygons", [True, False])
def test_overlap_equals_a_painted_canvas(read, tmp_path, monkeypatch, rule, is_text, ignores, polygons):
    for module in (mask_rows, since_2020):
        monkeypatch.setattr(module, "MASKS_AT_ONCE", 64)
    random = np.random.default_rng([is_text, ignores, int(rule[3:])])
    answers, truth, ignored = ([random_row(random) for _ in range(400)] for _ in range(3))
    if not polygons:  # the truth's pixels are then found once for all the runs
        truth, ignored = (
            [0 if isinstance(row, list) and len(row) > 4 else row for row in rows] for rows in (truth, ignored)
        )
    ignored = ignored if ignores else [0] * len(truth)
    regions, hidden = read(*truth), read(*ignored) if ignores else None
    first = read(*answers) if is_text else read_binary(write_binary(tmp_path / "rows.bin", answers))
    for frames in (np.arange(400), np.arange(250, -1, -1), np.arange(200, 400)):
        expected = [
            painted_overlap(answer, truth[frame], ignored[frame], rule, is_text)
            for answer, frame in zip(answers, frames, strict=False)
        ]
        assert np.count_nonzero(expected) > 15
        found = overlap(first[: len(frames)], regions, rule, SIZE, frames=frames, ignored=hidden)
        assert found == pytest.approx(expected, abs=1e-12)


def test_exact_overlap_has_no_rule_for_thin_masks(read):
    found = overlap(read(block(5, 5, 1, 4), block(5, 5, 4, 1), BLANK), read("5,5,2,4", block(20, 5, 4, 1), BLANK))
    assert found.tolist() == [0.5, 0, 0]


def test_a_rule_from_before_masks_refuses_them(read):
    with pytest.raises(HarnessError, match="from before masks"):
        overlap(read(M), read(M), "vot", SIZE)


def test_what_each_rule_calls_empty_also_once_the_pixels_are_let_go(read):
    regions = read(M, block(5, 5, 4, 1), block(5, 5, 1, 4), "m3,3,4,4,16", BLANK, "1,1,0,5", "1,1,0.2,5", 1)
    for kept in (regions, regions.without_pixels()):
        assert OVERLAP_RULES["vot2023"].is_empty(kept).tolist() == [0, 1, 1, 1, 1, 1, 0, 1]
        assert OVERLAP_RULES["vot2020"].is_empty(kept).tolist() == [0, 0, 0, 0, 1, 1, 0, 0]
        np.testing.assert_array_equal(kept.boxes, regions.boxes)
    with pytest.raises(RuntimeError, match="per_frame"):
        regions.without_pixels().region(0)


def test_a_mask_gives_back_its_array():
    random = np.random.default_rng(0)
    for pixels in (random_patch(random).pixels for _ in range(100)):
        mask = Mask.of(pixels)
        np.testing.assert_array_equal(np.asarray(mask), pixels, strict=True)
        assert mask.area == pixels.sum()


def test_a_patch_says_nothing_of_the_frames_size_even_at_its_corner():
    assert (Mask.of(np.ones((2, 3))).size, Mask.of(np.ones((2, 3)), 0, 0).size) == ((3, 2), None)
    assert Mask.of(np.ones((3, 3)), -1, 28).in_frame(SIZE).enclosing_box() == Box(0, 28, 2, 2)


def test_masks_match_by_their_pixels_and_not_by_their_runs(read):
    others = read("m3,7,4,2,1,1,0,1,3,1", "m4,7,3,2,0,2,1,1,2", "m4,8,3,2,0,2,2,1,1", "4,7,2,2")
    assert read(M, M, M, M).matches(others).tolist() == [True, False, False, False]
    assert read(M).to_bytes() == others[:1].to_bytes() != others[1:2].to_bytes()


def test_a_first_region_is_converted_as_the_toolkit_does(read):
    def given(region, wanted):
        return first_region(region, type("Tracker", (), {"first_region": wanted}), SIZE)

    mask = read(M).region(0)
    assert given(mask, "area") == given(mask, "enclosing") == Box(4, 7, 2, 2)
    assert given(mask, "polygon").points == ((4, 7), (5, 7), (5, 8), (4, 8))
    assert given(mask, "mask") == given(mask, "annotated") == mask
    assert given(Box(1.7, 2.7, 3.7, 2.7), "mask") == read("m1,2,3,2,0,6").region(0)
    assert np.asarray(given(mask, "mask")).shape == SIZE[::-1]


def test_an_answer_is_a_mask_only_if_it_has_two_values():
    pixels = np.tri(8, 9, dtype=bool)
    for answer in (pixels, pixels * np.uint8(255), pixels.astype(float), pixels[None, None], pixels[..., None]):
        assert as_region(answer) == Mask.of(pixels)
    assert as_region(None) == ABSENT
    assert not Regions.of([as_region(np.zeros((8, 9)))]).is_valid[0]
    with pytest.raises(TypeError, match="Threshold scores first"):
        as_region(pixels - 0.5)
