"""`harness remove` deletes only what the harness wrote, never through a link, and no result that has no successor."""

import shutil
from pathlib import Path

import click
import pytest
from support.copies import command
from support.running import clips
from support.versions import run_version, snapshot

from harness.workspace.store import Workspace


@pytest.fixture(autouse=True)
def dataset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clips(tmp_path / "clips", [4, 4, 4])


def move_and_link(path, place):
    path.rename(place)
    path.symlink_to(place)


@pytest.mark.parametrize(("fewer", "lacking"), [({"sequences": "s0"}, "s1, s2"), ({"repetitions": 1}, "some runs")])
def test_a_superseded_set_stays_until_its_successor_holds_all_that_it_does(fewer, lacking):
    old = run_version(repetitions=2)
    before = snapshot(old.folder)
    run_version(shift=1, **{"repetitions": 2} | fewer)
    assert f"lacks {lacking}" in command("remove", "--superseded", "--yes").stderr
    assert snapshot(old.folder) == before
    new = run_version(shift=1, repetitions=2)
    command("remove", "--superseded", "--yes")
    assert not old.folder.exists() and len(new.finished()) == 3


def test_shards_that_were_copied_together_all_stay(workspace):
    for shard in "123":
        run_version(shard=f"{shard}/3", workspace=shard)
        shutil.copytree(shard, workspace, dirs_exist_ok=True)
    command("remove", "--superseded", "--yes")
    assert len(list(workspace.rglob("*_001.txt"))) == 3


@pytest.mark.parametrize("height", [0, 1, 2])
def test_nothing_is_deleted_through_a_link(tmp_path, height):
    old, _ = run_version(), run_version(shift=1)
    link = [old.folder, *old.folder.parents][height]
    move_and_link(link, tmp_path / "theirs")
    before = snapshot("theirs")
    assert "is a link" in command("remove", "--superseded", "--yes").stderr
    assert "is a link" in command("remove", old.address, "--yes", status=1).stderr
    assert snapshot("theirs") == before and link.is_symlink()


@pytest.mark.parametrize("part", ["", "unsupervised", "unsupervised/s1", "unsupervised/s1/s1_001.txt"])
def test_a_successor_that_only_links_to_its_runs_replaces_nothing(part):
    old, new = run_version(), run_version(shift=1)
    if part:
        (new.folder / part).rename("aside")
        (new.folder / part).symlink_to(old.folder / part)
    else:
        move_and_link(new.folder, Path("theirs").absolute())
    command("remove", "--superseded", "--yes")
    assert len(old.finished()) == 3


def test_ones_own_files_and_links_in_a_set_stay(tmp_path):
    results = run_version()
    mine = ["notes.md", "annotations/mine.json", "unsupervised/s0/plot.png", "unsupervised/copy/s0_001.txt"]
    ours = ["probe.json", "evidence/s0.json", "logs/s1.log", "withdrawn/s0/s0_001.txt", ".partial-1/0.json"]
    for name in mine + ours:
        (results.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (results.folder / name).write_text("text")
    move_and_link(results.folder / "unsupervised/s2", tmp_path / "theirs")
    before = snapshot("theirs")
    assert "notes.md" in command("remove", "mine", "--yes").stderr
    assert snapshot("theirs") == before
    (results.folder / "unsupervised/s2").unlink()
    assert snapshot(results.folder).keys() == set(mine)
    assert not Workspace().result_sets()


def test_a_set_that_a_run_goes_back_to_during_the_question_stays(monkeypatch):
    run_version(), run_version(shift=1)
    monkeypatch.setattr(click, "confirm", lambda *_, **__: run_version())
    command("remove", "--superseded")
    assert len(Workspace().result_sets()) == 2
