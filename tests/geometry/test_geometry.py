"""Regions, conversions and the overlap rules."""

import itertools
import math
import tracemalloc

import numpy as np
import pytest
import shapely
from support import canvas
from support.random_regions import SIZE, box, flipped, nearly_upright, rotated, rows, tangle

from harness import Box, Polygon, Regions
from harness.geometry.overlap import OVERLAP_RULES, overlap
from harness.geometry.shapes import as_region
from harness.geometry.vot.contact import clearly_overlap
from harness.geometry.vot.pixels import _scanned

pytestmark = pytest.mark.filterwarnings("error")
DIAMOND = (20, 5, 35, 20, 20, 35, 5, 20)
ANY = (box, rotated, nearly_upright, tangle, flipped)


def one(first, second, rule, size=SIZE):
    return overlap(Regions.of([first]), Regions.of([second]), rule, size, for_failure=True)[0]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ((10, 10, 20, 20), (20, 20, 20, 20), (0.1429, 0.1590, 0.1429, 0.1429)),
        ((10, 10, 10, 10), (20, 10, 10, 10), (0, 0, 0, 0)),
        ((10, 10, 10.4, 10), (20.3, 10, 10, 10), (0, 0.0476, 0, 0.0049)),
        ((10.5, 12.5, 20, 15), DIAMOND, (0.6234, 0.6333, 0.5906, 0.6199)),
        ((85, 65, 30, 30), (80, 60, 110, 60, 110, 90, 80, 90), (0.5319, 0.5625, 0.5625, 0.5625)),
    ],
)
def test_values_from_the_toolkits(first, second, expected):
    found = [one(first, second, rule) for rule in ("vot2013", "vot", "vot2023", "exact")]
    assert found == pytest.approx(expected, abs=5e-5)


def test_a_pixel_that_two_spans_share_counts_once():
    assert one((10, 10, 20, 20, 30, 10, 20, 30), (10, 10, 20, 20), "vot") == pytest.approx(0.3356, abs=5e-5)


@pytest.mark.parametrize("kinds", [(box,), (rotated, nearly_upright), ANY], ids=["boxes", "rotated", "any"])
@pytest.mark.parametrize(
    ("rule", "size", "painted"),
    [
        ("vot", SIZE, lambda a, b: canvas.legacy(a, b, SIZE, 2016)),
        ("vot", None, lambda a, b: canvas.legacy(a, b, None, 2016)),
        ("vot2013", SIZE, lambda a, b: canvas.legacy(a, b, None, 2013)),
        ("vot2023", SIZE, lambda a, b: canvas.modern(a, b, SIZE)),
    ],
    ids=["vot", "vot-unlimited", "vot2013", "vot2023"],
)
def test_spans_count_the_pixels_that_a_canvas_has(kinds, rule, size, painted):
    first, second = rows(1, 500, *kinds), rows(2, 500, *ANY)
    expected = list(map(painted, first, second))
    assert np.count_nonzero(expected) > 80
    assert overlap(Regions.of(first), Regions.of(second), rule, size).tolist() == expected


@pytest.mark.parametrize("kind", [box, rotated])
def test_kept_spans_serve_any_frames_and_either_limit(kind):
    truth, frames = Regions.of(rows(3, 6000, rotated, box)), np.arange(5999, 0, -1)
    ours = Regions.of(rows(4, len(frames), kind))
    # Too many pairs to paint, so the plain scan that the canvas checks above is the answer.
    for for_failure in (False, True):
        limit = (SIZE[0] - for_failure, SIZE[1] - for_failure)
        expected = _scanned(ours, truth[frames], limit, whole_pixels=True)
        assert overlap(ours, truth, "vot", SIZE, for_failure, frames).tolist() == expected.tolist()


@pytest.mark.parametrize("rule", OVERLAP_RULES)
def test_overlap_is_a_symmetric_share_that_no_other_row_changes(rule):
    first, second = rows(5, 150, *ANY), rows(6, 150, *ANY)
    together = overlap(Regions.of(first), Regions.of(second), rule, SIZE, for_failure=True)
    assert ((together >= 0) & (together <= 1)).all()
    assert [one(b, a, rule) for a, b in zip(first, second, strict=True)] == pytest.approx(together, abs=1e-12)
    assert one(DIAMOND, DIAMOND, rule) == one((3, 4, 20, 10), (3, 4, 20, 10), rule) == 1


def test_boxes_have_the_exact_overlap_of_their_outlines():
    first, second = (Regions.of(rows(seed, 300, box)) for seed in (7, 8))
    outlines = Regions.of(first.corners.reshape(-1, 8).tolist())
    for size in (None, SIZE):
        assert overlap(first, second, size=size) == pytest.approx(overlap(outlines, second, size=size), abs=1e-12)


@pytest.mark.parametrize("rule", OVERLAP_RULES)
@pytest.mark.parametrize("empty", [1, (math.nan,) * 4, (10, 10, math.inf, 5), (10, 10, 0, 9), (math.nan, *DIAMOND[1:])])
def test_codes_and_empty_regions_overlap_nothing(rule, empty):
    assert overlap(Regions.of([empty, DIAMOND]), Regions.of([DIAMOND, empty]), rule, SIZE).tolist() == [0, 0]
    assert len(overlap(Regions.of([]), Regions.of([]), rule, SIZE)) == 0


def test_negative_sizes_and_two_empty_regions_follow_each_toolkit():
    turned, upright = (30, 30, -20, -20), (10, 10, 20, 20)
    assert [one(turned, upright, rule) for rule in ("exact", "vot", "vot2013", "vot2023")] == [0, 1, 1, 0]
    assert [one(0, 0, rule) for rule in ("exact", "vot", "vot2013", "vot2023")] == [0, 0, 0, 1]


@pytest.mark.parametrize("size", [SIZE, None])
@pytest.mark.parametrize("rule", OVERLAP_RULES)
@pytest.mark.parametrize("far", [1e5, 1e12, 1e300, 1.7e308])
def test_vast_coordinates_neither_allocate_nor_overflow(rule, size, far):
    vast = [
        (0, 0, far, far), (-far / 2, -far / 2, far, far), (12, 0, 2, far), (far, far, far, far), (-far, 10, 5, 5),
        (-far, -far, far, -far, far, far, -far, far), (0, 0, far, 5, 5, far), (-far, 0, far, far, far, 0, 0, far),
    ]  # fmt: skip
    pairs = list(itertools.product(vast, [DIAMOND, (10, 10, 20, 20), *vast]))
    first, second = (Regions.of(side) for side in zip(*pairs, strict=True))
    tracemalloc.start()
    overlaps = overlap(first, second, rule, size)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6
    assert ((overlaps >= 0) & (overlaps <= 1)).all()
    whole_frame = one((0, 0, 200, 200), DIAMOND, rule) if size and rule != "vot2013" else 0
    assert one(vast[1], DIAMOND, rule, size) == pytest.approx(whole_frame, abs=1e-6)


@pytest.mark.parametrize("size", [SIZE, None])
@pytest.mark.parametrize("rule", OVERLAP_RULES)
def test_tangles_of_near_and_vast_corners_are_measured(rule, size):
    random = np.random.default_rng(1)
    values = [*[0, 10, 25.5, 60] * 5, -1e12, 1e12, 1e300, -1e300, 1e-300]
    tangles = Regions.of(random.choice(values, random.choice([6, 8, 10])).tolist() for _ in range(1000))
    overlaps = overlap(tangles, Regions.of(rows(1, 1000, *ANY)), rule, size)
    assert ((overlaps >= 0) & (overlaps <= 1)).all()


def test_a_spike_adds_no_area():
    spiked = (10, 10, 30, 10, 30, 30, 150, 30, 10, 30)
    assert [one(spiked, other, "exact") for other in ((10, 10, 20, 10), (200, 0, 220, 0, 200, 9))] == [0.5, 0]


@pytest.mark.parametrize("size", [SIZE, None])
def test_clear_overlap_is_overlap_by_every_rule(size):
    first, second = (Regions.of(rows(seed, 12_000, *ANY, box, rotated)) for seed in (9, 10))
    is_clear = np.array([clearly_overlap(first.region(i), second.region(i), size) for i in range(len(first))])
    assert is_clear.sum() > 500
    for rule in OVERLAP_RULES:
        assert (overlap(first[is_clear], second[is_clear], rule, size, for_failure=True) > 0).all()
    assert is_clear[(overlap(first, second, size=SIZE) > 0.4) & (second.as_rows().counts == 8)].mean() > 0.8


def test_boxes_of_a_rotated_box():
    diamond = as_region(DIAMOND)
    assert diamond.enclosing_box() == Box(5, 5, 30, 30)
    assert diamond.area_preserving_box() == pytest.approx(Box.around(20, 20, 450**0.5, 450**0.5))
    for row in rows(11, 100, rotated):
        polygon = as_region(row)
        if polygon.is_valid and (area := shapely.Polygon(polygon.points).area):
            inner, outer = polygon.area_preserving_box(), polygon.enclosing_box()
            assert (*inner.centre, inner.w * inner.h) == pytest.approx((*polygon.centre, area))
            assert inner.w / inner.h == pytest.approx(outer.w / outer.h)


def test_arrays_of_regions_agree_with_single_ones():
    mixed = rows(12, 200, *ANY)
    regions = Regions.of([1, *mixed])
    assert regions.rows() == [[1], *mixed]
    assert not regions.is_valid[0]
    for index, row in enumerate(mixed, 1):
        region = as_region(row)
        assert regions.region(index) == region
        assert regions.is_valid[index] == region.is_valid
        assert (*regions.boxes[index], *regions.centres[index]) == pytest.approx(region.enclosing_box() + region.centre)
    assert Regions.of([2, (1, 2, 3, 4), (1, 2, 3, 4, 5, 6)]).shifted(1).rows() == [
        [2],
        [2, 3, 3, 4],
        [2, 3, 4, 5, 6, 7],
    ]


@pytest.mark.parametrize(
    "answer", [(1, 2, 3, 4), [1.0, 2, np.float32(3), 4], np.array([[1, 2, 3, 4]]), Box(1, 2, 3, 4)]
)
def test_any_four_numbers_are_a_box(answer):
    region = as_region(answer)
    assert region == Box(1, 2, 3, 4)
    assert {type(number) for number in region} == {float}


def test_corners_in_any_form_are_a_polygon():
    pairs = np.reshape(DIAMOND, (4, 2))
    expected = Polygon(tuple(map(tuple, pairs.tolist())))
    assert [as_region(form) for form in (DIAMOND, pairs, pairs.tolist(), shapely.Polygon(pairs))] == [expected] * 4
    assert not as_region(shapely.Polygon()).is_valid


@pytest.mark.parametrize(
    "answer",
    ["box", (1, 2, 3), [(1, 2), (3, 4)], (True, (1, 2, 3, 4)), np.ones((2, 4)), np.ones((2, 4, 2)),
     shapely.MultiPolygon([shapely.box(0, 0, 1, 1), shapely.box(2, 2, 3, 3)])],
)  # fmt: skip
def test_other_answers_are_refused(answer):
    with pytest.raises(TypeError, match="must return x, y, w, h, a polygon"):
        as_region(answer)
