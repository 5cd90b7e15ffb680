import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.copies import write

from harness import HarnessError, Regions, open_dataset
from harness.files import MAX_TEXT_BYTES
from harness.formats.columns import format_column
from harness.formats.region_files import (
    read_column,
    read_flags,
    read_regions,
    read_rows,
    read_truth,
)
from harness.formats.strict import format_regions

CLEAN = "10.5,20,30,40\n11,21.25,31,41\n"
ROWS = [[10.5, 20, 30, 40], [11, 21.25, 31, 41]]
SAME = {
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "semicolons": CLEAN.replace(",", ";"),
    "mixed": "10.5, 20\t30;40\n  11 21.25,31 ,41",
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "blank last lines": CLEAN + "\n \n\n",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "empty spreadsheet rows": CLEAN + ',,,\n;;;\n"","","",""\n',
    "empty first column": ",10.5,20,30,40\n,11,21.25,31,41\n",
    "header": "x,y,w,h\n" + CLEAN,
    "header with units": '"X (px)","Y (px)","Width","Height"\n' + CLEAN,
    "foreign header": "links,oben,breite,höhe\n" + CLEAN,
    "title": "Ground truth of clip 3,,,\n,,,\nx,y,w,h\n" + CLEAN,
    "dated title": "Exported 2024-01-02 10:30\n\n" + CLEAN,
    "excel hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "comments": "# 10 20 30 40\n10.5,20,30,40 # first\n% between\n11,21.25,31,41\n// end\n",
    "quoted cells": '"10.5","20","30","40"\n"11","21.25","31","41"\n',
    "quoted rows": '"10.5,20,30,40"\n"11,21.25,31,41"\n',
    "python lists": "[10.5, 20, 30, 40]\n(11, 21.25, 31, 41)\n",
    "scientific": "1.05e+01,2E1,+30,40.\n1.1e1,2125e-2,31,41\n",
    "decimal commas": "10,5;20;30;40\n11;21,25;31;41\n",
    "fixed decimal commas": "10,50\t20,00\t30,00\t40,00\n11,00\t21,25\t31,00\t41,00\n",
    "quoted decimal commas": '"10,5",20,30,40\n11,"21,25",31,41\n',
    "corners": "x1,y1,x2,y2\n10.5,20,40.5,60\n11,21.25,42,62.25\n",
    "corners from 0": "x0 y0 x1 y1\n10.5 20 40.5 60\n11 21.25 42 62.25\n",
    "corners in a comment": "# format: xmin ymin xmax ymax\n10.5,20,40.5,60\n11,21.25,42,62.25\n",
    "commented header": "# x1,y1,x2,y2\n10.5,20,40.5,60\n11,21.25,42,62.25\n",
    "commented header with a label": "# id, x1, y1, x2, y2\n7,10.5,20,40.5,60\n7,11,21.25,42,62.25\n",
    "colon in a name": "track:id,x,y,w,h\n0,10.5,20,30,40\n1,11,21.25,31,41\n",
    "names of several words": "top left x,top left y,width,height\n" + CLEAN,
    "timed images": "image,x,y,w,h\n9.95.png,10.5,20,30,40\n10.02.png,11,21.25,31,41\n",
    "sentence": "# A box per frame x y w h\n" + CLEAN,
    "explained header": "# x,y,w,h (x,y = top left)\n" + CLEAN,
    "title with a size": "# width: 640, height: 480\n" + CLEAN,
    "spaced header": "track x1 y1 x2 y2\n7 10.5 20 40.5 60\n7 11 21.25 42 62.25\n",
    "xyxy": "# xyxy\n10.5,20,40.5,60\n11,21.25,42,62.25\n",
    "centres": "cx,cy,w,h\n25.5,40,30,40\n26.5,41.75,31,41\n",
    "other order": "top,left,height,width\n20,10.5,40,30\n21.25,11,41,31\n",
    "frame column": "frame,x,y,w,h\n1,10.5,20,30,40\n2,11,21.25,31,41\n",
    "frame and score": "frame;x;y;w;h;score\n0;10,5;20;30;40;1\n1;11;21,25;31;41;0,5\n",
    "pandas index": ",x,y,w,h\n0,10.5,20,30,40\n1,11,21.25,31,41\n",
    "images and labels": 'image,x,y,w,h,label\nv2_01.jpg,10.5,20,30,40,"red car, left"\nv2_02.jpg,11,21.25,31,41,\n',
}
REFUSED = {
    "blank line": ("x,y,w,h\n1,2,3,4\n\n5,6,7,8\n", "line 3: a blank line"),
    "empty row": ("1,2,3,4\n,,,\n5,6,7,8\n", "line 2: a blank line"),
    "empty cell": ("1,2,3,4\n5,,7,8\n", "line 2: a cell is empty"),
    "cut short": ("# boxes\n1,2,3,4\n5,6,7", "line 3: 3 numbers"),
    "cut to one number": ("1,2,3,4\n57", "line 2: one number"),
    "letter in first row": ("1O,20,30,40\n1,2,3,4\n", "line 1: '1O' is not a number"),
    "word in first row": ("abc,20,30,40\n1,2,3,4\n", "line 1: 'abc'"),
    "letters for digits": ("l0 2O 3O 4O\n1,2,3,4\n", "line 1: 'l0'"),
    "dashes first": ("-,-,-,-\n1,2,3,4\n", "line 1: '-'"),
    "words first": ("lost,lost,lost,lost\n1,2,3,4\n", "line 1: 'lost'"),
    "formula error first": ("#VALUE!,20,30,40\n1,2,3,4\n", "line 1: '#VALUE!'"),
    "second header": ("1,2,3,4\nx,y,w,h\n", "line 2: 'x'"),
    "one decimal comma": ("10,5,20,30,40\n", "line 1: 5 numbers.*decimals"),
    "two decimal commas": ("10,20,30,40\n10,5,20,5,30,40\n", "line 2: .*decimals"),
    "four decimal commas": ("100,5,100,2,40,3,40,7\n", "line 1: .*decimals"),
    "long decimal commas": ("100,25,80,75,40,50,60,25\n", "line 1: .*decimals"),
    "rotated box with decimal commas": ("20,25,15,75,35,25,30,75,20,25,45,75,5,25,30,75\n", "line 1: .*decimals"),
    "decimal commas after a code": ("1\n100,25,80,75,40,50,60,25\n100,25,80,05,40,50,60,25\n", "line 3: .*decimals"),
    "short decimal commas after a code": ("1\n100,5,100,2,40,3,40,7\n", "line 2: .*decimals"),
    "decimal commas under a header": ("x,y,w,h\n10,5,20,5,30,5,40,5\n", "line 2: 8 cells.*decimals"),
    "decimals or corners": ("10,25;20,75;30,25;40,50\n", "line 1: .*decimal commas or a polygon"),
    "thousands": ('"1,234",20,30,40\n', "line 1: .*thousands"),
    "thousands and decimals": ("1.234,5;20,5;30;40\n", "line 1: commas mark decimals here"),
    "thousands points": ("10,5;20;30;40\n1.011;20;30;40\n", "line 2: .*thousands"),
    "two headers": ("x,y,w,h\n# x1,y1,x2,y2\n1,2,3,4\n", "line 2: .*other columns"),
    "unknown form in a comment": ("# x,y,x_end,y_end\n1,2,3,4\n", "line 1: the columns"),
    "centre as a unit": ("x (centre),y (centre),w,h\n1,2,3,4\n", "line 1: .*cx,cy"),
    "unknown form": ("x,y,x_end,y_end\n1,2,3,4\n", "line 1: the columns"),
    "rotated form": ("cx,cy,w,h,angle\n1,2,3,4,5\n", "line 1: the columns"),
    "skipped frame": ("frame,x,y,w,h\n1,1,2,3,4\n3,1,2,3,4\n", "line 3: frame 3 follows frame 1"),
    "long line": ("1,2,3,4\n" + "1," * 200_000, "line 2: .*limit"),
    "utf-16": (CLEAN.encode("utf-16"), "not UTF-8"),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, text):
    assert read_truth(write(tmp_path / "é b.txt", text)).rows() == ROWS


@pytest.mark.parametrize("mark", ["# ", "% ", "// ", ""])
@pytest.mark.parametrize(
    ("prose", "is_doubted"),
    [
        ("converted from xyxy to xywh", True),
        ("converted from x1,y1,x2,y2", True),
        ("converted from x1,y1,x2,y2 to x,y,w,h", True),
        ("was: left top right bottom", True),
        ("boxes are x y w h and not cx cy w h", True),
        ("x and y are not the centre", True),
        ("boxes (xyxy) of the detector were turned round", True),
        ("the car goes from left to right at the top", False),
        ("top left", False),
        ("seen from the city centre", False),
    ],
)
def test_prose_changes_no_number(tmp_path, caplog, mark, prose, is_doubted):
    assert read_truth(write(tmp_path / "a.txt", f"{mark}{prose}\n{CLEAN}")).rows() == ROWS
    assert ("no header" in caplog.text) == is_doubted
    corners = write(tmp_path / "a.txt", SAME["corners"].replace("\n", f"\n{mark}{prose}\n", 1))
    assert read_truth(corners).rows() == ROWS


@pytest.mark.parametrize(("text", "message"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_names_file_line_and_cause(tmp_path, text, message):
    with pytest.raises(HarnessError, match=rf"boxes\.txt.*{message}"):
        read_regions(write(tmp_path / "boxes.txt", text))


@pytest.mark.parametrize("row", ["NaN,NaN,NaN,NaN", "nan", "NA NA NA NA", "#N/A;#N/A;#N/A;#N/A", "0,0,0,0", "0"])
def test_an_absent_target_keeps_its_row_even_as_the_first(tmp_path, row):
    truth = read_truth(write(tmp_path / "a.txt", f"{row}\n1,2,3,4\n{row}\n"))
    assert truth.is_valid.tolist() == [False, True, False]


@pytest.mark.parametrize("header", ["", "x1,y1,x2,y2,x3,y3,x4,y4\n"])
def test_a_rotated_box_in_whole_numbers_is_no_decimal_comma(tmp_path, header):
    path = write(tmp_path / "a.txt", header + "20,5,35,20,20,35,5,20\n")
    assert read_truth(path).rows() == [[20, 5, 35, 20, 20, 35, 5, 20]]


@pytest.mark.parametrize("row", ["10,10,20,20,30,10,20,30", "10,10,90,14,60,40,30,70", "10,10,50,10,30,40"])
def test_any_polygon_in_whole_numbers_is_read_where_something_says_that_it_is_one(tmp_path, row):
    numbers = [int(cell) for cell in row.split(",")]
    header = ",".join(f"x{corner},y{corner}" for corner in range(len(numbers) // 2))
    for text in (f"1\n{row}\n", f"{header}\n{row}\n", f"1,2,3,4.0\n{row}\n{row}\n", row.replace(",", " ")):
        assert read_regions(write(tmp_path / "a.txt", text)).rows()[-1] == numbers
    write(tmp_path / "vot" / "bag" / "groundtruth.txt", row)
    assert open_dataset("vot2016", tmp_path / "vot").layout.sequence("bag").truth.rows() == [numbers]


def test_one_decimal_in_every_cell_is_no_polygon(tmp_path):
    assert read_regions(write(tmp_path / "a", "10,5;20,0;30,5;40,0")).rows() == [[10.5, 20, 30.5, 40]]


def test_where_only_boxes_can_be_meant_pairs_are_decimals(tmp_path):
    assert read_regions(write(tmp_path / "a", "1,25;2,5;3,5;4,5"), polygons=False).rows() == [[1.25, 2.5, 3.5, 4.5]]
    with pytest.raises(HarnessError, match=r"line 1: 8 numbers.*decimals"):
        read_regions(write(tmp_path / "a", "20,5,35,20,20,35,5,20"), polygons=False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3,4\n1e12,2,3,4\n", "line 2: .*limit"),
        ("0.5,0.5,0.1,0.2\n", "fractions"),
        ("1,9.5,8,7,6,1\n2,9.5,8,7,6,1\n3,9.5,8,7,6,1\n", "number the frames"),
        ("10.5,20,30,40,0.9,7\n", "scores or flags"),
        ("1,1,10.5,20,30,40,1,-1\n", "scores or flags"),
        ("x,y,w,h\n", "no rows"),
    ],
)
def test_truth_is_held_to_more_than_results(tmp_path, text, message):
    path = write(tmp_path / "a.txt", text)
    assert len(read_regions(path)) == len(text.replace("x,y,w,h", "").split())
    with pytest.raises(HarnessError, match=message):
        read_truth(path)


def test_huge_files_are_refused_before_they_are_parsed(tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(MAX_TEXT_BYTES + 1)
    write(tmp_path / "ragged", "1," * 99_999 + "1\n" + "1\n" * 1000)
    for name in ("big", "ragged"):
        with pytest.raises(HarnessError, match="limit"):
            read_regions(tmp_path / name)


def test_columns_keep_blank_lines_and_flags_refuse_them(tmp_path):
    np.testing.assert_equal(read_column(write(tmp_path / "a", "\n0.5\n\n")), [np.nan, 0.5, np.nan])
    np.testing.assert_equal(read_column(write(tmp_path / "a", "time\n0,5\n\n2\n")), [0.5, np.nan, 2])
    assert read_rows(write(tmp_path / "a", "1,2\n\n3\n")).tolist() == [[1, 2], [], [3]]
    for text in ("0\n1\n0\n\n", "0,1,0", "occlusion\r\n0\r\n1\r\n0"):
        assert read_flags(write(tmp_path / "a", text)).tolist() == [0, 1, 0]
    with pytest.raises(HarnessError, match="line 2: a blank line"):
        read_flags(write(tmp_path / "a", "0\n\n1\n"))


numbers = st.one_of(st.integers(-99, 999), st.floats(-1e4, 1e4).map(lambda x: round(x, 4)), st.just(np.nan))
regions = st.one_of(st.sampled_from([[0], [1], [2]]), *(st.lists(numbers, min_size=n, max_size=n) for n in (4, 6, 8)))


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(regions, min_size=1, max_size=6))
def test_what_is_written_reads_back_by_the_fast_and_the_slow_path(tmp_path_factory, rows):
    path, text = tmp_path_factory.getbasetemp() / "written.txt", format_regions(Regions.of(rows))
    for variant in (text, "# a comment\n" + text.replace(",", " ; ")):
        np.testing.assert_equal(read_regions(write(path, variant)).rows(), Regions.of(rows).rows())
    column = np.array(rows[0], float)
    np.testing.assert_equal(read_column(write(path, format_column(column))), column + 0)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*"019,,;.\t \n\n\"'#-e[]", "nan", "x", "y,w,h", "frame", "inf"]), max_size=30))
def test_any_text_is_read_or_refused_in_one_line(tmp_path_factory, pieces):
    path = write(tmp_path_factory.getbasetemp() / "any.txt", "".join(pieces))
    for read in (read_truth, read_column, read_flags, read_rows):
        try:
            assert len(read(path)) <= len(pieces)
        except HarnessError as error:
            assert "any.txt" in str(error) and "\n" not in str(error)
