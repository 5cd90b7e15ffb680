import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from support import SHARED, needs_shared_data

import harness
from harness import registry
from harness.cli.main import main
from harness.tuning.bench import Bench
from harness.tuning.split import split
from harness.tuning.summary import summary

pytest.importorskip("optuna")

# Every target moves 3 pixels a frame. Frames carry their video's number, which the tracker logs.
TRACKER = """
import os, pathlib
from typing import Annotated
import harness

LOG = pathlib.Path(__file__).with_suffix(".log")

class Drift(harness.Tracker):
    deterministic = True
    def __init__(self, speed: Annotated[float, harness.Range(-2, 6)] = 0.0, grow: int = 0, flip: bool = False):
        if grow < 0:
            raise harness.UsageError("grow must not be negative")
        self.speed, self.weights = speed, LOG.with_suffix(".weights").read_text()
    def init(self, image, box):
        self.box = box
        if LOG.with_name("replaying").exists():
            return
        starts = len(LOG.read_text().splitlines()) if LOG.exists() else 0
        if LOG.with_name(f"stop-at-{starts}").exists():
            raise KeyboardInterrupt
        if os.environ.get("EDIT_AT") == str(starts):
            with open(os.environ["EDIT_FILE"], "a") as file:
                file.write(os.environ["EDIT_TEXT"])
        with LOG.open("a") as log:
            print(f"video{image[0, 0, 0]}", self.speed, file=log)
    def update(self, image):
        self.box = self.box._replace(x=self.box.x + self.speed)
        return self.box
"""


def write_truth(folder, speed):
    (folder / "groundtruth.txt").write_text("".join(f"{2 + speed * frame},2,16,16\n" for frame in range(4)))


@pytest.fixture
def data(tmp_path):
    for number in range(9):
        folder = tmp_path / "data" / f"video{number}"
        folder.mkdir(parents=True)
        image = np.zeros((20, 40, 3), np.uint8)
        image[0, 0], image[1, 1] = number, 255
        for frame in range(4):
            Image.fromarray(image).save(folder / f"{frame + 1}.png")
        write_truth(folder, 3)
    return tmp_path / "data"


@pytest.fixture
def source(tmp_path):
    (tmp_path / "tuned.py").write_text(TRACKER)
    (tmp_path / "tuned.weights").write_text("1")
    return tmp_path / "tuned.py"


@pytest.fixture
def tune(data, source, marked_replays):
    def call(settings="", **options):
        return harness.tune(
            f"{source}:Drift{settings}", "folder", **{"data": data, "workers": 0, "trials": 3} | options
        )

    return call


def starts(source):
    """The video and the speed of each start of the tracker so far."""
    return [line.split() for line in source.with_suffix(".log").read_text().splitlines()]


def test_it_finds_the_speed_stops_poor_trials_and_holds_videos_out(tune, source):
    found = tune(trials=14)
    speed = found["best"]["tracker"].rpartition("speed=")[2]
    assert float(speed) == pytest.approx(3, abs=0.7)
    assert found["best"]["held_out"] > found["defaults"]["held_out"] + 0.2

    log, held_out = starts(source), found["held_out_sequences"]
    assert (len(held_out), len(found["search_sequences"])) == (3, 6)
    assert sorted(log[-6:]) == sorted([name, value] for name in held_out for value in ("0.0", speed))
    assert not any(name in held_out for name, _ in log[:-6])
    runs = {"pruned": set(), "complete": set()}
    for trial in found["trials"][1:]:
        runs[trial["state"]].add(sum(value == trial["settings"]["speed"] for _, value in log[:-6]))
    assert runs == {"pruned": {2}, "complete": {6}}


def test_the_winner_scores_the_same_in_an_ordinary_run_and_stored_results_are_untouched(tune, source, data, workspace):
    harness.run(f"{source}:Drift", "folder", data=data, sequences="video0", workers=0)
    before = harness.report(json=True)
    found = tune()
    assert harness.report(json=True) == before
    harness.run(found["best"]["tracker"], "folder", data=data, sequences=found["held_out_sequences"], workers=0)
    [row] = harness.report(tracker=found["best"]["tracker"], sequences=found["held_out_sequences"], json=True)
    assert row["metrics"]["success"] == found["best"]["held_out"]


def test_held_out_truth_does_not_sway_the_search(tune, data, tmp_path):
    first = tune(trials=4)
    for name in first["held_out_sequences"]:
        write_truth(data / name, 0)
    second = tune(trials=4, workspace=tmp_path / "other")
    assert second["trials"] == first["trials"]
    assert second["best"]["held_out"] < second["defaults"]["held_out"]
    assert tune(trials=4)["best"] == second["best"], "a continued study must see the new held-out truth"


def test_an_interrupted_search_continues_as_if_unbroken_and_repeats_nothing(tune, source, tmp_path):
    (tmp_path / "stop-at-15").touch()
    with pytest.raises(KeyboardInterrupt):
        tune(trials=4)
    (tmp_path / "stop-at-15").unlink()
    continued, log = tune(trials=4), starts(source)
    assert len(log) == len(set(map(tuple, log)))
    assert continued["trials"] == tune(trials=4, workspace=tmp_path / "other")["trials"]


@pytest.mark.parametrize("change", ["nothing", "source", "truth", "spec", "range", "metric", "frames", "sequences"])
def test_a_change_begins_a_new_study(tune, source, data, change):
    searched = tune()["search_sequences"]
    if change == "source":
        source.write_text(TRACKER.replace("x + self.speed", "x - self.speed + 1"))
    if change == "truth":
        write_truth(data / searched[0], 1)
    options = {
        "spec": {"settings": ":grow=1"},
        "range": {"search": "speed=0..1"},
        "metric": {"metric": "precision"},
        "frames": {"max_frames": 3},
        "sequences": {"held_out": searched[0]},
    }
    assert len(tune(trials=2, **options.get(change, {}))["trials"]) == (3 if change == "nothing" else 2)


@pytest.mark.parametrize(("suffix", "text"), [(".py", "EDITED = True"), (".py", "broken("), (".weights", "2")])
def test_an_edit_during_the_search_stops_it(tune, source, monkeypatch, suffix, text):
    monkeypatch.setenv("EDIT_AT", "8")
    monkeypatch.setenv("EDIT_FILE", str(source.with_suffix(suffix)))
    monkeypatch.setenv("EDIT_TEXT", text)
    with pytest.raises(harness.HarnessError, match=r"changed|no longer run"):
        tune()


def test_an_edit_of_the_truth_during_the_search_stops_it(tune, data, monkeypatch):
    copy = harness.open_dataset("folder", data)
    first, *_ = split(copy, copy.names, None)[0]
    run = Bench.run
    monkeypatch.setattr(Bench, "run", lambda *arguments: write_truth(data / first, 1) or run(*arguments))
    with pytest.raises(harness.HarnessError, match="changed during the search"):
        tune()


def test_a_class_can_be_tuned_from_python(data):
    class Widens(harness.Tracker):
        def __init__(self, extra: int = 90):
            self.extra = extra

        def init(self, image, box):
            self.box = box._replace(w=box.w + self.extra)

        def update(self, image):
            return self.box

    found = harness.tune(Widens, "folder", data=data, search="extra=0..9", trials=2, workers=0)
    assert found["best"]["tracker"].startswith("Widens:extra=")


def test_a_metric_where_lower_is_better_is_minimised(tune, data):
    for folder in data.iterdir():
        write_truth(folder, 6)
    found = tune(protocol="reset", metric="failures", search="speed=-9,0,6", trials=6)
    assert found["best"]["search"] == 0 < found["defaults"]["search"]


@pytest.fixture
def set_eao_interval(monkeypatch):
    def set_to(low, high):
        find, smoke = registry.find, registry.find("dataset", "smoke")
        changed = replace(smoke, rules=replace(smoke.rules, eao_interval=(low, high)))
        monkeypatch.setattr(registry, "find", lambda kind, name: changed if name == "smoke" else find(kind, name))

    return set_to


def test_a_cut_eao_is_labelled_as_in_a_report(set_eao_interval):
    set_eao_interval(5, 20)
    found = harness.tune("ncc", "smoke", max_frames=12, trials=2, workers=0)
    [row, *_] = harness.report(workspace=found["held_out_workspace"], json=True)
    assert (found["metric"], found["held_out_note"]) == ("eao", row["eao_note"])
    assert "Held out: EAO cut to lengths 5-12: not the benchmark's EAO" in summary(found)


def test_each_side_names_its_own_eao_lengths(tune, data):
    (data / "video0/4.png").unlink()
    (data / "video0/groundtruth.txt").write_text("2,2,16,16\n" * 3)
    printed = summary(tune(protocol="reset", held_out="video0", trials=2))
    assert "Search: EAO over length 4, derived" in printed
    assert "Held out: EAO over length 3, derived" in printed


def test_without_an_eao_the_goal_is_failures_as_in_a_report(set_eao_interval):
    set_eao_interval(100, 200)
    assert harness.tune("ncc", "smoke", trials=2, workers=0)["metric"] == "failures"


def test_a_failing_trial_costs_only_itself(tune):
    found = tune(":speed=3", search=["grow=-1,1", "flip"], trials=8)
    assert {trial["state"] for trial in found["trials"]} == {"complete", "failed"}
    assert found["best"] == found["defaults"]
    with pytest.raises(harness.HarnessError, match=r"Every trial failed.*negative"):
        tune(search="grow=-9..-1")


def test_copies_of_one_video_stay_on_one_side(data):
    for number in range(9):
        shutil.copytree(data / f"video{number}", data / f"other-target{number}")
    copy = harness.open_dataset("folder", data)
    search, held_out = split(copy, copy.names, None)
    assert not {name[-1] for name in search} & {name[-1] for name in held_out}
    assert split(copy, copy.names, ["video4"])[1] == ["other-target4", "video4"]


@needs_shared_data
def test_both_joggers_are_held_out_together():
    copy = harness.open_dataset("otb100", SHARED / "otb")
    assert split(copy, copy.names, copy.select(["Jogging-1"]))[1] == copy.select(["Jogging-1", "Jogging-2"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"search": "sped"}, "Did you mean speed"),
        ({"search": "grow"}, "declares no range"),
        ({"search": "speed=3"}, "LOW..HIGH"),
        ({"search": "speed=3..1"}, "must rise"),
        ({"search": "speed=0..1:log"}, "above 0"),
        ({"search": "speed=0..inf"}, "single number"),
        ({"search": "grow=0..1.5"}, "whole number"),
        ({"search": "speed", "settings": ":speed=1"}, "twice"),
        ({"settings": ":speed=1"}, "No open parameter"),
        ({"metric": "sucess"}, "Did you mean success"),
        ({"metric": "eao"}, "gives no eao"),
        ({"sequences": "video1"}, "another to hold out"),
    ],
)
def test_a_wrong_call_is_named(tune, options, message):
    with pytest.raises(harness.UsageError, match=message):
        tune(**options)


def test_the_command_works_with_workers_and_prints_only_json():
    call = ["tune", "--tracker", "ncc", "--dataset", "smoke", "--protocol", "ope", "--trials", "2", "--workers", "1"]
    result = CliRunner().invoke(main, [*call, "--json"], catch_exceptions=False)
    found = json.loads(result.stdout)
    assert [trial["state"] for trial in found["trials"]] == ["complete", "complete"]
    assert harness.report(workspace=Path(found["held_out_workspace"]), json=True)[0]["sequences"] == 1


def test_without_optuna_one_line_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    result = CliRunner().invoke(main, ["tune", "--tracker", "ncc", "--dataset", "smoke"])
    [line] = result.stderr.splitlines()
    assert (result.exit_code, line.endswith("pip install optuna")) == (1, True)
