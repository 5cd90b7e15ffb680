"""`render`, `track` and `export` replace only what the harness wrote, and an export holds one version."""

import shutil
import zipfile
from pathlib import Path

import pytest
from support.copies import command
from support.running import clips
from support.versions import run_version, snapshot

import harness
from harness.written import RECORD

WRITERS = {
    "out.mp4": lambda path: harness.render("folder", sequences="s0", output=path),
    "out.png": lambda path: harness.render("folder", sequences="s0", output=path),
    "out.txt": lambda path: harness.track("clips/s0", "1,1,9,9", "static", output="out.gif", overwrite=True),
    "out.zip": lambda path: harness.export_results(format="got10k", output=path, force=True),
    "out/s0/s0_001.txt": lambda path: harness.export_results(format="got10k", output="out", force=True),
    "out/s0.txt": lambda path: harness.export_results(format="trackingnet", output="out", force=True),
}


@pytest.fixture(autouse=True)
def first(tmp_path, monkeypatch, workspace):
    monkeypatch.chdir(tmp_path)
    clips(tmp_path / "clips", [8, 8, 8])
    return run_version()


def export(format="got10k", output="out", **options):
    return harness.export_results(format=format, output=output, **options)


def exported(folder="out"):
    return {name: data for name, data in snapshot(folder).items() if name not in (RECORD, "manifest.yml")}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("kind", ["own", "edited", "link", "dangling link", "hard link"])
def test_only_an_unchanged_output_is_replaced(tmp_path, name, kind):
    path, frame = Path(name), tmp_path / "clips/s0/0001.png"
    if kind != "own":
        WRITERS[name](name)
        path.rename("moved")
    path.parent.mkdir(parents=True, exist_ok=True)
    if kind == "hard link":
        path.hardlink_to(frame)
    elif "link" in kind:
        path.symlink_to(tmp_path / ("moved" if kind == "link" else "nowhere"))
    else:
        path.write_text("mine")
    before = snapshot(tmp_path)
    with pytest.raises(harness.UsageError, match="replaced"):
        WRITERS[name](name)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("name", WRITERS)
def test_an_earlier_output_is_replaced_and_its_hard_links_are_not(name):
    WRITERS[name](name)
    Path("backup").hardlink_to(name)
    before = Path("backup").read_bytes()
    run_version(shift=3)
    WRITERS[name](name)
    assert not Path(name).samefile("backup") and Path("backup").read_bytes() == before


def test_a_video_that_the_harness_wrote_is_safe_once_it_is_the_input():
    boxes, video = harness.track("clips/s0", "1,1,9,9", "static", output="videos/boat.mp4")
    harness.run("static", "folder", data="videos", workers=0, workspace="other")
    before = snapshot("videos")
    with pytest.raises(harness.UsageError, match="frames come from"):
        harness.render("folder", output=video, workspace="other")
    with pytest.raises(harness.UsageError, match="frames come from"):
        harness.track(video, "1,1,9,9", "static", output=video, overwrite=True)
    assert snapshot("videos") == before and boxes.name in before


def test_nothing_is_added_where_it_would_be_read_as_data_or_results(tmp_path, first):
    Path("link").symlink_to(first.folder)
    before = snapshot(tmp_path)
    for output in ("clips", first.folder, "link/new", "link/new.zip"):
        with pytest.raises(harness.UsageError, match=r"dataset's own|workspace's results"):
            export("trackingnet", output, force=True)
    with pytest.raises(harness.UsageError, match="among the frames"):
        harness.render("folder", output="clips/s0/figure9.png")
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("state", ["plain", "linked", "broken"])
def test_no_strip_goes_among_the_frames_of_a_sequence_that_is_not_drawn(tmp_path, state):
    if state == "linked":
        Path("clips/s1").rename("elsewhere")
        Path("clips/s1").symlink_to(tmp_path / "elsewhere")
    elif state == "broken":
        Path("clips/s1/0003.png").unlink()
    with pytest.raises(harness.UsageError, match="among the frames"):
        harness.render("folder", sequences="s0", output="clips/s1/strip.png")
    assert not Path("clips/s1/strip.png").exists()


def test_strips_may_lie_beside_each_other_and_beside_ones_own_figures():
    Path("paper").mkdir()
    shutil.copy("clips/s0/0001.png", "paper/figure1.png")
    for output in ("paper/figure2.png", "paper/figure3.png"):
        assert harness.render("folder", sequences="s0", output=output) == [Path(output)]


@pytest.mark.parametrize("output", ["out.zip", "out"])
def test_an_earlier_export_is_replaced_only_by_force_even_after_a_move(output):
    export(output=f"here/{output}")
    Path("here").rename("there")
    run_version(shift=3, workspace="other")
    arguments = ["export", "--format", "got10k", "--output", f"there/{output}", "--workspace", "other"]
    before = snapshot("there")
    assert "--force" in command(*arguments, status=2).stderr
    assert snapshot("there") == before
    command(*arguments, "--force")
    root = zipfile.Path("there/out.zip") if output == "out.zip" else Path("there/out")
    assert (root / "s0/s0_001.txt").read_text().endswith("0,7,10,10\n")
    assert output == "out" or RECORD not in zipfile.ZipFile("there/out.zip").namelist()


def test_ones_own_files_stay_beside_an_export_and_stop_it_among_its_runs():
    export("vot")
    Path("out/notes.md").write_text("mine")
    export("vot", force=True)
    Path("out/unsupervised/s0/s0_002.txt").write_text("another toolkit's")
    before = snapshot("out")
    with pytest.raises(harness.UsageError, match="s0_002"):
        export("vot", force=True)
    assert snapshot("out") == before and before["notes.md"] == b"mine"


@pytest.mark.parametrize("link", ["out", "out/s0"])
def test_no_export_is_replaced_through_a_linked_folder(tmp_path, link):
    export()
    Path(link).rename("elsewhere")
    Path(link).symlink_to(tmp_path / "elsewhere")
    run_version(shift=3)
    before = snapshot("elsewhere")
    with pytest.raises(harness.UsageError, match="is a link"):
        export(force=True)
    assert snapshot("elsewhere") == before


@pytest.mark.parametrize("format", ["otb", "vot", "got10k", "trackingnet"])
def test_a_folder_keeps_no_sequence_or_repetition_of_an_older_version(format):
    run_version(shift=1, repetitions=2, sequences="s0,s1")
    export(format, partial=True)
    for shift, sequences in ((2, "s0"), (3, "s2")):
        run_version(shift, sequences=sequences)
        with pytest.raises(harness.UsageError, match="--force"):
            export(format, partial=True)
        export(format, partial=True, force=True)
        fresh = export(format, f"fresh{shift}", partial=True)
        assert {path.relative_to("out") for path in Path("out").rglob("*")} == {
            path.relative_to(fresh) for path in fresh.rglob("*")
        }


def test_trackers_share_an_otb_folder():
    run_version(name="other")
    export("otb", tracker="other")
    theirs = exported()
    export("otb", tracker="mine")
    export("otb", tracker="mine", force=True)
    assert theirs.items() < exported().items()


def test_a_vot_folder_keeps_other_experiments_of_the_same_version_only():
    run_version(protocol="reset")
    export("vot", protocol="ope")
    export("vot", protocol="reset", force=True)
    assert {name.split("/")[0] for name in exported()} == {"baseline", "unsupervised"}
    run_version(shift=3, protocol="reset")
    export("vot", protocol="reset", force=True)
    assert {name.split("/")[0] for name in exported()} == {"baseline"}


def test_a_submission_holds_one_version():
    run_version(shift=3, protocol="reset")
    with pytest.raises(harness.HarnessError, match="older version"):
        export("vot")
    assert not Path("out").exists()
    run_version(shift=3, seed=1, repetitions=2)
    assert {name.split("/")[0] for name in exported(export("vot"))} == {"baseline", "unsupervised"}


def test_other_weights_under_the_same_name_are_another_version(tmp_path):
    body = "import harness\nclass T(harness.Tracker):\n    def __init__(self): open('weights.txt').read()\n"
    Path("reads.py").write_text(body + "    def init(self, *_): pass\n    def update(self, _): return 1, 4, 9, 9\n")
    for protocol in ("ope", "reset"):
        Path("weights.txt").write_text(protocol)
        harness.run("reads.py:T", "folder", data="clips", protocol=protocol, repetitions=1, workers=0, name="reads")
    with pytest.raises(harness.HarnessError, match=r"older version.*weights"):
        export("vot", tracker="reads")


def test_experiments_that_were_imported_one_by_one_make_one_submission():
    run_version(protocol="reset")
    archive = export("vot", "both.zip")
    for protocol in ("reset", "ope"):
        harness.import_results(archive, "folder", data="clips", protocol=protocol, workspace="other")
    assert exported(export("vot", workspace="other")).keys() == exported(export("vot", "direct")).keys()


@pytest.mark.parametrize(
    "newer",
    [
        {"fails": "tracking"},
        {"fails": "loading"},
        {"fails": "tracking", "protocol": "unsupervised"},
        {"fails": "tracking", "max_frames": 3},
    ],
)
@pytest.mark.parametrize("format", ["otb", "vot", "got10k"])
def test_an_older_version_is_exported_only_by_its_address(first, format, newer):
    with pytest.raises(harness.HarnessError):
        run_version(shift=3, **newer)
    with pytest.raises(harness.HarnessError, match=r"no results|older version"):
        export(format, partial=True)
    assert not Path("out").exists()
    assert exported(export(format, tracker=first.address))
    shutil.rmtree("out")
    run_version()
    assert exported(export(format))
