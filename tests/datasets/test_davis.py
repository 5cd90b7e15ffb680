"""DAVIS from end to end: its layout, live runs, scores, and folders of PNG files in both directions."""

import csv
import json
import shutil
import struct
import threading
import zlib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from PIL import Image
from support import SHARED, needs_shared_data
from support.copies import command, scored, write
from support.davis_copy import moving_objects, slow_scores, write_davis, write_masks
from support.running import tracker_file

import harness
from harness import HarnessError
from harness.datasets.dataset import Dataset
from harness.foreign.results import find_trackers
from harness.metrics import davis as metrics
from harness.protocols.davis import DAVIS as PROTOCOL
from harness.scoring.alignment import align

DAVIS = "davis2017-val"
TRUTH = {"dog": moving_objects(9, objects=1), "judo": moving_objects(12)}
TRUTH["judo"][5:7][TRUTH["judo"][5:7] == 2] = 0
TRUTH["judo"][:, 0, :9] = 255
TRUTH["judo"][3, 44:, :4] = 3
RESULTS = {"dog": moving_objects(9, objects=1, step=2), "judo": moving_objects(12, step=2)}
RESULTS["judo"][6:8] = 0
FIRST_MASK = """
class T(harness.Tracker):
    first_region = "mask"
    def init(self, image, box): self.mask = np.asarray(box)
    def update(self, image): return self.mask
"""


@pytest.fixture
def data(tmp_path):
    return write_davis(tmp_path / "data" / "DAVIS", TRUTH).parent


@pytest.fixture
def results(tmp_path):
    for name, labels in RESULTS.items():
        write_masks(tmp_path / "results" / "baseline" / name, labels)
    return tmp_path / "results" / "baseline"


def quality(row):
    return {name: value for name, value in row["metrics"].items() if not name.endswith(("fps", "efo", "_ms"))}


def stored_row():
    (row,) = json.loads(command("report", "--json").stdout)
    return row


def labels_in(folder):
    return {own.name: np.array([Image.open(path) for path in sorted(own.iterdir())]) for own in folder.glob("[!.]*")}


def test_scores_are_means_over_objects_and_jf_ranks(data, results):
    row = scored(DAVIS, data, results.parent)
    assert (row["tracker"], next(iter(row["metrics"]))) == ("baseline", "jf")
    assert quality(row) == pytest.approx(slow_scores(RESULTS, TRUTH))


def test_neither_frames_nor_the_first_and_last_results_are_needed(data, results):
    shutil.rmtree(data / "DAVIS/JPEGImages")
    shutil.rmtree(data / "DAVIS/ImageSets")
    for name in ("dog/00000.png", "dog/00008.png"):
        (results / name).unlink()
    write(results / "judo/00011.png", "damaged")
    assert quality(scored(DAVIS, data, results)) == pytest.approx(slow_scores(RESULTS, TRUTH))


def claiming(side):
    def damage(path):
        content, header = path.read_bytes(), b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 3, 0, 0, 0)
        path.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])

    return damage


DAMAGE = {
    "is missing": lambda path: path.unlink(),
    "is 32 x 24, but its sequence is 64 x 48": lambda path: Image.new("P", (32, 24)).save(path),
    "holds the index 3, but judo has the objects 1": lambda path: Image.new("L", (64, 48), 3).save(path),
    "holds the index 255": lambda path: Image.new("L", (64, 48), 255).save(path),
    "holds colours": lambda path: Image.new("RGB", (64, 48)).save(path),
    "cannot be read": lambda path: path.write_bytes(path.read_bytes()[:-40]),
    "is 11000 x 11000, over the limit": claiming(11_000),
    "is over the limit of 100 megapixels": claiming(2_000_000),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_bad_result_is_named_and_costs_only_its_sequence(data, results, cause):
    DAMAGE[cause](path := results / "judo/00004.png")
    done = command("report", "--json", "--dataset", DAVIS, "--data", data, "--results", results, status=1)
    assert f"{path} {cause}" in " ".join(done.stderr.split())
    assert quality(json.loads(done.stdout)[0]) == pytest.approx(slow_scores(RESULTS, {"dog": TRUTH["dog"]}))


@pytest.mark.parametrize("cause", ["is missing", "is 32 x 24, but its sequence is 64 x 48", "cannot be read"])
def test_a_bad_annotation_is_named_and_costs_only_its_sequence(data, results, cause):
    DAMAGE[cause](path := data / "DAVIS/Annotations/480p/judo/00004.png")
    done = command("report", "--json", "--dataset", DAVIS, "--data", data, "--results", results, status=1)
    assert f"{path} {cause}" in " ".join(done.stderr.split())
    assert json.loads(done.stdout)[0]["sequences"] == 1


def test_a_mask_tracker_runs_and_short_sequences_are_not_exported(data, tmp_path):
    harness.run(tracker_file(tmp_path, FIRST_MASK), DAVIS, data=data, workers=0)
    still = {name: np.repeat(labels[:1] * (labels[:1] < 255), len(labels), axis=0) for name, labels in TRUTH.items()}
    assert quality(stored_row()) == pytest.approx(slow_scores(still, TRUTH))
    with pytest.raises(HarnessError, match="was run on 9 frames, but davis2017-val's has 60"):
        harness.export_results(output=tmp_path / "out")


@pytest.fixture
def any_length(monkeypatch):
    monkeypatch.setattr(Dataset, "catalog", dict.fromkeys(TRUTH))


def test_boxes_that_overlap_score_as_their_export_does(tmp_path, any_length):
    truth = {"judo": moving_objects(objects=1)}
    truth["judo"][:, 6:12, 19:24] = 2
    data = write_davis(tmp_path / "data", truth)
    harness.run("static", DAVIS, data=data, workers=0)
    exported = labels_in(harness.export_results(output=tmp_path / "out"))
    assert np.array_equal(exported["judo"][0], truth["judo"][0])
    assert np.bincount(exported["judo"][1].ravel())[1:].tolist() == [400 - 30, 30]
    assert quality(stored_row()) == pytest.approx(slow_scores(exported, truth))
    assert "the smaller one gets the pixels" in " ".join(command("report").output.split())


def test_imported_results_score_and_leave_as_they_came(data, results, tmp_path, any_length):
    archive = shutil.make_archive(tmp_path / "mine", "zip", results)
    harness.import_results(archive, DAVIS, data=data)
    assert quality(stored_row()) == pytest.approx(slow_scores(RESULTS, TRUTH))
    exported = labels_in(harness.export_results(output=tmp_path / "out"))
    assert all(np.array_equal(exported[name], RESULTS[name]) for name in RESULTS)
    assert Image.open(tmp_path / "out/judo/00003.png").getpalette()[:12] == [0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0]


def test_the_archive_is_downloaded_once(data, tmp_path, monkeypatch, workspace):
    shutil.make_archive(tmp_path / "mirror/davis/DAVIS-2017-trainval-480p", "zip", data)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("HARNESS_MIRROR", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            folder = harness.fetch(DAVIS, sequences="dog")
        finally:
            server.shutdown()
    assert harness.open_dataset(DAVIS, folder).names == ["dog", "judo"]
    assert harness.run("static", DAVIS, sequences="judo", workers=0)[0].finished() == ["judo"]
    assert not list(workspace.rglob("*.zip"))


@needs_shared_data
def test_osvos_gets_the_official_tools_score_on_each_object():
    folder = SHARED / "masks" / DAVIS
    dataset, found = harness.open_dataset(DAVIS, folder / "sequences"), {}
    (osvos,) = find_trackers(folder / "results", dataset, PROTOCOL)
    for name in dataset.names:
        for run in align(dataset.annotations(name), osvos.read(name), PROTOCOL, dataset.benchmark.rules):
            found[f"{name}_{run.sequence.target or 1}"] = run.measured(metrics.METRICS[0].per_frame)[:, 1:-1].mean(1)
    rows = list(csv.DictReader((folder.parent / "davis-objects.tsv").read_text().splitlines(), delimiter="\t"))
    assert len(rows) == len(found)
    for row in rows:
        assert found[row["object"]] == pytest.approx([float(row["j"]), float(row["f"])], abs=1e-6)
