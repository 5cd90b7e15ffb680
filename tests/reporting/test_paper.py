"""The ablation, losses, strips, sweeps, curves and the look of figures."""

import csv
import io
import json
import subprocess

import numpy as np
import pytest
from PIL import Image
from support.reports import (
    TRUTH,
    configured,
    failing_at,
    needs_latex,
    off_by,
    report,
    sequence,
    sequences,
    store,
    table_of,
    typeset,
)

import harness
from harness.reporting.figures.drawing import draw

AWAY = (200.0, 140.0, 10.0, 10.0)


def named(charts, name):
    return next(chart for chart in charts if chart.name == name)


def store_variants():
    shifts = {"t": [5] * 8, "t:rate=2": [1, 2] * 4, "t:deep=true": [3, 7] * 4, "other": [0] * 8}
    params = {"t": {}, "t:rate=2": {"rate": 2}, "t:deep=true": {"deep": True}}
    for label, own in shifts.items():
        settings = {"rate": 1, "deep": False, "same": 0} | params[label] if label in params else {"size": 3}
        rows = lambda item, own=own: off_by(own[int(item.name[1])])(item)  # noqa: E731
        store(label, sequences(8), rows, dataset="otb100", identity={"params": settings})


def test_the_ablation_has_the_parameters_that_differ_the_change_and_a_verdict(workspace, charts):
    store_variants()
    assert "Ablation against t" in report("--baseline", "t").out
    rows = table_of(workspace, "ablation")
    assert [list(row.values())[:2] + list(row.values())[4:] for row in rows.values()] == [
        ["1", "no", None], ["1", "yes", "noise"], ["2", "no", "better"],
    ]  # fmt: skip
    better = rows["t:rate=2"]
    assert better["OTB-100 Change"] == pytest.approx(better["OTB-100 AUC (%)"] - rows["t"]["OTB-100 AUC (%)"])
    assert "corrected for 2 comparisons" in (workspace / "reports" / "ablation.tex").read_text()
    assert "too few sequences to tell any change" in report("--baseline", "t", "--sequences", "s0,s1").out
    report()
    assert not list(workspace.glob("reports/ablation.*"))


def test_variants_stay_out_of_the_main_table_and_a_partial_one_is_not_compared(workspace, tmp_path, charts):
    store_variants()
    store("half", sequences(4), off_by(0), dataset="otb100", catalog={f"s{n}": None for n in range(8)})
    text = "only_listed = true\n[[trackers]]\nlabel = 't'\nname = 'Base'\n[ablation]\nbaseline = 'Base'\ntrackers = "
    report(*configured(tmp_path, text + "['half', 't:rate=2']\nheadings = { rate = 'λ' }"))
    rows = table_of(workspace, "ablation")
    assert (list(rows), list(table_of(workspace, "overview"))) == (["Base", "half", "t:rate=2"], ["Base"])
    assert (rows["half"]["OTB-100 Change"], rows["t:rate=2"]["λ"]) == (None, "2")
    assert "Not scored on the same sequences" in (workspace / "reports" / "ablation.csv").read_text(encoding="utf-8")
    assert "There is no ablation" in report(*configured(tmp_path, text + "['half']"), status=1).err


def test_losses_give_the_frame_of_the_loss_that_the_baseline_does_not_share(workspace, charts):
    def lost(spans):
        return lambda item: [AWAY if any(n in own for own in spans.get(item.name, ())) else TRUTH for n in range(40)]

    items = [sequence("a", first_frame=101), sequence("b"), sequence("c"), sequence("d")]
    store("base", items, lost({"a": [range(2, 18)], "c": [range(9, 40)]}))
    store("mine", items, lost({"a": [range(2, 18), range(30, 40)], "b": [range(7, 9)]}))
    report("--baseline", "base")
    rows = table_of(workspace, "toy-ope/losses-mine")
    assert [(name, row["Frame"], row["Lost"]) for name, row in rows.items()] == [("a", 131, "yes"), ("b", 8, "no")]
    assert rows["a"]["Gap"] == pytest.approx(-10 / 40 * 20 / 21)


def test_under_reset_a_loss_is_the_first_failure_of_its_own(workspace, charts):
    store("base", sequences(1), failing_at(8), protocol="reset")
    store("mine", sequences(1), failing_at(7, 25), protocol="reset")
    report("--baseline", "base")
    assert table_of(workspace, "toy-reset/losses-mine")["s0"] == {
        "mine": 2, "base": 1, "Gap": 1, "Frame": 26, "Lost": "yes",
    }  # fmt: skip


@pytest.fixture
def captions(monkeypatch, charts):
    """Of each frame that is drawn. One tracker strays on pillar alone, on frames 4 and 15 to 20."""
    smoke, seen = harness.open_dataset("smoke"), []
    items = [smoke.annotations(name) for name in ("jump", "pillar")]

    def strays(item):
        return [
            AWAY if item.name == "pillar" and n in (4, *range(15, 21)) else row
            for n, row in enumerate(item.truth.rows(), 1)
        ]

    store("good", items, lambda item: item.truth.rows(), dataset="smoke")
    store("strays", items, strays, dataset="smoke")
    monkeypatch.setattr("harness.reporting.overlays.drawing.draw_captions", lambda _, own, size: seen.append(own[0][0]))
    return seen


def test_strips_show_the_chosen_frames_or_where_trackers_differ_most(captions, workspace, tmp_path):
    strips = "[[strips]]\ndataset = 'smoke'\nrows = 1\ncolumns = 2\n[[strips]]\ndataset = 'smoke'\ncolumns = 2\n"
    colour = "[[trackers]]\nlabel = 'strays'\ncolour = '#ff00ff'"
    report(*configured(tmp_path, strips + "frames = { jump = [3, 9, 24], pillar = [] }\n" + colour))
    assert captions == ["pillar #15", "pillar #4", " #15", "jump #3", " #9", " #24", "pillar #4", " #15"]
    folder = workspace / "reports" / "smoke-ope"
    assert [Image.open(folder / f"{name}.jpg").width // 480 for name in ("strip", "strip-2")] == [2, 3]
    lost_box = np.asarray(Image.open(folder / "losses-strays.jpg"), int)[255:290, 370:400]
    assert (abs(lost_box - [255, 0, 255]).sum(axis=2) < 150).any()


def test_a_strip_that_cannot_be_drawn_is_named_and_leaves_no_old_one(captions, workspace, tmp_path):
    report()
    assert (workspace / "reports" / "smoke-ope" / "strip.pdf").exists()
    result = report(*configured(tmp_path, "[[strips]]\ndataset = 'smoke'\nframes = { jump = [99] }"), status=1)
    assert "strips[1] is not drawn: jump has frames 1 to 24, and no frame 99." in result.err
    assert not list(workspace.glob("reports/*/strip*"))
    report("--no-pictures")
    assert not list(workspace.glob("reports/*/*.jpg"))
    assert "image/jpeg;base64,/" not in (workspace / "reports" / "index.html").read_text(encoding="utf-8")


def test_a_sweep_has_a_chart_for_each_parameter_with_checkpoints_in_natural_order(charts):
    for epoch in (2, 10, 1):
        for rate in (1, 0.001):
            grid = {"family": "t", "values": {"weights": f"ckpt/epoch_{epoch}.pth", "rate": rate}}
            store(f"t:{epoch},{rate}", sequences(1), off_by(epoch + (rate == 1)), provenance={"grid": grid})
    report()
    scores = {row["tracker"]: row["metrics"]["success"] for row in harness.report(json=True)}
    by_epoch, by_rate = named(charts, "sweep_t_weights"), named(charts, "sweep_t_rate")
    assert by_epoch.ticks == ["epoch_1.pth", "epoch_2.pth", "epoch_10.pth"]
    assert {item.label: item.y.tolist() for item in by_epoch.series} == {
        f"rate={rate}": [scores[f"t:{epoch},{rate}"] for epoch in (1, 2, 10)] for rate in (1, 0.001)
    }
    assert by_rate.is_x_logarithmic and [item.x.tolist() for item in by_rate.series] == [[0.001, 1]] * 3
    assert b">epoch_10.pth<" in draw(by_epoch)["svg"]


def test_curves_are_in_the_json_and_in_csv_for_every_tracker(workspace, tmp_path, charts):
    for label, shift in {"=near": 1, "far": 5}.items():
        store(label, [sequence("a", attributes=("OCC",)), sequence("b")], off_by(shift))
    far = json.loads(report("--json", "--curves").out)[1]
    assert list(far["curves"]) == ["success", "precision", "normalised_precision"]
    assert np.mean(far["curves"]["success"]["y"]) == pytest.approx(far["metrics"]["success"])
    assert far["curves"]["precision"]["y"][4:6] == pytest.approx([1 / 40, 1])
    report(*configured(tmp_path, "[figures]\ntop = 1"))
    rows = list(csv.DictReader(io.StringIO((workspace / "reports/toy-ope/curves/success.csv").read_text())))
    assert {(row["Tracker"], row["Attribute"]) for row in rows} == {
        (a, b) for a in ("'=near", "far") for b in ("", "OCC")
    }
    own = [row for row in rows if (row["Tracker"], row["Attribute"]) == ("far", "")]
    assert {key: [float(row[key]) for row in own] for key in "xy"} == far["curves"]["success"]


@pytest.fixture
def with_attributes():
    items = [sequence(name, attributes=(name,)) for name in ("FM", "OCC", "SV")]
    for label, shifts in {"a": (0, 5, 1), "b": (1, 1, 5), "c": (5, 5, 5), "ours": (10, 10, 10)}.items():
        store(label, items, lambda item, shifts=shifts: off_by(shifts[items.index(item)])(item))


def test_the_top_trackers_and_the_highlighted_one_are_drawn_in_their_colours(with_attributes, tmp_path, charts):
    text = "[figures]\ntop = 2\nhighlight = 'ours'\ncolours = ['#111111', '#222222', '#333333', '#444444']"
    report(*configured(tmp_path, text))
    for chart in charts:
        assert [item.is_highlighted for item in chart.series] == [False, False, True]
        assert chart.series[-1].style.colour == "#444444"
        assert "Only the best 2 trackers, and ours." in chart.footnote
        assert len({item.style.marker for item in chart.series}) == 3  # in grey, these tell them apart
    radar = named(charts, "radar_attribute")
    assert radar.ticks[0] == "FM\n0.349, 0.952"
    assert (radar.series[0].y[0], radar.series[2].y.tolist()) == (1, [0, 0, 0])


def test_without_titles_a_partial_figure_still_says_so(with_attributes, tmp_path, charts):
    arguments = configured(tmp_path, "[figures]\ntitles = false")
    report(*arguments)
    assert not any(words in draw(charts[0])["svg"] for words in (b"Success plot", b"3 sequences"))
    report(*arguments, "--sequences", "FM")
    assert b"1 of 3 sequences" in draw(charts[0])["svg"]


@needs_latex
def test_figures_have_the_width_and_font_that_are_asked_for_and_fit_a_column(with_attributes, tmp_path, charts):
    report(*configured(tmp_path, "[figures]\nwidth = 3.2\nfont = 'STIXGeneral'\nfont_size = 9"))
    kinds = {chart.kind: draw(chart) for chart in charts}
    for kind, drawn in kinds.items():
        assert Image.open(io.BytesIO(drawn["png"])).width == pytest.approx(3.2 * 300, abs=1)
        assert b"font-size: 7.875px" in drawn["svg"] or b"font: 7.875px" in drawn["svg"]
        (tmp_path / f"{kind}.pdf").write_bytes(drawn["pdf"])
    assert "Success by attribute" in typeset(
        tmp_path, "".join(rf"\noindent\includegraphics{{{kind}}}\par " for kind in kinds)
    )
    fonts = subprocess.check_output(["pdffonts", tmp_path / "paper.pdf"], text=True)
    assert "STIXGeneral" in fonts and "Type 3" not in fonts
