"""A dataset's sets share their annotations, and `harness remove` deletes those with the last that refers to them."""

import shutil

import pytest
from support import vot_challenges as copies
from support.copies import command, write
from support.running import clips
from support.versions import run_version, snapshot

import harness


@pytest.fixture(autouse=True)
def dataset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clips(tmp_path / "clips", [4, 4, 4])


def test_a_file_goes_with_the_last_set_that_refers_to_it(workspace):
    whole, part = run_version(name="whole"), run_version(name="part", sequences="s1")
    assert len(snapshot(whole.shared_annotations)) == 3
    command("remove", "whole", "--yes")
    assert list(part.shared_annotations.iterdir()) == [part.annotation_file("s1")]
    assert harness.report(json=True)[0]["metrics"]["success"] > 0.9
    command("remove", "part", "--yes")
    assert not snapshot(workspace / "results") and not part.shared_annotations.exists()


def test_a_set_with_a_damaged_manifest_keeps_its_annotations():
    damaged, _ = run_version(name="damaged"), run_version()
    write(damaged.folder / "manifest.json", "{")
    command("remove", "mine", "--yes")
    assert len(snapshot(damaged.shared_annotations)) == 3


@pytest.mark.parametrize("is_folder", [True, False])
def test_no_annotation_is_deleted_through_a_link_and_the_link_stays(tmp_path, is_folder):
    results = run_version()
    link = results.shared_annotations if is_folder else results.annotation_file("s1")
    (tmp_path / "theirs").mkdir()
    link.symlink_to(link.rename(tmp_path / "theirs" / link.name))
    before = snapshot("theirs")
    command("remove", "mine", "--yes")
    assert snapshot("theirs") == before != {} and link.is_symlink() and not results.folder.exists()


def test_ones_own_files_among_the_annotations_stay():
    results, other = run_version(), run_version(name="other", sequences="s0")
    write(results.shared_annotations / "notes.json", "{}")
    (other.folder / "annotations/broken.ref").symlink_to("nowhere")
    command("remove", "mine", "--yes")
    assert snapshot(other.shared_annotations).keys() == {"notes.json", other.annotation_file("s0").name}


def test_every_targets_runs_go_and_files_that_only_look_like_them_stay(tmp_path):
    data = copies.several_targets(tmp_path / "data")
    (results,) = harness.run(copies.sliding_tracker(tmp_path), "vots-dev", data=data, name="mine", workers=0)
    mine = {"baseline/pair/pair_7_001.txt", "baseline/pair/pair_001.txt", "baseline/single/single_1_001.txt"}
    for name in mine:
        write(results.folder / name, "text")
    command("remove", "mine", "--yes")
    assert snapshot(results.folder).keys() == mine and not results.shared_annotations.exists()


def test_a_successor_that_lacks_a_target_replaces_nothing(tmp_path):
    data, tracker = copies.several_targets(tmp_path / "data"), copies.sliding_tracker(tmp_path)
    (old,) = harness.run(tracker, "vots-dev", data=data, name="mine", workers=0)
    shutil.move(data / "pair/groundtruth_obj_2.txt", data / "pair/groundtruth_3.txt")
    harness.run("static", "vots-dev", data=data, name="mine", workers=0)
    assert "lacks some runs of pair" in command("remove", "--superseded", "--yes").stderr
    assert list(old.sequence("pair").targets) == ["1", "obj_2"]
