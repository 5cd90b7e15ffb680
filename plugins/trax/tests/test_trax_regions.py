import tracemalloc

import numpy as np
import pytest

import harness
from harness_trax import regions
from harness_trax.wire import Message

SIZE = (100, 80)
MASK = "mask:4,7,2,2,0,2,1,1"
DIAMOND = "6,0,12,6,6,12,0,6"


@pytest.mark.parametrize(
    ("text", "declared", "sent"),
    [
        (MASK, "rectangle polygon mask", MASK),
        (MASK, "rectangle", "4,7,2,2"),
        (MASK, "polygon", "4,7,5,7,5,8,4,8"),
        (MASK, "rectangle polygon", "4,7,5,7,5,8,4,8"),
        ("1.7,2.7,3.7,2.7", "rectangle mask", "1.7,2.7,3.7,2.7"),
        ("1.7,2.7,3.7,2.7", "polygon mask", "mask:1,2,3,2,0,6"),
        ("1.7,2.7,3.7,2.7", "polygon", "1.7,2.7,4.4,2.7,4.4,4.4,1.7,4.4"),
        (DIAMOND, "rectangle", "0,0,12,12"),
        (DIAMOND, "polygon mask", DIAMOND),
    ],
)
def test_conversions_are_those_of_the_trax_library(text, declared, sent):
    converted = regions.converted(regions.parsed(text), declared.split(), SIZE)
    assert regions.parsed(regions.text_of(converted)) == regions.parsed(sent)


def test_a_polygon_is_filled_where_it_lies():
    pixels = np.asarray(regions.converted(regions.parsed(DIAMOND), ["mask"], SIZE))
    assert pixels[6, 1:12].all() and not pixels[0, :5].any() and not pixels[13:].any()


def test_a_mask_is_sent_without_its_last_background_run():
    assert regions.text_of(harness.Mask.of([[1, 1], [1, 0]], 4, 7)) == "mask:4,7,2,2,0,3"
    assert regions.text_of(harness.Mask.of(np.zeros((8, 8)))) == "mask:0,0,0,0"


@pytest.mark.parametrize("pixels", [np.random.default_rng(0).random((30, 40)) < 0.5, np.ones((3, 1)), np.ones((1, 3))])
def test_a_mask_survives_as_an_answer(pixels):
    mask = harness.Mask.of(pixels, 5, 6)
    assert regions.parsed(regions.text_of(mask), is_answer=True) == mask


@pytest.mark.parametrize("text", ["0", "0,0,0,0", "mask:0,0,8,8", "mask:0,0,8,8,64", "mask:5,5,1,4,0,4"])
def test_answers_that_mean_absent(text):
    assert not regions.parsed(text, is_answer=True).is_valid


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is not a TraX region"),
        ("1,2,3", "is not a TraX region"),
        ("mask:", "`mask:` and then whole numbers"),
        ("mask:0,0,4", "whole numbers"),
        ("mask:0,0,4,4,1,x", "whole numbers"),
        ("mask:0,0,4,4,1.5,2", "whole numbers"),
        ("mask:0,0,4,4,3,-2", "a run of -2"),
        ("mask:0,0,-4,4", "below 0"),
        ("mask:0,0,4,4,10,10", "more pixels than"),
        ("mask:0,0,60000,60000,0,3600000000", "over the limit"),
        (f"mask:0,0,1,{10**30},0,{10**30}", "over the limit"),
    ],
)
def test_a_bad_region_is_refused_before_memory_is_taken(text, cause):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=cause):
            regions.parsed(text)
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()


def test_a_long_message_takes_little_more_memory_than_its_text():
    line = bytes(Message("state", ["mask:0,0,2000,1000" + ",1" * 500_000]))
    tracemalloc.start()
    try:
        assert len(Message.parse(line).arguments[0]) > 10**6
        assert tracemalloc.get_traced_memory()[1] < 10 * len(line)
    finally:
        tracemalloc.stop()
