"""The main table, quoted scores and several datasets in one report."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pytest
from support.reports import (
    configured,
    failing_at,
    needs_latex,
    off_by,
    plugin,
    report,
    sequences,
    store,
    table_of,
    typeset,
)

import harness
from harness import registry
from harness.reporting.tables.columns import metrics_of

pytestmark = pytest.mark.usefixtures("charts")
HEADER = "tracker,dataset,source,success,precision\n"


@pytest.fixture
def stored():
    """On OTB, near has a success of 0.906, mid of 0.581 and far of 0.349."""
    for label, shift in {"near": 1, "mid": 5, "far": 10}.items():
        store(label, sequences(2), off_by(shift), dataset="otb100")
    store("near", sequences(2), failing_at(20), protocol="reset", dataset="vot2018")
    store("mid", sequences(2), failing_at(shift=5), protocol="reset", dataset="vot2018")


def text_of(workspace, name):
    return (workspace / "reports" / name).read_text(encoding="utf-8")


def markdown_rows(workspace):
    lines = [line.strip("|").split("|") for line in text_of(workspace, "overview.md").splitlines() if line[:1] == "|"]
    return {cells[0].strip(): [cell.strip() for cell in cells[1:]] for cells in lines[2:]}


def quoting(tmp_path, text, more=""):
    (tmp_path / "quoted.csv").write_text(text, encoding="utf-8")
    return configured(tmp_path, f'quoted = "quoted.csv"\n{more}')


def test_each_benchmark_has_its_customary_columns_with_the_best_and_second_marked(stored, workspace):
    report()
    near = table_of(workspace, "overview")["near"]
    assert list(near) == [
        "OTB-100 AUC (%)", "OTB-100 P (%)", "VOT2018 EAO (length 40)", "VOT2018 A", "VOT2018 R ↓", "fps",
    ]  # fmt: skip
    assert near["OTB-100 AUC (%)"] == 100 * harness.report("otb100", json=True)[0]["metrics"]["success"]
    rows = markdown_rows(workspace)
    assert [(label, cells[0], cells[4], cells[5]) for label, cells in rows.items()] == [
        ("near", "**90.6**", "<ins>2.500</ins>", "100"), ("mid", "<ins>58.1</ins>", "**0.000**", "100"),
        ("far", "34.9", "-", "100"),
    ]  # fmt: skip
    assert {cells[1] for cells in rows.values()} == {"100.0"}


def test_it_goes_when_one_benchmark_is_left(stored, workspace):
    report("--dataset", "otb2015", "--dataset", "vot2018", "--tracker", "far", "--tracker", "mid")
    assert list(table_of(workspace, "overview")) == ["mid", "far"]
    report("--dataset", "otb100")
    assert not list(workspace.glob("reports/overview.*"))


def test_several_datasets_in_python_and_one_without_results(stored):
    store("other", sequences(1), off_by(0), dataset="lasot")
    rows = harness.report(["otb100", "vot2018", "otb2015"], json=True, tracker="near")
    assert [row["dataset"] for row in rows] == ["otb100", "vot2018"]
    result = report("--json", "--dataset", "lasot", "--dataset", "dtb70", status=1)
    assert "no results to report for dtb70" in result.err and len(json.loads(result.out)) == 1
    both = "--dataset", "lasot", "--dataset", "otb100"
    assert "Did you mean near" in report(*both, "--tracker", "naer", status=2).err
    gated = report(*both, "--json", "--tracker", "near", "--fail-under", "success=0", status=1)
    assert "near has no results for lasot." in gated.err
    assert "NAME=FOLDER" in report(*both, "--data", ".", status=2).err
    assert "--config" in report(*both, "--results", ".", status=2).err


def test_a_partial_score_is_never_ranked_with_full_ones(stored, workspace):
    store("part", sequences(1), off_by(0), dataset="otb100", catalog=dict.fromkeys(["s0", "s1"]))
    store("near", sequences(2, 9), off_by(0), dataset="otb100", max_frames=9)
    report()
    rows = markdown_rows(workspace)
    assert [(label, cells[0]) for label, cells in rows.items()][::3] == [("near", "**90.6**"), ("part", r"\[95.2\]")]
    *_, last = csv.reader(text_of(workspace, "overview.csv").splitlines())
    assert last[1] == "[95.2]" and "1 of 2 sequences" in last[-1]
    assert all("1 of 2 sequences" in text_of(workspace, name) for name in ("overview.tex", "overview.md"))


def test_partial_scores_alone_are_ranked_under_their_coverage_but_not_with_quoted_ones(stored, workspace, tmp_path):
    report("--sequences", "s0")
    assert "OTB-100, 1 of 2 sequences AUC (%)" in table_of(workspace, "overview")["near"]
    report("--sequences", "s0", *quoting(tmp_path, HEADER + "A,otb100,P,50,60\nB,otb100,P,40,60"))
    assert [cells[0] for cells in markdown_rows(workspace).values()][:3] == ["**50**ᵃ", "<ins>40</ins>ᵃ", r"\[58.1\]"]


def test_rows_are_renamed_ordered_grouped_and_joined(stored, workspace, tmp_path):
    store("far-vot", sequences(2), failing_at(9, 20), protocol="reset", dataset="vot2018")
    text = """
        [[benchmarks]]
        dataset = "vot2018"
        metrics = ["failures"]
        [[benchmarks]]
        dataset = "otb2015"
        name = "OTB"
        metrics = ["success"]
        headings = { success = "S" }
        percent = false
        [[trackers]]
        label = ["far", "far-vot"]
        name = "Ours"
        group = "New"
        [[trackers]]
        label = "mid"
        group = "Old"
        [table]
        columns = []
    """
    report(*configured(tmp_path, text))
    assert list(markdown_rows(workspace)) == ["*New*", "Ours", "*Old*", "mid", "", "near"]
    assert table_of(workspace, "overview")["Ours"] == {"VOT2018 Failures ↓": 4, "OTB S": pytest.approx(0.34881, 1e-4)}
    assert "Ours" in table_of(workspace, "otb100-ope/leaderboard")
    report(*configured(tmp_path, "only_listed = true" + text))
    assert list(table_of(workspace, "overview")) == ["Ours", "mid"]
    assert list(table_of(workspace, "otb100-ope/leaderboard")) == ["mid", "Ours"]


def test_a_chosen_name_never_stands_over_other_scores(stored, workspace, tmp_path):
    day = '[[benchmarks]]\ndataset = "otb100"\nprotocol = "ope"\nname = "Day"\nsequences = "s0"\n'
    night = day.replace("Day", "Night").replace("s0", "s1")
    assert "would share its columns" in report(*configured(tmp_path, day + night), status=2).err
    store("near", sequences(2), failing_at(20), protocol="reset", dataset="otb100")
    report(*configured(tmp_path, day + night.replace("ope", "reset").replace("Night", "Reset")))
    assert "on Day, 1 of 2 sequences; Reset, 1 of 2 sequences" in text_of(workspace, "overview.md")
    report(*configured(tmp_path, day), "--protocol", "reset")
    assert "on Day, reset, 1 of 2 sequences" in text_of(workspace, "overview.md")


def test_costs_are_columns_and_other_parameters_are_noted(workspace):
    for dataset, memory in {"otb100": 2e8, "lasot": 3e8}.items():
        cost = {"parameters": 92_100_000, "flops": 21_500_000_000, "host_memory": memory}
        store(
            "t", sequences(1), off_by(1), dataset=dataset, provenance={"cost": cost}, identity={"params": {"a": memory}}
        )
    store("bare", sequences(1), off_by(2), dataset="lasot")
    assert "t: Params (M) 92.1, FLOPs (G) 21.5, Host memory (MB) 200." in report().out
    assert [cells[-3:] for cells in markdown_rows(workspace).values()] == [["92.1", "21.5", "300"], ["-"] * 3]
    assert table_of(workspace, "otb100-ope/leaderboard")["t"]["Host memory (MB)"] == 200
    assert harness.report("lasot", json=True)[0]["cost"]["host_memory"] == 3e8
    assert "t across benchmarks: The parameters are not the same" in text_of(workspace, "overview.tex")


@pytest.mark.parametrize("changed", ["identity", "inputs"])
def test_a_row_from_two_versions_of_a_tracker_says_so(workspace, changed):
    def run(dataset, version):
        key = {"identity": "source", "inputs": "file /net.pth"}[changed]
        store("t", sequences(1), off_by(1), dataset=dataset, **{changed: {key: version}})

    run("otb100", "old")
    run("lasot", "new")
    assert "of t changed between benchmarks" in report().err
    assert all("The code or the weights" in text_of(workspace, f"overview.{end}") for end in ("tex", "csv"))
    report("--dataset", "lasot")
    assert "The code or the weights" not in text_of(workspace, "index.html")


def test_quoted_scores_are_marked_replace_nothing_and_can_be_left_out(stored, workspace, tmp_path):
    rows = "near,trackingnet,the server,80.10,\nmid,otb100,Paper B,0.95,\nNew,OTB-100,Paper B,0.5,0.7\n"
    arguments = quoting(tmp_path, HEADER + rows)
    report(*arguments)
    rows = markdown_rows(workspace)
    assert (rows["near"][5], rows["mid"][0], rows["mid ᵇ"][0], rows["New"][0]) == ("80.10ᵃ", "58.1", "**95**ᵇ", "50ᵇ")
    assert "Quoted from the server: TrackingNet AUC (%)." in text_of(workspace, "overview.csv")
    assert "quoted from Paper B" in text_of(workspace, "overview.tex")
    assert table_of(workspace, "otb100-ope/leaderboard")["New ᵇ"]["Success"] == 0.5
    report(*arguments, "--no-quoted")
    assert not [path for path in workspace.glob("reports/**/*.*") if b"Paper B" in path.read_bytes()]


@pytest.fixture
def paper(tmp_path):
    """A plugin that quotes a score on OTB-100 and one on LaSOT."""
    rows = ["table dataset protocol tracker success", "1 otb100 ope Old 0.99", "2 lasot ope Old 0.5"]
    (tmp_path / "scores.tsv").write_text("\n".join(rows).replace(" ", "\t"))
    with plugin(papers=[harness.Paper("A paper", "§", tmp_path / "scores.tsv")]):
        yield


def test_a_plugins_scores_stand_only_beside_full_scores_under_the_benchmarks_rules(stored, paper, workspace):
    store("near", sequences(2), off_by(1), dataset="dtb70")
    report("--quoted")
    assert "**99**§" in markdown_rows(workspace)["Old"]
    for arguments in [["--quoted", "--rules", "pytracking"], ["--quoted", "--sequences", "s0"], []]:
        report(*arguments)
        assert "Old" not in markdown_rows(workspace)


def test_a_plugins_scores_hide_no_mistake_and_can_be_left_out(stored, paper, workspace, tmp_path):
    assert "no results to report for lasot" in report("--dataset", "otb100", "--dataset", "lasot", status=1).err
    listed = '[[trackers]]\nlabel = "Old"'
    assert "Unknown tracker 'Old'" in report(*configured(tmp_path, listed), status=2).err
    report(*configured(tmp_path, f"papers = true\n{listed}"), "--no-quoted")
    assert "Old" not in markdown_rows(workspace)


@pytest.mark.parametrize(
    "text",
    [
        "tracker,dataset,source,success,parameters\nA,otb100,P,0.691,25100000",
        'tracker,year,dataset,source,AUC,parameters\nA,2020,otb100,P,69.1,"25,100,000"',
        "\ufeffMy table;;\r\n\r\nTracker;Dataset;Source;Success (%);Parameters;\r\nA;OTB-100;P;69,1;25,1 M;\r\n;;;\r\n",
        '"tracker";"dataset";"source";"AUC (%)";"Params (M)"\n"A";"otb100";"P";69.1;25.1',
        "source\ttracker\tdataset\tsuccess\tprecision\tparameters\nP\t A \totb2015\t69.1%\t-\t\nP\tA\t\t\t\t25.1M",
    ],
)
def test_quoted_scores_as_people_write_them(stored, workspace, tmp_path, text):
    report(*quoting(tmp_path, text))
    row = table_of(workspace, "overview")["A"]
    assert (row["OTB-100 AUC (%)"], row["OTB-100 P (%)"], row["Params (M)"]) == (69.1, None, 25.1)


def test_a_heading_means_what_its_unit_and_the_rows_benchmark_say(stored, workspace, tmp_path):
    rows = "A,votlt2020,P,69.5,\nA,davis2017-val,P,88.1,\nA,got10k-val,P,,0.9"
    report(*quoting(tmp_path, f"tracker,dataset,source,F,SR0.75 (%)\n{rows}"))
    found = {heading: value for heading, value in table_of(workspace, "overview")["A"].items() if value}
    assert found == {"VOT-LT2020 F": 0.695, "DAVIS 2017 val F (%)": 88.1, "GOT-10k val SR0.75 (%)": 0.9}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("tracker,dataset,success\nA,otb100,0.5", "needs a header"),
        ("tracker,dataset,source,sucess\nA,otb100,P,0.5", "Did you mean success"),
        (HEADER + "A,otb10,P,0.5", "line 2: Unknown dataset 'otb10'"),
        (HEADER + "A,vot2018,P,0.5", "vot2018 has no success under reset"),
        (HEADER + "A,otb100,,0.5", "source is missing"),
        (HEADER + "A,otb100,P,69,1,80,2", "has no column"),
        (HEADER + 'A,otb100,"P,0.5\nB,otb100,P,0.6', "line 3: A quotation mark"),
        (HEADER + "A,otb100,P,691", "out of range"),
        (HEADER + "A,otb100,P,69.1*", "not a plain number"),
        (HEADER + "A,otb100,P,69.1\nB,otb100,P,0.9", "0.9 on line 3 may be one too"),
        (HEADER + "A,otb100,P,69.1\nA,otb100,P,70", "line 3: An earlier line"),
        ("tracker,dataset,source,parameters\nA,,P,25.1", "as in 25.1M"),
        ("tracker;dataset;source;fps\nA;;P;1,200", "thousands or decimals"),
    ],
)
def test_a_doubtful_quotation_is_refused(tmp_path, text, words):
    assert words in report(*quoting(tmp_path, text), status=2).err


def test_every_benchmarks_customary_metrics_are_its_own_and_every_metric_is_explained():
    for benchmark in registry.described("dataset"):
        metrics = metrics_of(benchmark.name, benchmark.protocol)
        assert benchmark.name == "folder" or benchmark.customary_metrics
        assert dict(benchmark.customary_metrics).keys() <= metrics.keys()
        assert {name for name, metric in metrics.items() if not metric.explanation} == {"init_ms", "decode_ms"}


@needs_latex
@pytest.mark.skipif("HARNESS_TEST_DATA" not in os.environ, reason="needs published results")
def test_published_results_give_a_main_table_that_compiles(workspace, tmp_path):
    data = Path(os.environ["HARNESS_TEST_DATA"])
    folders = {"dtb70": "benchmarks/dtb70", "uav123": "benchmarks/uav123", "vot2016": "published/vot2016"}
    folders |= {"vot2019": "benchmarks/vot2019"}
    text = "".join(
        f"[[benchmarks]]\ndataset = '{name}'\ndata = '{data / own}/sequences'\nresults = '{data / own}/results'\n"
        for name, own in folders.items()
    )
    report("--no-pictures", *configured(tmp_path, text))
    lines = typeset(workspace / "reports", r"\input{overview}").splitlines()
    assert next(line for line in lines if "AutoTrack" in line).split()[1:5] == ["47.9", "71.7", "47.2", "68.9"]
    assert "Type 3" not in subprocess.check_output(["pdffonts", workspace / "reports" / "paper.pdf"], text=True)
