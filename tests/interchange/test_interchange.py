"""`harness import` and `harness export`."""

import errno
import os
import re
import shlex
import shutil
import zipfile

import numpy as np
import pytest
from scipy.io import loadmat
from support import REPOSITORY, SHARED, needs_shared_data
from support.copies import command, write_frames, write_rows
from support.interchange import scores
from support.otb_copy import LENGTHS, make_otb, otb_boxes

import harness
from harness.workspace.store import Workspace

PUBLISHED = SHARED / "published"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def smoke_runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for protocol in ("reset", "ope", "sre"):
        harness.run("static", "smoke", protocol=protocol, workspace=folder, workers=0)
    return folder


@pytest.fixture
def otb(tmp_path):
    """A copy of OTB, and in `theirs` the results of two trackers."""
    noise = np.random.default_rng(0)
    for tracker in ("A", "B"):
        (tmp_path / "theirs" / tracker).mkdir(parents=True)
        for name in LENGTHS:
            boxes = otb_boxes(name) + noise.normal(0, 8, (LENGTHS[name], 4))
            boxes[7], boxes[9, 2] = np.nan, 0
            np.savetxt(tmp_path / "theirs" / tracker / f"{name}.txt", boxes, delimiter=",")
    return make_otb(tmp_path / "otb")


@pytest.mark.parametrize(
    ("format", "protocol"),
    [("vot", "reset"), ("vot", "ope"), ("otb", "ope"), ("otb", "sre"), ("got10k", "ope"), ("trackingnet", "ope")],
)
def test_export_then_import_gives_the_same_scores(smoke_runs, format, protocol):
    chosen = None if format == "vot" else protocol
    path = harness.export_results(format=format, protocol=chosen, workspace=smoke_runs)
    harness.import_results(path, "smoke", protocol=protocol, name=None if format in ("vot", "otb") else "static")
    assert scores() == scores(workspace=smoke_runs, protocol=protocol) != {}


def test_an_archive_of_several_vot_archives_loses_no_tracker(smoke_runs, tmp_path):
    for label in ("one", "two"):
        harness.export_results(format="vot", output=tmp_path / "both" / label, workspace=smoke_runs)
    imported = harness.import_results(shutil.make_archive("both", "zip", "both"), "smoke")
    assert [results.manifest.label for results in imported] == ["one", "two"]


def test_an_older_set_is_not_exported_in_place_of_a_damaged_one(smoke_runs, tmp_path):
    shutil.copytree(smoke_runs, tmp_path / "copy")
    next((tmp_path / "copy").glob("results/*/*/manifest.json")).write_text("{")
    with pytest.raises(harness.HarnessError, match="damaged manifest"):
        harness.export_results("static", "smoke", format="vot", workspace=tmp_path / "copy")


def test_runs_from_anchors_survive_too(tmp_path):
    harness.run("static", "smoke", protocol="multistart", workspace=tmp_path / "runs", workers=0)
    archive = harness.export_results(format="vot", workspace=tmp_path / "runs")
    assert "multistart" in command("import", archive, "--dataset", "smoke", status=1).stderr
    harness.import_results(archive, "smoke", protocol="multistart")
    assert scores() == scores(workspace=tmp_path / "runs")


def test_a_whole_test_set_becomes_a_submission(tmp_path):
    names = [f"GOT-10k_Test_{number:06d}" for number in range(1, 181)]
    for name in names:
        write_rows(tmp_path / "test" / name / "groundtruth.txt", [[1, 2, 30, 40]])
        write_frames(tmp_path / "test" / name, [1, 2])
        write_rows(tmp_path / "theirs" / f"{name}.txt", [[1, 2, 30, 40], [5, 6, 30, 40]], "\t")
    harness.import_results("theirs", "got10k-test", data="test")
    with zipfile.ZipFile(command("export").stdout.strip()) as archive:
        assert {archive.read(f"{name}/{name}_001.txt") for name in names} == {b"1,2,30,40\n5,6,30,40\n"}


def test_imported_results_score_as_they_did_where_they_lay_after_the_files_are_gone(otb):
    expected = scores(dataset="otb100", data=otb, results="theirs")
    printed = command("import", "theirs", "--dataset", "otb100", "--data", otb).stdout
    shutil.rmtree("theirs"), shutil.rmtree(otb)
    assert printed == "A: otb100, ope, 6 of 100 sequences\nB: otb100, ope, 6 of 100 sequences\n"
    assert scores() == expected


def test_pytrackings_export_has_its_names_and_is_read_back_with_the_same_scores(otb):
    harness.import_results("theirs/A", "otb100", data=otb)
    folder = harness.export_results(format="pytracking")
    assert {"Jogging_1.txt", "Human4_2.txt"} <= {path.name for path in (folder / "A/default").iterdir()}
    read_back = scores(dataset="otb100", data=otb, results=folder, workspace="empty")
    assert list(read_back.values()) == list(scores().values())


def test_the_same_files_continue_their_set_and_changed_ones_do_not(otb):
    (first,), (again,) = (harness.import_results("theirs/A", "otb100", data=otb) for _ in range(2))
    (other,) = harness.import_results("theirs/B", "otb100", data=otb, name="A")
    assert first.folder == again.folder != other.folder


def test_one_bad_file_and_nothing_is_stored(otb, workspace):
    np.savetxt("theirs/B/Tiger1.txt", otb_boxes("Tiger1")[:300])
    archive = shutil.make_archive("both", "zip", "theirs")
    error = command("import", archive, "--dataset", "otb100", "--data", otb, status=1).stderr
    assert re.search(r"both.zip.B.Tiger1.txt has 300 rows, but Tiger1 has 349 frames", error)
    assert not workspace.exists()


@pytest.mark.parametrize("room", [0, 1, 2, 7, 13])
def test_a_disk_that_fills_leaves_no_sequence_of_an_import(otb, workspace, monkeypatch, room):
    writes = iter(range(room))

    def fill_up(descriptor):
        if next(writes, None) is None:
            os.ftruncate(descriptor, 3)
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", fill_up)
        harness.import_results("theirs/A", "otb100", data=otb)
    assert not Workspace().shown() and not list(workspace.rglob(".partial*"))
    harness.import_results("theirs/A", "otb100", data=otb)
    assert scores() == scores(dataset="otb100", data=otb, results="theirs/A", workspace="empty")


@pytest.mark.parametrize("wrong", [{"name": " "}, {"name": "A\nB"}, {"sequences": []}, {"sequences": ","}])
def test_an_import_refuses_the_names_that_a_run_does(otb, workspace, wrong):
    with pytest.raises(harness.UsageError, match=r"one line|at least one"):
        harness.import_results("theirs/A", "otb100", data=otb, **wrong)
    assert not workspace.exists()


def test_an_archives_top_folder_and_litter_are_passed_over(otb, tmp_path):
    with zipfile.ZipFile("raw résults.zip", "w") as archive:
        for path in (tmp_path / "theirs").glob("*/*"):
            archive.write(path, f"OTB 100/{path.parent.name}/{path.name}")
            archive.writestr(f"__MACOSX/OTB 100/{path.parent.name}/._{path.name}", b"\0\xff")
    expected = scores(dataset="otb100", data=otb, results="theirs")
    harness.import_results("raw résults.zip", "otb100", data=otb)
    assert scores() == expected


@pytest.mark.parametrize("member", ["../escaped.txt", "A/../../escaped.txt", "..\\escaped.txt"])
def test_an_archive_cannot_write_outside_its_folder(member):
    with zipfile.ZipFile("bad.zip", "w") as archive:
        archive.writestr(member, "1")
    assert "leads outside" in command("import", "bad.zip", "--dataset", "smoke", status=1).stderr


def test_wrong_calls_say_what_to_choose(otb):
    where = ["--dataset", "otb100", "--data", otb]
    assert "Choose one with --tracker" in command("import", "theirs", *where, "--name", "x", status=2).stderr
    assert "does not exist" in command("import", "nowhere", *where, status=2).stderr
    assert "one-pass" in command("import", "theirs", *where, "--protocol", "reset", status=1).stderr
    assert "holds no results" in command("export", status=1).stderr
    command("import", "theirs", *where)
    assert "--tracker: A, B" in command("export", status=2).stderr
    assert "Did you mean got10k" in command("export", "--tracker", "A", "--format", "got10", status=2).stderr


def test_a_mat_has_the_fields_that_the_toolkit_lines_it_up_by(otb):
    harness.import_results("theirs/A", "otb100", data=otb)
    folder = harness.export_results()
    for name, frames in {"Tiger1": [1, 6, 349], "David": [300, 300, 471]}.items():
        cell = loadmat(folder / f"{name}_A.mat")["results"][0, 0][0, 0]
        assert [cell[key].item() for key in ("annoBegin", "startFrame", "len", "type")] == [*frames, "rect"]
        np.testing.assert_allclose(cell["res"], np.loadtxt(f"theirs/A/{name}.txt", delimiter=","))


def test_submissions_are_laid_out_as_the_servers_read_them(otb):
    harness.import_results("theirs/A", "otb100", data=otb, sequences="David")
    with zipfile.ZipFile(harness.export_results(format="got10k", partial=True)) as archive:
        assert set(archive.namelist()) - {"David/"} == {"David/David_001.txt", "David/David_time.txt"}
    with zipfile.ZipFile(harness.export_results(format="trackingnet", partial=True, output="flat.zip")) as archive:
        assert archive.namelist() == ["David.txt"]
        boxes = np.loadtxt(archive.open("David.txt"), delimiter=",")
    assert boxes.shape == (471, 4) and not boxes[7].any()


@pytest.mark.parametrize("format", ["vot", "got10k", "trackingnet"])
def test_an_incomplete_submission_is_refused(otb, tmp_path, format):
    harness.import_results("theirs/A", "otb100", data=otb)
    assert "cover 6 of its 100 sequences" in command("export", "--format", format, status=1).stderr
    assert not list(tmp_path.glob("*.zip"))


def test_shortened_and_reset_results_are_refused_where_they_would_be_misread():
    harness.run("static", "smoke", max_frames=5, workers=0)
    assert "stop at frame 5" in command("export", "--format", "vot", "--partial", status=1).stderr
    assert "these are reset ones" in command("export", "--format", "got10k", status=2).stderr


def test_the_manuals_example_runs():
    page = (REPOSITORY / "docs/moving-from-other-toolkits.md").read_text()
    for line in re.search(r"## A round trip.*?```sh\n(.*?)```", page, re.DOTALL)[1].splitlines():
        command(*shlex.split(line)[1:], *(["--workers", 0] if " run " in line else []))
    assert list(scores(tracker="copy").values()) == list(scores(tracker="ncc").values()) != []


@needs_shared_data
@pytest.mark.parametrize(
    ("dataset", "folder", "tracker", "protocol"),
    [
        ("otb100", "otb", "SiamFC_3s", "tre"),
        ("otb100", "otb", "MDNet", "ope"),
        ("vot2017", "vot2017", "SiamFC", "realtime"),
    ],
)
def test_published_results_survive_import_export_and_import(tmp_path, dataset, folder, tracker, protocol):
    where = {"dataset": dataset, "data": PUBLISHED / folder / "sequences", "protocol": protocol, "tracker": tracker}
    if protocol == "tre":
        where["sequences"] = "Tiger1,David,Board,Jogging-2"
    expected = scores(results=PUBLISHED / folder / "results", **where)
    harness.import_results(PUBLISHED / folder / "results", **where, workspace=tmp_path / "first")
    harness.import_results(harness.export_results(workspace=tmp_path / "first"), **where)
    assert scores() == expected
