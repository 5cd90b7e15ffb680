"""Results that an earlier release stored stay readable, and keep their scores.

Release 0.1.0 made fixtures/format-1. Never make it again: a new format gets a fixture of its own beside it.
"""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.copies import command
from support.interchange import scores

import harness
from harness.cli.main import main
from harness.workspace.store import Workspace

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-1"


@pytest.fixture(autouse=True)
def stored(workspace):
    shutil.copytree(FIXTURE / "workspace", workspace)


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_it_opens_whole(workspace):
    sets, shown = Workspace().result_sets(), Workspace().shown()
    assert {results.folder for results in sets} == set(workspace.glob("results/*/*"))
    assert len(sets) == 5
    assert {results.manifest.slot[:3] for results in shown} == {
        (label, "smoke", protocol) for label in ("static", "ncc") for protocol in ("ope", "reset")
    }
    for results in sets:
        assert results.finished() == results.manifest.requested
        for name in results.finished():
            (run,) = results.read(name)
            assert len(run.regions) == len(run.seconds) == len(results.sequence(name))
            assert ("confidence" in run.values) == (results.manifest.label == "ncc")


def test_it_gives_the_same_scores_and_scoring_changes_nothing(workspace):
    before = snapshot(workspace)
    shown = [results.folder for results in Workspace().shown()]
    (superseded,) = (results for results in Workspace().result_sets() if results.folder not in shown)
    rows = harness.report(tracker=["static", "ncc", superseded.address], json=True)
    expected = json.loads((FIXTURE / "scores.json").read_text(encoding="utf-8"))
    assert len(expected) == 5
    for row, old in zip(rows, expected, strict=True):
        metrics = old.pop("metrics")
        assert {name: row["metrics"][name] for name in metrics} == pytest.approx(metrics)
        assert {key: row[key] for key in old} == old
    assert snapshot(workspace) == before


@pytest.mark.parametrize("newer", ["settings.json", "results/*/*/manifest.json"])
@pytest.mark.parametrize(
    "line",
    [
        "run --tracker ncc --dataset smoke --workers 0",
        "tune --tracker ncc --dataset smoke --workers 0 --trials 2",
        "render --dataset smoke",
        "list",
        "remove static -y",
        "report",
    ],
)
def test_a_newer_format_is_refused_untouched(workspace, newer, line):
    path = max(workspace.glob(newer))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 3, "novelty": 1}))
    before = snapshot(workspace)
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == 1
    assert "has format 3" in result.stderr
    assert snapshot(workspace) == before


def test_it_exports_the_same_scores_and_is_left_as_it_was(workspace, tmp_path):
    before = snapshot(workspace)
    archive = harness.export_results("ncc", format="vot", protocol="reset", output=tmp_path / "ncc.zip")
    harness.import_results(archive, "smoke", workspace=tmp_path / "other")
    assert scores(workspace=tmp_path / "other") == scores(tracker="ncc", protocol="reset") != {}
    assert snapshot(workspace) == before


def test_its_sets_are_removed_whole_and_take_nothing_from_a_newer_one(workspace):
    (newer,) = harness.run("static", "smoke", name="newer", workers=0)
    expected = scores(tracker="newer")
    command("remove", "static", "ncc", "--yes")
    assert set(workspace.glob("results/smoke/*")) - {workspace / "results/smoke/.lock"} == {
        newer.folder,
        newer.shared_annotations,
    }
    assert scores() == expected


@pytest.mark.parametrize(("format", "rule"), [(1, "vot2023"), (2, "vot2020")])
def test_its_vot2020_is_todays_vot2023(workspace, format, rule):
    path = max(workspace.glob("results/*/*/manifest.json"))
    stored = json.loads(path.read_text())
    path.write_text(json.dumps(stored | {"format": format, "rules": stored["rules"] | {"overlap": "vot2020"}}))
    assert [item.rules.overlap for item in Workspace().result_sets() if item.folder == path.parent] == [rule]
