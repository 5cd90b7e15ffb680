"""vot-toolkit reads our exports and gives our scores, and we read what it packs."""

import json
import os
import subprocess
import zipfile

import cv2
import numpy as np
import pytest
from support import REPOSITORY
from support import vot_challenges as copies
from support.copies import write
from support.interchange import scores

import harness

PEERS = os.environ.get("HARNESS_PEERS_PYTHON")
pytestmark = pytest.mark.skipif(not PEERS, reason="HARNESS_PEERS_PYTHON is not set")

# Never through `vot`'s own main(), which looks for updates on the network.
PACK = """
from vot.utilities.cli import do_pack
do_pack(argparse.Namespace(workspace=sys.argv[1], tracker="mine"))
"""
STACKS = """
import json, sys, yaml
from vot.stack import resolve_stack
print(json.dumps([yaml.safe_load(open(resolve_stack(name))) for name in sys.argv[1:]]))
"""
REDETECTION = """
import shutil, sys
from vot.dataset import load_sequence
from vot.experiment.transformer import Redetection
from vot.workspace.storage import LocalStorage
transform = Redetection(LocalStorage(sys.argv[1]), length=200, initialization=5, padding=2, scaling=3)
for folder in sys.argv[2:]:
    (staged,) = transform(load_sequence(folder))
    shutil.copytree(staged._source.metadata("root"), folder + "-staged")
"""


def toolkit(script, *arguments):
    done = subprocess.run([PEERS, "-c", script, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def compare(tmp_path, monkeypatch):
    """Runs a tracker, and gives our scores and the toolkit's analyses of the export."""
    monkeypatch.syspath_prepend(REPOSITORY)
    from benchmarks.scoring import VOT_TOOLKIT, write_vot_workspace

    def compare(write_copy, protocol, experiment):
        data, theirs = write_copy(tmp_path / "data"), tmp_path / "theirs"
        tracker = copies.sliding_tracker(tmp_path)
        (results,) = harness.run(tracker, "vot-folder", data=data, protocol=protocol, name="mine", workers=0)
        with zipfile.ZipFile(harness.export_results(output=tmp_path / "mine.zip")) as archive:
            archive.extractall(theirs / "results/mine")
            exported = set(archive.namelist())
        write_vot_workspace(theirs, data, experiment, ["mine"])
        name = results.manifest.experiment
        write(theirs / "stack.yaml", json.dumps({"title": "Local", "experiments": {name: experiment}}))
        toolkit(VOT_TOOLKIT + PACK, theirs)

        (packed,) = theirs.glob("mine_*.zip")  # it packs only what it finds complete
        with zipfile.ZipFile(packed) as archive:
            assert set(archive.namelist()) == exported
        harness.import_results(packed, "vot-folder", data=data, protocol=protocol, workspace=tmp_path / "back")
        assert scores(workspace=tmp_path / "back") == scores()
        analyses = json.loads((theirs / "analysis/scores.json").read_text())["results"][name]["results"]
        return harness.report(json=True)[0]["metrics"], [analysis[0] for analysis in analyses]

    return compare


def assert_same(metrics, **theirs):
    assert all(0 < value < 1 for value in theirs.values())
    assert {name: metrics[name] for name in theirs} == pytest.approx(theirs, abs=1e-6)


def test_masks_from_anchors(compare):
    analyses = [{"type": "multistart_average_ar"}]
    ours, (pair,) = compare(copies.short_term, "multistart", {"type": "multistart", "analyses": analyses})
    assert [ours["accuracy"], ours["robustness"]] == pytest.approx(pair[:2], abs=1e-6)
    assert 0 < ours["accuracy"] < 1


def test_long_term(compare):
    experiment = {"type": "unsupervised", "analyses": [{"type": "average_tpr"}]}
    ours, ((precision, recall, f_score),) = compare(copies.long_term, "longterm", experiment)
    assert_same(ours, tracking_precision=precision, tracking_recall=recall, f_score=f_score)


@pytest.mark.parametrize(
    ("write_copy", "only"), [(copies.several_targets, {}), (copies.transforming, {"filter_tag": "evaluation"})]
)
def test_several_targets(compare, write_copy, only):
    analyses = [
        {"type": "average_accuracy", "burnin": 0, "ignore_unknown": False, "weighted": False} | only,
        {"type": "longterm_ar"} | only,
        {"type": "average_quality_auxiliary"} | only,
    ]
    experiment = {"type": "unsupervised", "multiobject": True, "analyses": analyses}
    ours, (quality, pair, errors) = compare(write_copy, "vots", experiment)
    assert_same(ours, quality=quality[0], accuracy=pair[0], robustness=pair[1], nre=errors[0])
    assert [ours["dre"], ours.get("adq")] == pytest.approx(errors[1:3])


def test_each_challenge_has_its_stacks_name_description_and_experiments():
    benchmarks = [benchmark for benchmark in harness.registry.described("dataset") if benchmark.stack]
    stacks = json.loads(toolkit(STACKS, *(benchmark.stack.name for benchmark in benchmarks)))
    for benchmark, stack in zip(benchmarks, stacks, strict=True):
        assert stack["dataset"].endswith(f"://data.votchallenge.net/{benchmark.address}")
        experiments = [harness.registry.find("protocol", name).experiment for name in benchmark.stack.protocols]
        assert experiments == list(stack["experiments"])


def test_redetection_shows_the_toolkits_pictures(tmp_path):
    # No centre lies on half a pixel, where Pillow's rounding would decide.
    boxes = {"middle": (25.3, 20.6, 9, 7), "corner": (1.2, 2, 11, 12.5), "over-the-canvas": (2, 3, 60, 40)}
    picture = np.kron(np.random.default_rng(0).integers(2, size=(24, 32)) * 255, np.ones((2, 2))).astype(np.uint8)
    for name, box in boxes.items():
        copies.write_sequence(tmp_path / "data" / name, {"": [box] * copies.LENGTH})
        cv2.imwrite(str(tmp_path / "data" / name / "color/00000001.jpg"), cv2.merge([picture] * 3))
    dataset = harness.open_dataset("vot-folder", tmp_path / "data")
    loaded = {name: dataset.load(name) for name in boxes}
    toolkit(REDETECTION, tmp_path / "cache", *(tmp_path / "data" / name for name in boxes))
    for name, (sequence, frames) in loaded.items():
        ours = harness.registry.find("protocol", "redetection").staged_frames(sequence, frames)
        theirs = sorted((tmp_path / "data" / f"{name}-staged/color").iterdir())
        for indices, path in zip([(0, 4), (5, 199)], theirs, strict=True):
            # The toolkit saves them as JPEGs.
            assert all(np.array_equal(ours.read(index) > 127, cv2.imread(str(path)) > 127) for index in indices)
