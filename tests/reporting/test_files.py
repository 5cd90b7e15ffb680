"""The figures and tables that a report leaves on disk."""

import csv
import io
import json
import subprocess
import unicodedata
from xml.etree import ElementTree

import numpy as np
import pytest
from support.reports import (
    AWKWARD_NAMES,
    configured,
    failing_at,
    needs_latex,
    off_by,
    page_data,
    report,
    sequences,
    store,
    typeset,
)

import harness
from harness.reporting.figures.chart import Chart, Series
from harness.reporting.figures.parallel import draw_all
from harness.reporting.styles import tracker_styles
from harness.workspace.store import Workspace


@pytest.fixture
def awkward(workspace, charts):
    """The folder of a board whose trackers and attributes have names that some format would interpret."""
    for shift, name in enumerate(AWKWARD_NAMES):
        store(name, sequences(1, attributes=tuple(AWKWARD_NAMES)), off_by(shift))
    printed = report().out
    assert all(name in printed for name in AWKWARD_NAMES)
    return workspace / "reports" / "toy-ope"


def test_names_stay_text_in_tables(awkward):
    rows = list(csv.reader(io.StringIO((awkward / "leaderboard.csv").read_text())))
    assert [row[0] for row in rows[1:]] == ["<b>x</b>", "'=1+1", "a_b&c%", "$x$", "</script>|[\\{", "Ωμέγα Жук"]
    assert "'=1+1" in next(csv.reader(io.StringIO((awkward / "by-sequence.csv").read_text())))
    assert [row["name"] for row in json.loads((awkward / "leaderboard.json").read_text())["rows"]] == AWKWARD_NAMES
    latex, markdown = ((awkward / f"leaderboard.{suffix}").read_text() for suffix in ("tex", "md"))
    assert all(text in latex for text in (r"\textless{}b\textgreater{}x", r"a\_b\&c\%", r"\$x\$"))
    assert all(text in markdown for text in (r"\<b\>x", r"a\_b\&c%", r"\$x\$", r"\|\[\\{"))


@needs_latex
def test_latex_typesets_the_names_as_they_are(awkward):
    text = typeset(awkward, "".join(rf"\input{{{path.name}}}" for path in awkward.glob("*.tex")))
    letters = unicodedata.normalize("NFKC", text)  # TeX's fonts have the signs for ohm and micro
    assert all(name in letters for name in ("<b>x</b>", "=1+1", "b&c%", "$x$", "Ωμ"))
    assert "U+" not in text and "WNCYR10" in subprocess.check_output(["pdffonts", awkward / "paper.pdf"], text=True)


@needs_latex
def test_a_long_and_wide_table_is_typeset_whole_in_two_columns(workspace, charts):
    items = sequences(45, 3)
    for number in range(15):
        store(f"t{number}x", items, off_by(number))
    report()
    text = typeset(workspace / "reports" / "toy-ope", r"\input{by-sequence}")
    assert all(text.split().count(f"s{number}") == 2 for number in range(45))
    assert all(text.split().count(f"t{number}x") == 2 for number in range(15))


@needs_latex
def test_a_letter_that_pdflatex_has_no_font_for_is_named_and_stops_nothing(workspace, charts):
    store("跟踪 café", sequences(1), off_by(0))
    assert "no font for 跟踪" in report().err
    assert "[U+8DDF][U+8E2A] caf" in typeset(workspace / "reports" / "toy-ope", r"\input{leaderboard}")


def test_names_stay_text_in_every_kind_of_figure(awkward, charts):
    kinds = {chart.kind: chart for chart in charts}
    assert len(kinds) == 5
    for drawn in draw_all(list(kinds.values())):
        lines = list(ElementTree.fromstring(drawn["svg"]).itertext())
        assert all(any(line.endswith(name) for line in lines) for name in AWKWARD_NAMES)
        assert drawn["png"].startswith(b"\x89PNG")
        assert drawn["pdf"].startswith(b"%PDF")
        assert b"/Type3" not in drawn["pdf"]


def test_figures_drawn_in_several_processes_come_back_in_order(workspace, monkeypatch):
    monkeypatch.setattr("harness.reporting.figures.parallel._CHARTS_WORTH_A_PROCESS", 1)
    series = [Series("t", tracker_styles("t", Workspace())["t"], np.zeros(1), np.zeros(1))]
    planned = [Chart("", "points", f"Chart {number}", "", "", "", series) for number in range(3)]
    assert all(chart.title.encode() in own["svg"] for chart, own in zip(planned, draw_all(planned), strict=True))


def test_curves_carry_their_scores_and_the_a_r_plot_is_vots(charts):
    store("t", sequences(1), failing_at(20, shift=5), protocol="reset")
    store("t", sequences(1), off_by(5))
    report()
    plotted = {chart.name: chart.series[0] for chart in charts}
    point = plotted["accuracy_robustness"]
    assert (*point.x, *point.y) == pytest.approx((np.exp(-30 / 40), 0.6))
    assert plotted["precision_curve"].label == "[1.000] t"
    assert plotted["precision_curve"].y[[4, 5]] == pytest.approx([1 / 40, 1])


def test_stale_files_go_and_the_users_own_stay(workspace, charts):
    store("t", sequences(1), off_by(0))
    store("t", sequences(1), failing_at(), protocol="reset")
    store("t", sequences(1, 9), failing_at(), protocol="reset", max_frames=9)
    report()
    reports = workspace / "reports"
    own = [reports / "notes.txt", reports / "toy-reset" / "mine.pdf", reports / "toy-reset" / "leaderboard.tex"]
    for path in own:
        path.write_text("mine")
    report("--protocol", "ope")
    assert all(path.read_text() == "mine" for path in own)
    assert sorted((reports / "toy-reset").iterdir()) == sorted(own[1:])
    assert not (reports / "toy-reset-first-9").exists()
    assert "kept as leaderboard.edited-1.tex" in report().err
    assert [path.read_text() for path in reports.rglob("*.edited-*")] == ["mine"]


@pytest.mark.parametrize("protocol", ["ope", "reset"])
def test_nothing_is_deleted_or_replaced_through_a_link(workspace, tmp_path, charts, protocol):
    store("t", sequences(1), off_by(0))
    store("t", sequences(1), failing_at(), protocol="reset")
    report()
    paper = (workspace / "reports" / "toy-reset").rename(tmp_path / "paper")
    (workspace / "reports" / "toy-reset").symlink_to(paper)
    (paper / "leaderboard.tex").write_text("mine")
    before = {path: path.read_bytes() for path in paper.rglob("*.*")}
    report("--protocol", protocol)
    assert {path: path.read_bytes() for path in paper.rglob("*.*")} == before


def test_a_report_that_fails_leaves_the_last_one_whole(workspace, charts, monkeypatch):
    def contents():
        return {path: path.read_bytes() for path in (workspace / "reports").rglob("[!.]*.*")}

    store("t", sequences(1), off_by(0))
    report()
    before = contents()
    store("u", sequences(1), off_by(1))
    write = type(workspace).write_bytes

    def fill_the_disk(path, content):
        if path.suffix == ".html":
            raise OSError("No space left on device")
        return write(path, content)

    monkeypatch.setattr(type(workspace), "write_bytes", fill_the_disk)
    assert "No space left" in report(status=1).err
    assert contents() == before


def test_a_tracker_keeps_its_style_across_figures_and_reports(charts):
    def styles_of(label):
        return {series.style for chart in charts for series in chart.series if series.label.endswith(label)}

    store("old", sequences(1), off_by(5))
    store("old", sequences(1), failing_at(), protocol="reset")
    report()
    [first] = styles_of("old")
    store("better", sequences(1), off_by(0))
    report()
    assert styles_of("old") == {first} != styles_of("better")
    assert tracker_styles(["old"], Workspace()) == {"old": first}


def test_forty_trackers_have_forty_lines_and_markers_and_any_ten_have_ten_colours():
    labels = [f"t{number}" for number in range(40)]
    styles = tracker_styles(labels, Workspace(), remember=True).values()
    assert len({(style.colour, style.dashes) for style in styles}) == 40
    assert len({(style.colour, style.marker) for style in styles}) == 40
    assert len({style.colour for style in tracker_styles(labels[::4], Workspace()).values()}) == 10


def test_the_terminal_table_fits_a_hundred_columns(charts):
    for label, batched in (("siammcf-fast", True), ("dat:keep=0.5", False)):
        runs = lambda item: failing_at(10 + int(item.name[1]))(item)  # noqa: E731
        store(label, sequences(), runs, protocol="reset", batched=batched)
    assert max(map(len, report().out.splitlines())) <= 100


def test_pictures_are_limited_and_can_be_left_out(workspace, charts, monkeypatch):
    smoke = harness.open_dataset("smoke")
    store("lost", [smoke.annotations(name) for name in smoke.select(None)], off_by(500), dataset="smoke")
    monkeypatch.setattr("harness.reporting.page.pictures.BYTES_ON_A_PAGE", 1)
    report()
    assert len(page_data(workspace)["pictures"]) == 1
    assert "no room for more pictures" in page_data(workspace)["note"]
    report("--no-pictures")
    assert page_data(workspace)["pictures"] == []


def test_timelines_are_thinned_to_fit_the_page_and_keep_their_dips(workspace, charts, monkeypatch):
    store("t", sequences(2, 1000), lambda item: [*off_by(0)(item)[:500], (99, 99, 5, 5), *off_by(0)(item)[501:]])
    monkeypatch.setattr("harness.reporting.page.timelines.POINTS_ON_A_PAGE", 200)
    report()
    assert page_data(workspace)["sequences"][0]["runs"][0]["levels"] == "Z" * 50 + "(" + "Z" * 49


def test_only_figures_that_changed_are_drawn_again(workspace, tmp_path, monkeypatch):
    def drawn_by(*arguments):
        drawn.clear()
        report(*arguments)
        return {(chart.subtitle.split(":")[0], chart.name) for chart in drawn}

    def draw(planned):
        drawn.extend(planned)
        return [dict.fromkeys(("svg", "pdf", "png"), repr(chart).encode()) for chart in planned]

    drawn = []
    monkeypatch.setattr("harness.reporting.folder.draw_all", draw)
    store("t", sequences(1), off_by(1))
    store("t", sequences(1), failing_at(), protocol="reset")
    everything = drawn_by()
    untouched = workspace / "reports" / "toy-reset" / "eao-curve.pdf"
    date = untouched.stat().st_mtime_ns
    assert drawn_by() == set()
    store("u", sequences(1), off_by(2))
    assert drawn_by() == {item for item in everything if item[0] == "toy, ope"} != set()
    assert untouched.stat().st_mtime_ns == date
    untouched.write_text("mine")
    assert drawn_by() == {("toy, reset", "eao_curve")}
    assert drawn_by(*configured(tmp_path, "[figures]\nfont_size = 9")) == everything
