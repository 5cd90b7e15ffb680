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

# They name no dataset, so the toolkit has nothing to download.
STACK = """
title: smoke
experiments:
  baseline: {type: supervised, repetitions: 15, skip_initialize: 5, analyses: [{type: supervised_average_ar}]}
  unsupervised: {type: unsupervised, repetitions: 1, analyses: [{type: average_accuracy}]}
"""
MULTISTART_STACK = """
title: masks
experiments:
  baseline: {type: multistart, analyses: [{type: multistart_average_ar}]}
"""
VOTS_STACK = """
title: targets
experiments:
  baseline:
    type: unsupervised
    repetitions: 1
    multiobject: true
    analyses: [{type: average_accuracy, burnin: 0, ignore_unknown: false, weighted: false}]
"""
# It finds each target by its depth, so its masks are right only if the frames, channels and targets all arrive.
OUR_TRACKERS = """
import numpy as np, harness

class One(harness.Tracker):
    first_region, needs, deterministic = "mask", {"depth"}, True
    def init(self, image, mask):
        self.depth = self.channels["depth"][np.asarray(mask)].max()
    def update(self, image):
        return self.channels["depth"] == self.depth

class Several(One):
    multi_target = True
    def init(self, image, masks):
        self.depths = {target: self.channels["depth"][np.asarray(mask)].max() for target, mask in masks.items()}
    def update(self, image):
        found = {target: self.channels["depth"] == depth for target, depth in self.depths.items()}
        return {target: harness.Prediction(mask, {"targets": len(found)}) for target, mask in found.items()}
"""
# The same on the TraX library. Like trackers that use VOT's wrapper, it says `vot` and serves one start.
THEIR_TRACKER = """
import os, cv2, numpy as np, trax

def depth_of(request):
    image = request.image["depth"]
    if image.type() == "memory":
        return image.array()[..., 0]
    encoded = open(image.path(), "rb").read() if image.type() == "path" else image.buffer()
    return cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_UNCHANGED)

options = {"metadata": {"vot": "python"}, "multiobject": os.environ["SEVERAL"] == "True"}
with trax.Server(["mask"], [os.environ["IMAGE"]], ["color", "depth"], **options) as server:
    first = server.wait()
    depths = [depth_of(first)[np.nonzero(mask.array(True))].max() for mask, _ in first.objects]
    server.status(first.objects)
    while (request := server.wait()).type == "frame":
        masks = [(depth_of(request) == depth).astype(np.uint8) for depth in depths]
        server.status([(trax.Mask.create(mask), {"targets": len(masks)}) for mask in masks])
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


def write_discs(folder, targets):
    """Discs that move, each at a depth of its own. The second is absent for a while. Return each one's masks."""
    truth, (y, x) = {str(target): [] for target in range(1, targets + 1)}, np.mgrid[:48, :64]
    for channel in "color", "depth":
        (folder / "discs" / channel).mkdir(parents=True)
    for frame in range(12):
        depth = np.zeros((48, 64), np.uint16)
        for row, masks in enumerate(truth.values()):
            disc = (np.hypot(x - 10 - 3 * frame, y - 8 - 15 * row) < 5 + row) & ((row, frame // 3) != (1, 2))
            depth[disc] = 40_000 + row
            masks.append(harness.Mask.of(disc))
        cv2.imwrite(str(folder / f"discs/depth/{frame + 1:08d}.png"), depth)
        cv2.imwrite(str(folder / f"discs/color/{frame + 1:08d}.png"), np.full((48, 64, 3), 90, np.uint8))
    for target, masks in truth.items():
        name = f"groundtruth_{target}.txt" if targets > 1 else "groundtruth.txt"
        (folder / "discs" / name).write_text(format_regions(harness.Regions.of(masks)))
    (folder / "discs/anchor.value").write_text("1\n" + "0\n" * 10 + "-1\n")
    (folder / "discs/sequence").write_text("channels.color=color/%08d.png\nchannels.depth=depth/%08d.png\nfps=30\n")
    (folder / "list.txt").write_text("discs")
    return truth


def evaluate(vot, stack, *trackers):
    (vot / "stack.yaml").write_text(stack)
    (vot / "config.yaml").write_text("stack: stack.yaml\nregistry: [./trackers.ini]\n")
    command = [PEERS, Path(__file__).with_name("official_toolkit.py"), vot, *trackers]
    return json.loads(subprocess.check_output(command, cwd=vot, timeout=300).splitlines()[-1])


def test_the_toolkit_runs_ncc_and_reads_our_export_and_we_read_its_results(tmp_path):
    write_sequences((vot := tmp_path / "vot") / "sequences")
    (vot / "trackers.ini").write_text(cli("trax", "ini", "--tracker", "ncc").stdout + "[exported]\ncommand =\n")
    harness.run("ncc", "smoke", repetitions=3, workers=0)
    harness.run("ncc", "smoke", protocol="ope", workers=0)
    harness.export_results(format="vot", output=vot / "results/exported")

    theirs = evaluate(vot, STACK, "ncc", "exported")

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


def assert_follows_the_discs(results, truth, protocol, together):
    runs = results.read("discs")
    assert len(runs) == (2 if protocol == "multistart" else len(truth))
    for run in runs:
        masks = truth[run.target or "1"][:: -1 if run.key == "00000011" else 1]
        for row, mask in enumerate(masks[1:], 1):
            assert run.regions.region(row) == mask if mask.is_valid else not run.regions.is_valid[row]
        assert run.values.get("targets", [1, 1])[1] == (len(truth) if together else 1)


@pytest.mark.parametrize(
    ("tracker", "protocol"), [("One", "multistart"), ("Several", "multistart"), ("One", "vots"), ("Several", "vots")]
)
def test_the_toolkit_drives_our_tracker_with_masks_and_depth(tmp_path, tracker, protocol):
    truth = write_discs(data := tmp_path / "sequences", 3 if protocol == "vots" else 1)
    (tmp_path / "ours.py").write_text(OUR_TRACKERS)
    section = cli("trax", "ini", "--tracker", f"{tmp_path}/ours.py:{tracker}").stdout
    (tmp_path / "trackers.ini").write_text("[ours]" + section.partition("]")[2])

    theirs = evaluate(tmp_path, VOTS_STACK if protocol == "vots" else MULTISTART_STACK, "ours")["ours"]["baseline"]

    # Every frame is perfect but the first, which the toolkit counts as 0.
    assert theirs["complete"] and theirs["scores"][0][0] == pytest.approx(11 / 12)
    (results,) = harness.import_results(tmp_path / "results/ours", "vot-folder", data=data, protocol=protocol)
    assert_follows_the_discs(results, truth, protocol, together=tracker == "Several")


@pytest.mark.parametrize(
    ("protocol", "several", "image"),
    [("multistart", False, "path"), ("vots", False, "buffer"), ("vots", True, "path"), ("vots", True, "memory")],
)
def test_a_tracker_on_the_trax_library_gets_masks_depth_and_targets(tmp_path, monkeypatch, protocol, several, image):
    monkeypatch.chdir(tmp_path)
    truth = write_discs(data := tmp_path / "sequences", 3 if protocol == "vots" else 1)
    Path("theirs.py").write_text(THEIR_TRACKER)
    Path("trackers.ini").write_text(
        f"[theirs]\nprotocol = trax\ncommand = {PEERS} theirs.py\nenv_IMAGE = {image}\nenv_SEVERAL = {several}\n"
    )
    (results,) = harness.run("trax-theirs", "vot-folder", data=data, protocol=protocol, workers=0)
    assert_follows_the_discs(results, truth, protocol, together=several)
