"""Our scores beside the got10k toolkit's, on generated data. Where it leaves the official rule, by how much."""

import json
import os
import subprocess

import numpy as np
import pytest
from support.copies import scored, write, write_got10k, write_lasot, write_rows

from harness import registry

PEERS = os.environ.get("HARNESS_PEERS_PYTHON")
pytestmark = pytest.mark.skipif(not PEERS, reason="HARNESS_PEERS_PYTHON names no interpreter with got10k")

# Its release on PyPI has no LaSOT experiment, so LaSOT's files go through its OTB scorer.
PEER = """
import glob, json, sys
import numpy as np
from got10k.experiments import ExperimentGOT10k, ExperimentOTB, ExperimentUAV123

class Lasot(list):
    seq_names = property(lambda self: [path.split("/")[-2] for path, _ in self])

kind, data = sys.argv[1:]
if kind == "got10k":
    experiment = ExperimentGOT10k(data, "val")
else:
    experiment = ExperimentUAV123(data) if kind == "uav" else object.__new__(ExperimentOTB)
if kind == "lasot":
    paths = sorted(glob.glob(data + "/*/*/groundtruth.txt"))
    experiment.dataset = Lasot((path, np.loadtxt(path, delimiter=",")) for path in paths)
    vars(experiment).update(result_dir="results/LaSOT", report_dir="reports", nbins_iou=21, nbins_ce=51)
experiment.plot_curves = lambda *arguments: None
print(json.dumps(experiment.report(["t"])["t"]["overall"]))
"""


def peer(kind, folder):
    done = subprocess.run([PEERS, "-c", PEER, kind, "data"], cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def wandering(random, length, lowest=1):
    return np.round(random.uniform([lowest, lowest, 20, 20], [280, 200, 90, 90], (length, 4)), 2)


def answering(random, truth):
    return np.round(np.abs(np.nan_to_num(truth, nan=50) + random.normal(0, 12, truth.shape)) + 0.1, 3)


def test_got10k(tmp_path):
    random, names = np.random.default_rng(0), list(registry.find("dataset", "got10k-val").official)[:8]
    write(tmp_path / "data" / "val" / "list.txt", "\n".join(names))
    for name in names:
        truth = wandering(random, length := random.integers(20, 90), lowest=-15)
        folder = write_got10k(tmp_path / "data" / "val" / name, truth, random.integers(0, 9, length), (320, 240))
        for label in ("absence", "cut_by_image"):
            write_rows(folder / f"{label}.label", np.zeros(length))
        for frame in range(length):
            write(folder / f"{frame + 1:08d}.jpg", "")  # only counted
        results = tmp_path / "results" / "GOT-10k" / "t" / name
        write_rows(results / f"{name}_time.txt", np.full((length, 3), 0.01))
        for run in (1, 2, 3):
            write_rows(results / f"{name}_00{run}.txt", np.round(truth + random.normal(0, 9, truth.shape), 3))
    ours = scored("got10k-val", tmp_path / "data", tmp_path / "results" / "GOT-10k")["metrics"]
    theirs = peer("got10k", tmp_path)
    assert 0.2 < ours["ao"] < 0.8
    expected = theirs["ao"], theirs["sr"], theirs["succ_curve"][75]
    assert (ours["ao"], ours["sr50"], ours["sr75"]) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("absent", [0, 0.2])
def test_lasot(tmp_path, absent):
    random = np.random.default_rng(1)
    for name in list(registry.find("dataset", "lasot").official)[:8]:
        truth = wandering(random, 100)
        answers, flags = answering(random, truth), np.arange(100) >= 100 * (1 - absent)
        answers[flags] = truth[flags]
        write_lasot(tmp_path / "data" / name.split("-")[0] / name, truth, flags, np.zeros(100))
        write_rows(tmp_path / "results" / "LaSOT" / "t" / f"{name}.txt", answers)
    ours, theirs = (
        scored("lasot", tmp_path / "data", tmp_path / "results" / "LaSOT")["metrics"],
        peer("lasot", tmp_path),
    )
    # The peer ignores the flags, so it credits the perfect answers on absent frames.
    assert ours["precision"] == pytest.approx(theirs["precision_score"] - absent, abs=1e-9)
    assert ours["success"] == pytest.approx(theirs["success_score"] - absent * 20 / 21, abs=1e-9)


@pytest.mark.parametrize("has_absent_frames", [False, True])
def test_uav123(tmp_path, has_absent_frames):
    random, official = np.random.default_rng(2), registry.find("dataset", "uav123").official
    for video in {row["video"] for row in official.values()}:
        (tmp_path / "data" / "data_seq" / "UAV123" / video).mkdir(parents=True)
    for filler in "abc":  # the peer wants more than three entries
        write(tmp_path / "data" / filler, "")
    name = "car1_2"
    truth = wandering(random, length := int(official[name]["length"]))
    truth[100:300] = np.nan if has_absent_frames else truth[100:300]
    files = {name: truth} | ({} if has_absent_frames else {"bike3": wandering(random, 433)})
    for sequence, rows in files.items():
        write_rows(tmp_path / "data" / "anno" / "UAV123" / f"{sequence}.txt", rows)
        write_rows(tmp_path / "results" / "UAV123" / "t" / f"{sequence}.txt", answering(random, rows))
    ours, theirs = (
        scored("uav123", tmp_path / "data", tmp_path / "results" / "UAV123")["metrics"],
        peer("uav", tmp_path),
    )
    # The peer drops absent frames, which officially are misses for success and hits for precision.
    kept = 1 - 200 * has_absent_frames / length
    assert ours["success"] == pytest.approx(theirs["success_score"] * kept, abs=1e-9)
    assert ours["precision"] == pytest.approx(theirs["precision_score"] * kept + 1 - kept, abs=1e-9)
