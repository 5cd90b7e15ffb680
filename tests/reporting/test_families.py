"""The report under the protocols with absences, masks and several targets."""

import json

import numpy as np
import pytest
from support.reports import page_data, report, sequences, store
from support.segmenters import Oracle, StillMask

import harness
from harness.geometry.regions import Code


def run_on_the_pair(protocol):
    for name, tracker in {"oracle": Oracle, "still": StillMask}.items():
        harness.run(tracker, "smoke", name=name, protocol=protocol, sequences="pair", workers=0)


def test_long_term_plots_carry_the_f_score_and_mark_where_it_is_taken(charts):
    run_on_the_pair("longterm")
    assert "No confidences from still," in report().out
    metrics = harness.report(json=True)[0]["metrics"]
    by_name = {chart.name: chart for chart in charts}
    f_score, both = by_name["f_score_curve"].series[0], by_name["precision_recall_curve"].series[0]
    assert f_score.label == both.label == f"[{metrics['f_score']:.3f}] oracle"
    assert f_score.y[f_score.marked] == metrics["f_score"] > 0.95
    assert (both.x[both.marked], both.y[both.marked]) == (metrics["tracking_recall"], metrics["tracking_precision"])


def test_vots_has_a_quality_plot_and_a_timeline_for_each_target(charts, workspace):
    run_on_the_pair("vots")
    assert "ADQ: absent frames" in " ".join(report().out.split())
    assert [chart.title for chart in charts[:2]] == ["Quality plot", "Accuracy and robustness"]
    runs = page_data(workspace)["sequences"][0]["runs"]
    assert [(run["tracker"], run["target"], run["absent"], run["reportedAbsent"]) for run in runs] == [
        (0, "1", [[14, 27]], [[14, 27]]), (0, "2", [], []), (1, "1", [[14, 27]], []), (1, "2", [], []),
    ]  # fmt: skip
    assert [list(run["values"]) for run in runs] == [["confidence"], ["confidence"], [], []]
    assert "picture" in runs[2]["failures"][0]


def test_a_true_answer_of_absent_earns_full_quality():
    run_on_the_pair("vots")
    assert harness.report(json=True)[0]["metrics"]["quality"] == pytest.approx(39 / 40)  # the first frame is a 0


def test_gates_on_vots_scores_face_the_right_way():
    run_on_the_pair("vots")
    limits = "--json", "--fail-under", "adq=0.9,robustness=0.9", "--fail-over", "dre=0.1"
    report("--tracker", "oracle", *limits)
    assert all(words in report(*limits, status=1).err for words in ("adq 0 is under", "robustness 0.", "is over 0.1"))
    assert "Lower is better" in report("--fail-under", "nre=0.1", status=2).err


def test_a_missing_adq_is_explained_and_passes_no_gate(charts):
    harness.run(StillMask, "smoke", protocol="vots", sequences="spin", workers=0)
    printed = report("--fail-under", "adq=0", status=1)
    assert "No ADQ" in " ".join(printed.out.split()) and "no adq to check" in printed.err


@pytest.mark.parametrize(("protocol", "metric"), [("longterm", "f_score"), ("vots", "quality")])
def test_statistics_and_breakdown(protocol, metric):
    items = sequences(8, tags={"late": np.arange(40) > 20})
    for label, step in {"near": 0.2, "far": 2}.items():
        rows = lambda item, step=step: [Code.INITIALISED] + [(10 + step * (1 + int(item.name[1])), 10, 20, 20)] * 39  # noqa: E731
        store(label, items, rows, protocol=protocol, values={"confidence": (0, 1)})
    near, far = json.loads(report("--json", "--statistics", "--breakdown").out)
    low, high = far["intervals"][metric]
    assert low < far["metrics"][metric] < high < near["metrics"][metric]
    assert (far["comparison"]["metric"], far["comparison"]["verdict"]) == (metric, "worse")
    assert far["by_sequence"]["s0"][metric] > far["by_tag"]["late"][metric] > far["by_sequence"]["s7"][metric]


def test_redetection_pictures_show_the_canvas(charts, workspace):
    harness.run("static", "smoke", protocol="redetection", sequences="jump", max_frames=12, workers=0)
    assert "Redetected" in report().out
    assert [picture["size"] for picture in page_data(workspace)["pictures"]] == [[768, 480]]


def test_multi_start_with_masks_says_how_its_pictures_show_them(charts, workspace):
    run_on_the_pair("multistart")
    report()
    assert {"eao_curve", "accuracy_robustness"} <= {chart.name for chart in charts}
    assert "enclosing box" in page_data(workspace)["note"]
