"""Mistyped names, results that cannot be scored, and the gate."""

import json
import subprocess
import sys

import numpy as np
import pytest
from support.reports import failing_at, off_by, plugin, report, sequences, store

import harness
from harness.metrics.metric import Axis
from harness.protocols.one_pass import OnePass


@pytest.fixture
def good():
    return store("good", sequences(3), off_by(1))


def write_truth_as_results(folder, rows=slice(None)):
    smoke = harness.open_dataset("smoke")
    folder.mkdir(parents=True)
    for name in smoke.select(None):
        np.savetxt(folder / f"{name}.txt", smoke.annotations(name).truth.boxes[rows], delimiter=",")
    return len(smoke.annotations(min(smoke.select(None))))


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ("--tracker god", "Did you mean good?"),
        ("--dataset smok", "Did you mean smoke"),
        ("--sequences s11", "Did you mean s1?"),
        ("--protocol rest", "Did you mean reset"),
        ("--overlap exakt", "Did you mean exact?"),
        ("--fail-under sucess=0.5", "Did you mean success"),
        ("--fail-under success", "METRIC=NUMBER"),
        ("--fail-under success=nan", "METRIC=NUMBER"),
        ("--fail-under success=0,6", "METRIC=NUMBER"),
        ("--fail-under failures=3", "use --fail-over failures=3"),
        ("--fail-over success=0.5", "use --fail-under success=0.5"),
        ("--results .", "need --dataset"),
    ],
)
def test_a_wrong_call_gets_one_line_and_writes_nothing(good, workspace, arguments, hint):
    result = report(*arguments.split(), status=2)
    assert hint in result.err
    assert (result.out, result.err.count("\n")) == ("", 1)
    assert not (workspace / "reports").exists()


def test_an_empty_workspace(workspace):
    assert "holds no results" in report(status=1).err
    assert not workspace.exists()


def test_a_count_mismatch_names_the_file_and_both_counts(tmp_path, workspace):
    length = write_truth_as_results(tmp_path / "theirs" / "short", slice(7))
    result = report("--dataset", "smoke", "--protocol", "ope", "--results", tmp_path / "theirs", status=1)
    assert all(part in result.err for part in (str(tmp_path / "theirs" / "short"), "7 rows", f"{length} frames"))
    assert (result.out, result.err.count("\n")) == ("", len(list((tmp_path / "theirs" / "short").iterdir())))
    assert not workspace.exists()


@pytest.mark.parametrize("damaged", ["annotations/s1.ref", "unsupervised/s1/s1_001.txt"])
@pytest.mark.parametrize("content", ["1,2,3,4\n", None])
def test_one_damaged_tracker_costs_only_its_own_row(good, workspace, charts, damaged, content):
    path = store("hurt", sequences(3), off_by(2)).folder / damaged
    path.write_text(content) if content else path.unlink()
    result = report(status=1)
    assert "good" in result.out
    assert "hurt on toy, ope is not scored" in result.err
    assert "hurt on toy, ope is not scored" in (workspace / "reports" / "index.html").read_text(encoding="utf-8")
    assert [row["tracker"] for row in json.loads(report("--json", status=1).out)] == ["good"]
    report("--tracker", "good")


def test_a_damaged_manifest_costs_only_its_own_set_and_older_results_do_not_pass_for_it(good, workspace, charts):
    store("hurt", sequences(3), off_by(2))
    newest = store("hurt", sequences(3), off_by(9), identity={"source": "changed"}).folder
    (newest / "manifest.json").write_text('{"label": "hu')
    result = report(status=1)
    assert "good" in result.out
    assert "not valid JSON" in result.err
    assert f"{newest.name} is not scored" in (workspace / "reports" / "index.html").read_text(encoding="utf-8")
    report("--json", "--tracker", "hurt", "--fail-under", "success=0", status=1)
    report("--json", "--tracker", "good")


class Leisurely(OnePass):
    name = "leisurely"
    family = "mine"


def test_a_plugins_protocol_metric_and_curve_reach_the_report_and_are_missed_when_gone(good, workspace, charts):
    metrics = [
        harness.Metric("drift", "Drift", lambda e: (e.runs[0].errors.distance[-1], 1), ("mine",), False),
        harness.Metric(
            "drift_curve", "Drift (px)", lambda e: (e.runs[0].errors.distance[:5], 1), ("mine",),
            axis=Axis("Frame", np.arange),
        ),
    ]  # fmt: skip
    with plugin(protocols=[Leisurely()], metrics=metrics):
        store("far", sequences(3), off_by(7), protocol="leisurely")
        store("near", sequences(3), off_by(3), protocol="leisurely")
        assert "Drift" in report("--protocol", "leisurely", "--fail-over", "drift=7").out
    assert [series.label for series in charts[0].series] == ["[3.000] near", "[7.000] far"]
    assert charts[0].series[0].y.tolist() == [0, 3, 3, 3, 3]

    result = report(status=1)
    assert "good" in result.out
    assert "near on toy, leisurely is not scored: Unknown protocol" in result.err


def test_a_metric_that_raises_costs_only_its_own_column(good, charts):
    with plugin(metrics=[harness.Metric("odd", "Odd", lambda evidence: 1 / 0)]):
        result = report(status=1)
    assert "Success" in result.out
    assert "The metric 'odd' failed (ZeroDivisionError" in result.err


def test_a_plugin_cannot_replace_a_metric_unnoticed(good):
    with plugin(metrics=[harness.Metric("success", "Success", lambda evidence: (1, 1))]):
        assert "Two plugins register the metric 'success'" in report(status=1).err


def test_trackers_with_one_label_are_told_apart(tmp_path):
    folders = [tmp_path / "2023", tmp_path / "a" / "runs", tmp_path / "b" / "runs"]
    for folder in folders:
        write_truth_as_results(folder / "KCF")
    rows = harness.report("smoke", protocol="ope", results=[*folders, folders[0]], tracker="KCF", json=True)
    assert sorted(row["tracker"] for row in rows) == sorted(["KCF (2023)", *(f"KCF ({path})" for path in folders[1:])])


def test_the_gate_checks_every_tracker_and_still_reports(good):
    store("poor", sequences(3), off_by(10))
    report("--json", "--fail-under", "success=0.3,precision=1")
    result = report("--json", "--fail-under", "success=0.6", status=1)
    assert len(json.loads(result.out)) == 2
    assert result.err == "Error: poor on toy, ope: 3 sequences: success 0.34881 is under 0.6.\n"
    with pytest.raises(harness.HarnessError, match="poor"):
        harness.report(json=True, fail_under={"success": 0.6})


def test_the_gate_on_a_metric_where_lower_is_better():
    store("t", sequences(3), failing_at(10), protocol="reset")
    report("--json", "--fail-over", "failures=3")
    assert "failures 3 is over 2" in report("--json", "--fail-over", "failures=2", status=1).err
    assert "use --fail-over robustness=0.1" in report("--json", "--fail-under", "robustness=0.1", status=1).err


def test_the_gate_fails_on_a_missing_value(good):
    assert "there is no eao to check" in report("--json", "--fail-under", "eao=0", status=1).err


def test_the_gate_fails_on_a_run_with_failed_sequences(charts):
    store("t", sequences(2), off_by(0), catalog=dict.fromkeys(["s0", "s1", "s2"]), requested=["s0", "s1", "s2"])
    assert "t has no result for s2." in report().out
    assert "no result for s2" in report("--json", "--fail-under", "success=0", status=1).err
    report("--json", "--fail-under", "success=0", "--sequences", "s0,s1")


def test_older_results_do_not_pass_the_gate_for_a_run_that_failed_throughout(good):
    store("good", [], identity={"source": "changed"}, requested=["s0"])
    assert "has finished no sequence" in report("--json").err
    assert "has finished no sequence" in report("--json", "--fail-under", "success=0", status=1).err


def test_a_tracker_without_the_chosen_sequences_does_not_vanish(good):
    store("part", sequences(1), off_by(0), catalog=dict.fromkeys(["s0", "s1", "s2"]))
    assert "part on toy, ope has no result for s2" in report("--json", "--sequences", "s2").err
    report("--json", "--sequences", "s2", "--fail-under", "success=0", status=1)


def test_json_draws_nothing(good, workspace):
    program = (
        "import sys, harness; harness.report(json=True); print({'matplotlib', 'jinja2', 'scipy'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
    assert not (workspace / "reports").exists()


def test_results_of_a_folder_that_has_moved_are_not_left_out_in_silence(tmp_path):
    store("t", sequences(2), off_by(1), dataset="folder", is_own_data=True, data=str(tmp_path / "old"))
    assert f"made on {tmp_path / 'old'} are left out" in report("--dataset", "folder", "--data", tmp_path, status=1).err
    assert len(json.loads(report("--json", "--dataset", "folder").out)) == 1
