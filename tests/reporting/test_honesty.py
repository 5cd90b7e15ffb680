"""What qualifies a score goes wherever the score goes."""

import json
from dataclasses import replace

import numpy as np
import pytest
from support.reports import TRUTH, failing_at, off_by, report, sequence, sequences, store

import harness
from harness import registry
from harness.reporting.figures.drawing import draw

CATALOG = {f"s{number}": None for number in range(8)}


def files_of(workspace, pattern):
    found = {path.name: path.read_text(encoding="utf-8") for path in (workspace / "reports").glob(pattern)}
    assert found
    return found


def tables_of(workspace):
    return {
        name: text for kind in ("tex", "md", "csv", "json") for name, text in files_of(workspace, f"*/*.{kind}").items()
    }


@pytest.mark.parametrize(
    ("count", "max_frames", "words"), [(6, None, "6 of 8 sequences"), (8, 40, "8 sequences, first 40 frames only")]
)
def test_a_partial_score_says_so_everywhere(workspace, charts, count, max_frames, words):
    items = sequences(count, attributes=("OCC",), tags={"blur": np.arange(40) > 9})
    for label in "ab":
        runs = [lambda item: failing_at(10 + int(item.name[1]), shift=int(item.name[1]))(item), failing_at()]
        store(label, items, *runs, protocol="reset", catalog=CATALOG, max_frames=max_frames)

    assert words in report().out
    [row, _] = json.loads(report("--json").out)
    assert (row["complete"], row["coverage"], row["sequences"], row["total_sequences"]) == (False, words, count, 8)
    assert words in files_of(workspace, "index.html")["index.html"]
    tables = tables_of(workspace)
    assert len(tables) == 7 * 4
    assert [name for name, text in tables.items() if words not in text] == []
    assert all(words in line for line in tables["leaderboard.csv"].splitlines()[1:])
    assert len(charts) == 6
    assert all(words in chart.subtitle for chart in charts)
    assert words in draw(charts[0])["svg"].decode()


def test_only_the_same_sequences_are_ranked_together(charts):
    items = sequences(8)
    store("full", items, off_by(9))
    store("first-half", items[:4], off_by(0), catalog=CATALOG)
    store("other-half", items[3:7], off_by(1), catalog=CATALOG)
    store("short", [item.shortened(9) for item in items], off_by(0), max_frames=9)
    report()
    assert [len(chart.series) for chart in charts if chart.name == "success_curve"] == [1, 1, 1, 1]
    assert harness.report(json=True)[0]["tracker"] == "full"

    rows = harness.report(json=True, common=True, tracker=["full", "first-half"])
    assert [(row["tracker"], row["coverage"]) for row in rows] == [
        ("first-half", "4 of 8 sequences"),
        ("full", "4 of 8 sequences"),
    ]


def test_a_cut_eao_is_never_called_plain_eao(workspace, charts):
    items = sequences(tags={"blur": np.arange(40) > 9})
    store("t", items, failing_at(20), protocol="reset", rules=harness.Rules(eao_interval=(30, 90)))
    assert "not the benchmark's EAO, which is over 30-90" in report().out
    [row] = harness.report(json=True)
    assert row["eao_interval"] == [30, 40]
    assert "not the benchmark's" in row["eao_note"]
    assert all("EAO (cut to 30-40)" in text for text in files_of(workspace, "*/leaderboard.csv").values())
    assert all("EAO (cut to 30-40)" in text for text in files_of(workspace, "*/by-tag.*").values())
    showing = [chart for chart in charts if chart.name != "accuracy_robustness"]
    assert len(showing) == 4
    assert all("EAO (cut to 30-40)" in (chart.x_label, chart.y_label, chart.legend_title) for chart in showing)


def test_sequences_too_short_have_no_eao_and_are_ranked_by_failures(charts):
    rules = harness.Rules(eao_interval=(100, 200))
    store("tight-but-fragile", sequences(), failing_at(20), protocol="reset", rules=rules)
    store("loose-but-steady", sequences(), failing_at(shift=5), protocol="reset", rules=rules)
    printed = report().out
    assert "No EAO: it needs lengths 100-200" in printed
    assert "Ranked by failures." in printed
    assert [(row["tracker"], row["metrics"]["eao"]) for row in harness.report(json=True)] == [
        ("loose-but-steady", None),
        ("tight-but-fragile", None),
    ]
    assert "No EAO" in next(chart.footnote for chart in charts if chart.name == "eao_curve")


def test_eao_of_an_attribute_stops_at_its_longest_sequence(workspace, charts):
    items = [sequence(name, length, attributes=(name,)) for name, length in (("long", 60), ("mid", 30), ("tiny", 12))]
    store("t", items, failing_at(), protocol="reset", rules=harness.Rules(eao_interval=(20, 50)))
    scores = harness.report(json=True, breakdown=True)[0]["by_attribute"]
    assert {name: (own["eao"], own.get("eao_note")) for name, own in scores.items()} == {
        "long": (1, None),
        "mid": (1, "EAO cut to lengths 20-30"),
        "tiny": (None, "too short for EAO"),
    }
    report()
    assert "mid (1 sequence; EAO cut to lengths 20-30)" in charts[-1].rows
    assert all("20-30" in text for text in files_of(workspace, "*/by-attribute.*").values())


def test_eao_of_a_tag_weighs_each_segment_by_its_tagged_share():
    items = [sequence("all", tags={"blur": np.ones(40, bool)}), sequence("some", tags={"blur": np.arange(40) < 10})]
    runs = {"all": failing_at(), "some": failing_at(shift=5)}  # overlaps 1 and 0.6
    store("t", items, lambda item: runs[item.name](item), protocol="reset", rules=harness.Rules(eao_interval=(20, 30)))
    [row] = harness.report(json=True, breakdown=True)
    assert row["by_tag"]["blur"]["eao"] == pytest.approx((1 + 0.25 * 0.6) / 1.25)


def test_quoted_scores_stand_only_beside_the_whole_benchmark_by_its_own_rule(workspace, charts):
    items = sequences(8, size=(64, 64))
    rules = replace(registry.find("dataset", "vot2017").rules, eao_interval=(20, 30))
    store("mine", items, failing_at(), protocol="reset", rules=rules, dataset="vot2017")
    printed = report().out
    assert "SiamFC † 0.188 0.50 - - 2.05" in " ".join(printed.split())
    assert "quoted from Table 3" in printed
    assert "SiamMCF †" in next(chart.rows for chart in charts if chart.name == "eao_rank")
    assert [row["tracker"] for row in harness.report(json=True)] == ["mine"]
    assert not any("SiamFC" in text for text in tables_of(workspace).values())
    report("--quoted")
    assert all("SiamFC" in text for text in files_of(workspace, "*/leaderboard.*").values())
    assert "SiamFC" not in report("--no-quoted").out + files_of(workspace, "index.html")["index.html"] + repr(charts)
    assert "†" not in report("--sequences", "s0,s1").out
    exact = report("--overlap", "exact").out
    assert "†" not in exact
    assert "vot2017, reset, exact overlap" in exact


def test_batched_throughput_is_never_a_streams_fps(charts):
    store("alone", sequences(), off_by(1))
    store("batched", sequences(), off_by(2), batched=True)
    assert "not the speed of one" in report().out
    assert harness.report(json=True)[1]["metrics"]["fps"] is None
    plotted = {chart.name: [series.label for series in chart.series] for chart in charts}
    assert (plotted["speed"], plotted["throughput"]) == (["alone"], ["batched"])


@pytest.mark.parametrize("is_declared", [True, False])
def test_a_test_set_gets_a_note_and_no_score(workspace, charts, is_declared):
    hidden = harness.Sequence("test", harness.Regions.of([TRUTH] + [(np.nan,) * 4] * 9))
    store("t", [hidden], off_by(0), rules=harness.Rules(hidden_truth=is_declared))
    assert "No score" in report().out
    [row] = harness.report(json=True)
    assert {name for name, value in row["metrics"].items() if value is not None} <= {"fps", "init_ms"}
    assert "No score" in row["note"]
    assert "No score" in files_of(workspace, "index.html")["index.html"]
    assert charts == []


def test_tags_and_attributes_that_were_edited_between_runs_are_not_compared(workspace, charts):
    early, late = np.arange(40) < 20, np.arange(40) >= 20
    store("before", [sequence("s", attributes=("OCC",), tags={"same": early, "moved": early})], off_by(1))
    store("after", [sequence("s", tags={"same": early, "moved": late, "new": late})], off_by(2))
    assert "No scores for OCC, moved, new" in report().out
    (table,) = workspace.glob("reports/*/by-[at]*.json")
    assert json.loads(table.read_text())["columns"] == ["same (20 frames)"]


def test_tables_of_one_title_say_why_there_are_two(charts):
    store("before", [sequence("s")], off_by(1))
    assert "Not comparable" not in report().out
    store("after", [replace(sequence("s"), truth=sequence("s").truth.shifted(3))], off_by(1))
    assert report().out.count("Not comparable with the other table") == 2


def test_scores_under_other_rules_are_not_ranked_together(charts):
    store("usual", sequences(2), off_by(1))
    store("rounded", sequences(2), off_by(1), rules=harness.Rules(round_boxes=True))
    assert report().out.count("toy, ope: 2 sequences") == 2
