"""Against the real vot-toolkit and TraX library, in the environment that HARNESS_PEERS_PYTHON belongs to."""

import json
import os
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from support import cli

import harness
from harness.formats.strict import format_regions

PEERS = os.environ.get("HARNESS_PEERS_PYTHON")
pytestmark = pytest.mark.skipif(not PEERS, reason="HARNESS_PEERS_PYTHON is not set")

# It names no dataset, so the toolkit has nothing to download.
STACK = """
title: smoke
experiments:
  baseline: {type: supervised, repetitions: 15, skip_initialize: 5, analyses: [{type: supervised_average_ar}]}
  unsupervised: {type: unsupervised, repetitions: 1, analyses: [{type: average_accuracy}]}
"""
LIBRARY_TRACKER = """
import os, cv2, numpy as np
from trax.server import Server
from trax.region import Rectangle

with Server([os.environ["REGION"]], [os.environ["IMAGE"]]) as server:
    while (request := server.wait()).type != "quit":
        image = request.image["color"]
        if image.type() == "memory":
            pixels = image.array()
        else:
            encoded = open(image.path(), "rb").read() if image.type() == "path" else image.buffer()
            pixels = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
        server.status([(Rectangle.create(1.5, 2, 3, 4), {"red": int(pixels[3, 5, 0])})])
"""


def write_sequences(folder):
    smoke = harness.open_dataset("smoke")
    for name in smoke.select(None):
        sequence, frames = smoke.load(name)
        (folder / name / "color").mkdir(parents=True)
        for index in range(len(frames)):
            cv2.imwrite(str(folder / name / f"color/{index + 1:08d}.png"), frames.read(index)[..., ::-1])
        (folder / name / "groundtruth.txt").write_text(format_regions(sequence.truth))
        (folder / name / "sequence").write_text("channels.color=color/%08d.png\nformat=default\nfps=30\n")
    (folder / "list.txt").write_text("\n".join(smoke.select(None)))


def test_the_toolkit_runs_ncc_and_reads_our_export_and_we_read_its_results(tmp_path):
    write_sequences((vot := tmp_path / "vot") / "sequences")
    (vot / "stack.yaml").write_text(STACK)
    (vot / "config.yaml").write_text("stack: stack.yaml\nregistry: [./trackers.ini]\n")
    (vot / "trackers.ini").write_text(cli("trax", "ini", "--tracker", "ncc").stdout + "[exported]\ncommand =\n")
    harness.run("ncc", "smoke", repetitions=3, workers=0)
    harness.run("ncc", "smoke", protocol="ope", workers=0)
    harness.export_results(format="vot", output=vot / "results/exported")

    printed = subprocess.check_output([PEERS, Path(__file__).with_name("official_toolkit.py"), vot], cwd=vot)

    theirs = json.loads(printed.splitlines()[-1])
    for protocol, experiment, metric in ("reset", "baseline", "accuracy"), ("ope", "unsupervised", "success"):
        served, exported = theirs["ncc"][experiment], theirs["exported"][experiment]
        assert served["complete"] and exported["complete"] and served["scores"][0][0] > 0.3
        np.testing.assert_allclose(exported["scores"], served["scores"], atol=1e-3)
        harness.import_results(vot / "results/ncc", "smoke", protocol=protocol, name="served")
        ours, imported = (row["metrics"] for row in harness.report(protocol=protocol, json=True))
        assert imported[metric] == pytest.approx(ours[metric], abs=1e-4)
        assert imported.get("failures") == ours.get("failures")
    assert list(vot.glob("results/ncc/baseline/*/*.bin"))


@pytest.mark.parametrize(
    ("image", "region", "socket"),
    [("path", "polygon", True), ("memory", "mask", False), ("buffer", "rectangle", False)],
)
def test_a_tracker_on_the_trax_library_runs(tmp_path, monkeypatch, image, region, socket):
    monkeypatch.chdir(tmp_path)
    Path("theirs.py").write_text(LIBRARY_TRACKER)
    Path("trackers.ini").write_text(
        f"[theirs]\nprotocol = trax\ncommand = {PEERS} theirs.py\nsocket = {socket}\n"
        f"env_IMAGE = {image}\nenv_REGION = {region}\n"
    )
    (results,) = harness.run("trax-theirs", "smoke", protocol="ope", max_frames=3, workers=0)
    smoke = harness.open_dataset("smoke")
    for name in smoke.select(None):
        (run,) = results.read(name)
        assert run.regions.rows()[2] == [1.5, 2, 3, 4]
        assert run.values["red"][2] == smoke.load(name)[1].read(2)[3, 5, 0]
