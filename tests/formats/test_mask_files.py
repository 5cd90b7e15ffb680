"""Masks in text and in .bin files."""

import struct
import tracemalloc

import numpy as np
import pytest
from support.masks import BLANK, Patch, block, corner, line, random_row, write_binary, write_text

from harness import Mask, Regions, read_regions
from harness.errors import HarnessError
from harness.formats.strict import format_regions, parse_regions
from harness.formats.vot_binary import read_binary
from harness.geometry import mask_rows
from harness.geometry.overlap import overlap

M = "m4,7,3,2,0,2,2,1,1"
READERS = {"lenient": read_regions, "strict": lambda path: parse_regions(path.read_text(), path)}


def points(mask):
    return {(x, y) for y, left, right in mask.spans.T.tolist() for x in range(left, right)}


def assert_holds(regions, rows):
    assert regions.is_mask.tolist() == [isinstance(row, Patch) for row in rows]
    for index, (row, numbers) in enumerate(zip(rows, regions.rows(), strict=True)):
        if isinstance(row, Patch):
            assert points(regions.region(index)) == row.points
        else:
            assert numbers == np.atleast_1d(row).tolist()


@pytest.fixture
def rows(monkeypatch):
    monkeypatch.setattr(mask_rows, "MASKS_AT_ONCE", 50)
    random = np.random.default_rng(1)
    return [random_row(random) for _ in range(400)]


@pytest.mark.parametrize("reader", READERS)
def test_text_is_read_and_written_back_as_it_was(tmp_path, rows, reader):
    regions = READERS[reader](write_text(tmp_path / "a.txt", rows))
    assert_holds(regions, rows)
    written = format_regions(regions)
    assert_holds(parse_regions(written, tmp_path), rows)
    masks = [text for text in written.splitlines() if text[0] == "m"]
    assert masks == [line(row) for row in rows if isinstance(row, Patch)]


def test_a_bin_file_keeps_its_pixels_and_overlaps_as_text(tmp_path, rows):
    regions = read_binary(write_binary(tmp_path / "a.bin", rows))
    assert_holds(regions, rows)
    as_text = parse_regions(format_regions(regions), tmp_path)
    assert_holds(as_text, rows)
    truth = Regions.from_boxes([[0, 0, 40, 30]] * len(rows))
    has_pixels = regions.is_valid & (regions.boxes[:, 2] + regions.boxes[:, 0] > 1)
    for rule in ("vot2020", "vot2023"):
        before, after = (overlap(own, truth, rule, (40, 30))[has_pixels] for own in (regions, as_text))
        np.testing.assert_array_equal(before, after)


def test_a_trackers_masks_are_stored_whole(tmp_path, rows):
    patches = [row for row in rows if isinstance(row, Patch)]
    text = format_regions(Regions.of(Mask.of(pixels, x, y) for x, y, pixels in patches))
    assert_holds(parse_regions(text, tmp_path), patches)
    assert BLANK in text.splitlines()


def test_a_run_that_a_bin_file_had_to_split(tmp_path):
    regions = read_binary(write_binary(tmp_path / "a.bin", [block(-3, 2, 400, 350)]))
    assert format_regions(regions) == "m-3,2,400,350,0,140000\n"


def test_the_last_background_run_may_be_left_out(tmp_path):
    regions = read_regions(write_text(tmp_path / "a.txt", [M.removesuffix(",1"), "m0,0,8,8"]))
    assert format_regions(regions).split() == [M, "m0,0,8,8,64"]


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    "damaged",
    [
        *["m", "m4,7,3", "m,7,3,2,0,2", "m4,7,3,2,0,,2", "m4,7,3,2,0,-,2", "m4,7,3,2,0,2.5", "m4,7,3,2,0,2x"],
        *["m4,7,3,2,0,-2,4", "m4,7,3,2,0,7", "m4,7,-3,2", "m4,7,3,2,0,2m4,7,3,2", "m4,7,3,2,0,2 2", "m4,7,3,2,0,-0"],
        *["m4,7,3,2,0," + "9" * 30, "m9999999,7,3,2,0,2", "4,7,3,2,0,2,2,1,1", "x4,7,3,2,0,2"],
    ],
)
def test_a_damaged_line_is_named(tmp_path, rows, reader, damaged):
    path = write_text(tmp_path / "a.txt", [*rows[:300], damaged, *rows[300:]])
    with pytest.raises(HarnessError, match=r"a\.txt, line 301: "):
        READERS[reader](path)


def test_a_mask_without_its_m_is_no_polygon(tmp_path):
    with pytest.raises(HarnessError, match="line 2: this is a mask that has lost its `m`"):
        read_regions(write_text(tmp_path / "a.txt", [1, line(corner(20, 20))[1:], corner(20, 20)]))


def test_a_damaged_bin_file_is_named(tmp_path):
    content = write_binary(path := tmp_path / "a.bin", [1, corner(2, 2), block(1, 1, 3, 3)]).read_bytes()
    for damaged, message in [
        (content[:-1], "cut short after 2 frames"),
        (content + b"\0", "goes on after its 3 frames"),
        (content[:-2] + struct.pack("<H", 10), "frame 3: a mask's runs hold more pixels"),
    ]:
        path.write_bytes(damaged)
        with pytest.raises(HarnessError, match=rf"a\.bin.*{message}"):
            read_binary(path)


@pytest.mark.parametrize("side", [(2_000_000_000, 2_000_000_000), (1, 60_000), (15_000, 15_000), (10**30, 1)])
def test_an_absurd_size_is_refused_before_memory_is_taken(tmp_path, side):
    path = write_text(tmp_path / "a.txt", [M, *["m0,0,{},{},0,60000".format(*side)] * 200])
    tracemalloc.start()
    try:
        with pytest.raises(HarnessError, match=r"line 2: .* over the limit"):
            read_regions(path)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def test_short_lines_cannot_add_up_to_an_absurd_file(tmp_path, monkeypatch):
    monkeypatch.setattr(mask_rows, "MOST_SPANS", 25_000)
    with pytest.raises(HarnessError, match="line 3: the masks up to here are over the limit"):
        read_regions(write_text(tmp_path / "a.txt", ["m0,0,1,10000,0,10000"] * 400))
