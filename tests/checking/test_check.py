"""`harness check`."""

import json

import numpy as np
import pytest
from PIL import Image
from support.copies import BOXES, command, write, write_frames, write_rows, write_vot
from support.davis_copy import moving_objects, write_masks
from support.otb_copy import make_otb

import harness
from harness.checking.contact_sheet import TILES_PER_SHEET

SCALE, TITLE = 5, 20
"""Of a tile that shows a 64 x 48 frame."""


@pytest.fixture
def data(tmp_path):
    return write_vot(tmp_path / "data" / "kite").parent


def check(data, *more, status=0, dataset="folder"):
    return command("check", "--dataset", dataset, "--data", data, *more, status=status)


def outlined(sheet, is_green=True):
    """The box around all that is green, or else magenta, in the first tile's frame."""
    red, green, blue = np.asarray(Image.open(sheet), int).transpose(2, 0, 1)
    ys, xs = np.nonzero((green - np.maximum(red, blue) if is_green else np.minimum(red, blue) - green) > 60)
    return np.array([xs.min(), ys.min() - TITLE, np.ptp(xs), np.ptp(ys)]) / SCALE


def test_a_sound_copy_is_described_and_drawn(data, workspace):
    text = check(data).stdout
    assert "1 sequence, 5 frames" in text and "No problems" in text
    row = next(line for line in text.splitlines() if line.startswith("kite"))
    assert all(cell in row for cell in ("64 x 48", "10,12,20,16", "groundtruth.txt", "00000001.jpg"))
    assert outlined(workspace / "checks/folder.jpg") == pytest.approx(BOXES[0], abs=1)


def test_all_problems_are_listed_in_one_go(data):
    for name in ("garbled", "short", "gap", "cut", "bare", "outside", "empty", "untruthful"):
        write_vot(data / name)
    write(data / "garbled/groundtruth.txt", "1,2,3,4\n1,2,x,4\n")
    (data / "garbled/color/00000002.jpg").unlink()
    write_rows(data / "short/groundtruth.txt", BOXES[:3])
    (data / "gap/color/00000003.jpg").unlink()
    write(data / "cut/color/00000005.jpg", b"")
    for frame in (data / "bare/color").iterdir():
        frame.unlink()
    write_rows(data / "outside/groundtruth.txt", [[100, 12, 20, 16], *BOXES[1:]])
    write_rows(data / "empty/groundtruth.txt", BOXES * np.nan)
    (data / "untruthful/groundtruth.txt").unlink()

    problems = {item.name: " ".join(item.problems) for item in harness.check("folder", data=data).sequences}

    assert "line 2" in problems["garbled"] and "number 2 is missing" in problems["garbled"]
    causes = {
        "short": "has 3 rows", "gap": "number 3 is missing", "cut": "00000005.jpg", "bare": "no numbered frames",
        "outside": "outside the 64 x 48 frame", "empty": "no valid region", "untruthful": "groundtruth.txt is missing",
    }  # fmt: skip
    assert [name for name, cause in causes.items() if cause not in problems[name]] == []
    assert not problems["kite"]
    text = check(data, status=1).stdout
    assert all(f"  {name}: " in text for name in causes)


def test_frames_in_the_middle_are_decoded_on_request(data):
    write(data / "kite/color/00000003.jpg", b"no picture")
    check(data)
    assert "00000003.jpg" in check(data, "--every-frame", status=1).stdout


def test_a_copy_without_frames_is_sound_and_names_what_it_lacks(tmp_path):
    otb = make_otb(tmp_path / "otb")
    findings = json.loads(check(otb, "--json", dataset="otb100").stdout)
    assert not findings["has_frames"] and "Bolt" in findings["missing"] and findings["pixel_base"] == 1
    assert len(findings["sequences"]) + len(findings["missing"]) == 100
    assert outlined(findings["sheets"][0])[2:].all()


def test_frames_that_are_there_but_never_found_are_a_problem(tmp_path):
    write_rows(tmp_path / "data/kite/groundtruth.txt", BOXES)
    write_frames(tmp_path / "data/kite/somewhere/else", range(5))
    assert "no numbered frames" in check(tmp_path / "data", status=1).stdout


def test_masks_of_several_targets_are_drawn(tmp_path):
    labels = moving_objects()
    write_masks(tmp_path / "data/pair/masks", labels)
    write_frames(tmp_path / "data/pair/img", range(len(labels)), size=labels[0].shape[::-1])
    findings = harness.check("folder", data=tmp_path / "data", output=tmp_path / "sheet.png")
    assert (findings.sequences[0].regions, findings.sequences[0].targets, findings.problems) == ("masks", 2, [])
    for target, is_green in ((1, True), (2, False)):
        columns = np.flatnonzero((labels[0] == target).any(axis=0)) * 64 / labels[0].shape[1]
        left, _, width, _ = outlined(tmp_path / "sheet.png", is_green)
        assert (left, width) == pytest.approx((columns[0], np.ptp(columns)), abs=2)


def test_many_sequences_fill_several_sheets_and_a_short_table(tmp_path):
    for number in range(TILES_PER_SHEET + 1):
        write_rows(tmp_path / f"data/s{number}/groundtruth.txt", BOXES)
    text = check(tmp_path / "data", "-o", tmp_path / "out/sheet.jpg").stdout
    assert "and 19 more" in text
    assert sorted(path.name for path in (tmp_path / "out").glob("*.jpg")) == ["sheet-1.jpg", "sheet-2.jpg"]


def test_only_an_earlier_sheet_is_replaced(data, tmp_path):
    sheet = tmp_path / "sheet.png"
    for _ in range(2):
        check(data, "-o", sheet)
    write(sheet, "mine")
    assert "is not replaced" in check(data, "-o", sheet, status=2).stderr and sheet.read_text() == "mine"
    assert "among the frames" in check(data, "-o", data / "kite/color/00000006.jpg", status=2).stderr
