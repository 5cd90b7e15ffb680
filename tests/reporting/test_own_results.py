"""Scores on one's own data: lost targets, other toolkits' conventions, and annotations that change after a run."""

import json
import shutil

import numpy as np
import pytest
from support.copies import command, write, write_frames, write_rows
from support.reports import plugin, report

import harness
from harness.protocols.one_pass import OnePass
from harness.protocols.protocol import Protocol

BOX, NEAR, FAR, ABSENT = (20, 20, 20, 20), (30, 20, 20, 20), (44, 2, 10, 10), (np.nan,) * 4
LENGTH = 24
PERFECT = 20 / 21


@pytest.fixture
def data(tmp_path):
    for name in "ab":
        write_frames(tmp_path / "clips" / name, range(LENGTH))
        annotate(tmp_path / "clips", name=name)
    return tmp_path / "clips"


def annotate(data, changes=None, name="a", length=LENGTH):
    write_rows(data / name / "groundtruth.txt", [(changes or {}).get(frame, BOX) for frame in range(length)])


def run(data, protocol="ope", **options):
    return harness.run("static", "folder", data=data, protocol=protocol, workers=0, **options)[0]


def results(data, rows, header="", names="ab"):
    for name in names:
        path = write_rows(data.parent / "results" / "X" / f"{name}.txt", rows)
        write(path, header + path.read_text())
    return data.parent / "results"


def foreign_row(how, data, folder):
    """Also writes the report."""
    arguments = ["--dataset", "folder", "--data", data]
    if how == "imported":
        command("import", folder, *arguments)
    arguments = [] if how == "imported" else [*arguments, "--results", folder]
    report(*arguments)
    return json.loads(report("--json", *arguments).out)[0]


def files_without(words, workspace):
    paths = [path for path in (workspace / "reports").rglob("[!.]*") if path.suffix not in ("", ".svg", ".pdf", ".png")]
    assert {path.suffix for path in paths} == {".html", ".json", ".tex", ".md", ".csv"}
    return [path.name for path in paths if words not in path.read_text(encoding="utf-8")]


def quality(**options):
    (row,) = harness.report(json=True, breakdown=True, **options)
    scores = [row["metrics"], *row.get("by_tag", {}).values()]
    return [{key: own[key] for key in own if key not in ("fps", "efo", "init_ms", "decode_ms")} for own in scores]


@pytest.mark.parametrize("lost", [(0, 0, 0, 0), ABSENT, (30, 30, 0, 0), (40, 40, -20, -20), (20, 20, np.nan, 20), 0])
def test_lost_is_a_miss(data, lost):
    folder = results(data, [BOX] + [lost] * (LENGTH - 1))
    (row,) = harness.report("folder", data=data, results=folder, json=True)
    assert (row["metrics"]["success"], row["metrics"]["precision"]) == pytest.approx((PERFECT / LENGTH, 1 / LENGTH))


@pytest.mark.parametrize("protocol", ["ope", "tre", "sre"])
def test_lost_is_a_miss_in_a_set_that_was_stored_under_the_rule_of_otb(data, protocol):
    class Lost(harness.Tracker):
        def init(self, image, box):
            pass

        def update(self, image):
            return 0, 0, 0, 0

    (stored,) = harness.run(Lost, "folder", data=data, protocol=protocol, workers=0)
    with stored.updating() as manifest:
        manifest.rules["repeat_previous_box"] = True
    shutil.rmtree(data)
    assert quality()[0]["success"] < 0.05


@pytest.mark.parametrize("how", ["foreign", "imported"])
@pytest.mark.parametrize(
    ("header", "first", "words", "is_perfect"),
    [
        ("x1,y1,x2,y2\n", (20, 20, 39, 39), "corners are inclusive", True),
        ("x1,y1,x2,y2\n", (21, 21, 40, 40), "count pixels from 1", True),
        ("x1,y1,x2,y2\n", (20, 20, 39.5, 39), "does not show whether", False),
        ("", (21, 21, 20, 20), "count pixels from 1", True),
        ("", (20, 20, 19, 19), "one pixel smaller", False),
        ("", NEAR, "not the true one", False),
        ("# made from xyxy\n", BOX, "is no header", True),
    ],
)
def test_what_a_file_shows_reaches_every_output(data, workspace, charts, how, header, first, words, is_perfect):
    row = foreign_row(how, data, results(data, [first] * LENGTH, header))
    assert (row["metrics"]["success"] == pytest.approx(PERFECT)) == is_perfect
    assert words in row["note"]
    assert files_without(words, workspace) == []


def test_plain_corners_need_no_note(data, charts):
    row = foreign_row("foreign", data, results(data, [(20, 20, 40, 40)] * LENGTH, "x1,y1,x2,y2\n"))
    assert row["metrics"]["success"] == pytest.approx(PERFECT) and "note" not in row


def test_a_published_benchmark_scores_the_other_numbering_as_it_is(tmp_path):
    write_rows(tmp_path / "vot" / "bag" / "groundtruth.txt", [BOX] * 3)
    write_frames(tmp_path / "vot" / "bag", range(3))
    write_rows(tmp_path / "X" / "bag.txt", [(21, 21, 20, 20)] * 3)
    (row,) = harness.report("vot2016", data=tmp_path / "vot", results=tmp_path / "X", protocol="ope", json=True)
    assert row["metrics"]["success"] < 0.9 and "count pixels from 1" in row["note"]


@pytest.mark.parametrize("how", ["foreign", "imported"])
def test_missing_sequences_and_unusable_times_are_named(data, workspace, charts, how):
    folder = results(data, [BOX] * LENGTH, names="a")
    write(folder / "X" / "a_time.txt", "0.1\n")
    assert foreign_row(how, data, folder)["missing"] == ["b"]
    assert files_without("A time file", workspace) == []
    assert files_without("lacks b.", workspace) == ["scores.json"]


def test_sequences_that_were_not_run_or_came_later_are_named(data):
    run(data, sequences="a")
    shutil.copytree(data / "a", data / "c")
    (row,) = harness.report(json=True)
    assert (row["missing"], row["coverage"]) == (["b", "c"], "1 of 3 sequences")
    assert "missing" not in harness.report(json=True, sequences="a")[0]


@pytest.mark.parametrize("protocol", ["ope", "tre", "sre", "reset", "multistart"])
@pytest.mark.parametrize("with_data", [True, False])
def test_corrected_truth_scores_as_a_fresh_run(data, tmp_path, protocol, with_data):
    run(data, protocol)
    before = quality()
    annotate(data, {15: NEAR, 16: ABSENT})
    write_rows(data / "a" / "blur.tag", np.arange(LENGTH) > 12)
    run(data, protocol, workspace=tmp_path / "fresh")
    options = {"dataset": "folder", "data": data} if with_data else {}
    assert quality(**options) == quality(workspace=tmp_path / "fresh") != before
    assert "changed since the run (a)" in harness.report(json=True)[0]["note"]


@pytest.mark.parametrize(
    ("protocol", "before", "after", "reason"),
    [
        ("ope", {}, {0: NEAR}, "line 1, which the tracker was given"),
        ("ope", {}, {0: ABSENT}, "other frames or boxes"),
        ("ope", {}, {3: (1, 2, 3)}, "3 numbers are not a box"),
        ("tre", {}, {2: NEAR}, "line 3, which the tracker was given"),
        ("tre", {}, {2: ABSENT}, "other frames or boxes"),
        ("sre", {}, {0: NEAR}, "other frames or boxes"),
        ("multistart", {}, {LENGTH - 1: NEAR}, "line 24, which the tracker was given"),
        ("reset", {}, {5: FAR}, "line 6 bears on"),
        ("reset", {5: FAR}, {}, "line 6 bears on"),
        ("reset", {5: FAR}, {5: FAR, 10: NEAR}, "line 11 bears on"),
        ("reset", {0: ABSENT}, {}, "line 1 bears on"),
    ],
)
def test_boxes_that_do_not_hold_for_the_new_truth_are_left_out(data, protocol, before, after, reason):
    annotate(data, before)
    run(data, protocol)
    annotate(data, after)
    printed = report("--json", status=1)
    assert reason in printed.err
    (row,) = json.loads(printed.out)
    assert (row["coverage"], row["unfinished"]) == ("1 of 2 sequences", ["a"])


def test_other_rows_or_frames_of_another_size_do_not_hold(data):
    run(data)
    annotate(data, length=LENGTH - 1)
    write_frames(data / "b", range(LENGTH), size=(48, 64))
    error = report("--json", status=1).err
    assert "had 24 rows of ground truth, and now has 23" in error and "were 64 x 48, and are now 48 x 64" in error


def test_changes_past_a_shortened_run_are_none(data):
    run(data, max_frames=5)
    annotate(data, {9: FAR}, length=LENGTH + 1)
    assert "note" not in harness.report(json=True)[0]


def test_a_new_pixel_base_outdates_a_run_but_not_an_import(data):
    run(data)
    harness.import_results(results(data, [BOX] * LENGTH), "folder", data=data)
    write(data / "harness.json", '{"pixel_base": 1}')
    printed = report("--json", status=1)
    assert "static on folder, ope must be run again" in printed.err
    assert [(row["tracker"], row["metrics"]["success"]) for row in json.loads(printed.out)] == [
        ("X", pytest.approx(PERFECT))
    ]


def test_no_change_is_harmless_under_an_unknown_protocol(data):
    class Own(Protocol):
        name = "own"

        def steps(self, sequence, start, rules):
            return OnePass().steps(sequence, start, rules)

    with plugin(protocols=[Own()]):
        run(data, "own")
        annotate(data, {9: NEAR})
        assert "its annotations have changed" in report("--json", status=1).err


def test_the_annotations_of_the_run_stand_in_for_those_that_are_gone(data):
    run(data)
    before = quality()
    for frame in data.glob("b/*.jpg"):
        frame.unlink()
    (data / "a" / "groundtruth.txt").unlink()
    assert quality() == before
    assert "now lacks them (a)" in harness.report(json=True)[0]["note"]
    shutil.rmtree(data)
    assert quality() == before
    assert "is not a folder" in report("--dataset", "folder", "--data", data, status=2).err
