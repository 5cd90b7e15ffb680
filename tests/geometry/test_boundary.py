import numpy as np
import pytest
from scipy import ndimage
from support.davis_copy import slow_f

from harness.geometry import boundary
from harness.geometry.label_images import Labels, painted, without_shared_pixels
from harness.geometry.mask import Mask
from harness.geometry.regions import Code, Regions
from harness.geometry.vot.since_2020 import spans_of


def measured(results, truths, size):
    spans = (spans_of(Regions.of(map(Mask.of, masks)), size) for masks in (results, truths))
    return boundary.boundary_f(*spans, len(truths), size)


@pytest.mark.parametrize("size", [(1, 1), (1, 9), (9, 1), (31, 17), (400, 230)])
@pytest.mark.parametrize("spans_at_once", [50, 8000])
def test_f_is_that_of_the_pixels(size, spans_at_once, monkeypatch):
    monkeypatch.setattr(boundary, "_SPANS_AT_ONCE", spans_at_once)
    random, blank = np.random.default_rng(0), np.zeros(size[::-1], bool)
    shapes = [ndimage.gaussian_filter(random.normal(size=blank.shape), blur) > 0 for blur in (0, 2, 9, 30)]
    pairs = [(one, other) for one in (blank, ~blank, *shapes) for other in (blank, ~blank, *shapes)]
    assert measured(*zip(*pairs, strict=True), size) == pytest.approx([slow_f(*pair) for pair in pairs], abs=1e-12)


def test_more_frames_than_fit_on_one_line():
    size, count = (3840, 2160), 600
    truth = Regions.from_boxes([[3700, 2100, 10, 10]] * count)
    result = Regions.from_boxes([[3700 - 100 * (frame % 2), 2100, 10, 10] for frame in range(count)])
    scores = boundary.boundary_f(spans_of(result, size), spans_of(truth, size), count, size)
    assert scores.tolist() == [1, 0] * 300


def test_label_images_keep_their_pixels():
    image = np.random.default_rng(0).integers(0, 4, (9, 7)).astype(np.uint8)
    image[3:5] = 2
    objects = {value: Regions.of([Labels.of(image).mask(value)]) for value in (1, 2, 3)}
    assert np.array_equal(next(painted(objects, (7, 9))), image)
    assert without_shared_pixels(list(objects.values()), (7, 9)) is None


def test_the_smaller_object_gets_shared_pixels_and_codes_stay():
    small, large = (Regions.of([Code.INITIALISED, box]) for box in [(2, 2, 2, 2), (0, 0, 5, 5)])
    apart = without_shared_pixels([small, large], (8, 8))
    assert [regions.region(1).area for regions in apart] == [4, 21]
    assert all(regions.has_code(Code.INITIALISED)[0] for regions in apart)
