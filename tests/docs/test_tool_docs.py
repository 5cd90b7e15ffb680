"""Runs the examples in the pages on plugins, tuning and videos."""

import json
import runpy
import shlex
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from support.manual import blocks
from support.masks import block, write_sequence

from harness import registry
from harness.cli.main import main
from harness.datasets.layouts.smoke import SmokeFrames
from harness.media.encoding import write_video


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def harness_command(*arguments):
    # Starting workers is the runner's business, and would take most of the time here.
    in_process = ["--workers", "0"] if arguments[0] in ("run", "tune") else []
    result = CliRunner().invoke(main, [*arguments, *in_process], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def run_commands(script):
    return [harness_command(*shlex.split(line)[1:]) for line in script.splitlines()]


@pytest.fixture
def plugin_examples(tmp_path, monkeypatch):
    """The page's files, installed by its entry points."""
    for source in blocks("docs/plugins.md", "python"):
        (tmp_path / source.split()[1]).write_text(source)
    [entry_points] = blocks("docs/plugins.md", "toml")
    installed = tmp_path / "examples-1.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: examples\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(entry_points.replace("project.entry-points.", "").replace('"', ""))
    monkeypatch.syspath_prepend(tmp_path)
    registry.plugin_manager.cache_clear()
    yield
    registry.plugin_manager.cache_clear()
    for path in tmp_path.glob("*.py"):
        sys.modules.pop(path.stem, None)


def test_the_example_trackers_run_and_keep_the_contract(plugin_examples, workspace):
    for script in blocks("docs/plugins.md", "sh")[:-1]:
        run_commands(script)
    runpy.run_path("test_drift.py")["test_contract"]()
    rows = {row["tracker"]: row["metrics"] for row in json.loads(harness_command("report", "--json"))}
    assert rows["drift.py:Drift:speed=4"]["success"] > rows["drift.py:Drift"]["success"]
    assert rows["many.py:Many"]["failures"] == rows["still.py:Still"]["failures"] > 0
    assert rows["rotated.py:Rotated"]["accuracy"] > 0
    assert list(workspace.rglob("pillar_001_brightness.value"))


def test_the_examples_with_masks_and_depth(plugin_examples, tmp_path):
    folder = write_sequence(tmp_path / "data" / "a", [block(2, 2, 10, 10)] * 3, frames=True, channels=["depth"])
    for frame, side in enumerate([10, 10, 5], 1):
        pixels = np.ones((30, 40), np.uint8)
        pixels[2:12, 2 : 2 + side] = 0
        Image.fromarray(pixels * 255).save(folder / "color" / f"{frame:08d}.png")
        Image.fromarray(pixels + np.uint16(999)).save(folder / "depth" / f"{frame:08d}.png")
    trackers = "--tracker same_colour.py:SameColour --tracker together.py:Together --tracker nearest.py:Nearest"
    harness_command("run", *trackers.split(), "--dataset", "vot-folder", "--data", "data", "--protocol", "ope")
    rows = {row["tracker"].partition(":")[2]: row["metrics"] for row in json.loads(harness_command("report", "--json"))}
    overlaps = {name: row["mean_overlap"] for name, row in rows.items()}
    assert overlaps == pytest.approx({"SameColour": 1.5 / 2, "Nearest": 1.5 / 2, "Together": 1})
    # The areas are 0 for the code that starts a run, 100 and 50.
    assert rows["Nearest"]["jitter"] == pytest.approx(np.sqrt((2**2 + 1**2) / 2))


def test_a_third_party_dataset_protocol_and_metric_reach_the_report(plugin_examples, tmp_path, workspace):
    (tmp_path / "blocks-data" / "red").mkdir(parents=True)
    (tmp_path / "blocks-data" / "red.txt").write_text("".join(f"{4 + 4 * frame},4,10,10\n" for frame in range(8)))
    for frame in range(8):
        Image.fromarray(np.zeros((24, 48, 3), np.uint8)).save(tmp_path / "blocks-data" / "red" / f"{frame}.png")

    *_, table = run_commands(blocks("docs/plugins.md", "sh")[-1])
    page = (workspace / "reports" / "index.html").read_text(encoding="utf-8")
    assert all(name in table for name in ("blocks", "halfway", "Share", "0.500"))
    assert all(name in page for name in ("blocks", "halfway", "Share far off"))
    [row] = json.loads(harness_command("report", "--json"))
    # The overlaps are 1, 3/7, 1/9 and 0 in each half. In one pass the share would be 6 of 8.
    assert row["metrics"]["far_off"] == 0.5
    assert next(iter(row["metrics"])) == "success", "a plugin's metric must not take over the ranking"


def test_the_tuning_examples_run():
    pytest.importorskip("optuna")
    first, second = (output for script in blocks("docs/tuning.md", "sh") for output in run_commands(script))
    assert "success after 4 trials" in first
    assert "failures after 3 trials" in second


def test_the_video_examples_run(tmp_path):
    write_video(tmp_path / "clip.mp4", SmokeFrames("pillar"), 30)
    printed = [output for script in blocks("docs/videos.md", "sh") for output in run_commands(script)]
    assert printed[1:] == ["pillar.mp4\n", "strip.pdf\n", "tracked.txt\ntracked.mp4\n"]
    assert (tmp_path / "strip.pdf").read_bytes().startswith(b"%PDF")
    names = {}
    exec(*blocks("docs/videos.md", "python"), names)
    assert len(names["regions"]) == 24
    assert Image.open(names["strip"]).width > 2000
