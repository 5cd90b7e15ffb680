"""Live runs with masks, absence, several targets and other channels."""

import json

import numpy as np
import pytest
from support.masks import BLANK, SIZE, corner, line, write_sequence, write_text
from support.running import boxes, only_set, tracker_file

import harness
from harness.errors import HarnessError, UsageError
from harness.workspace.store import Workspace

pytestmark = pytest.mark.usefixtures("marked_replays")

STILL = """
class T(harness.Tracker):
    deterministic, first_region = True, {first_region!r}

    def init(self, image, box):
        note("calls.log", image[0, 0, 0], type(box).__name__)
        self.box = box

    def update(self, image):
        frame = image[0, 0, 0]
        return {answer}
"""
# Moves its mask to the right in each frame, and reports absence in frame 4.
MOVED = """
def moved(mask, image):
    frame = int(image[0, 0, 0])
    return harness.Prediction(None if frame == 4 else np.roll(mask, frame, axis=1), {"confidence": mask.area + frame})

class Base:
    deterministic, first_region = True, "mask"

class Single(Base, harness.Tracker):
    def init(self, image, box):
        note("calls.log", image[0, 0, 0], box.area)
        self.mask = box

    def update(self, image):
        return moved(self.mask, image)

class Joint(Base, harness.Tracker):
    multi_target = True

    def init(self, image, box):
        note("calls.log", image[0, 0, 0], *box)
        self.masks = box

    def update(self, image):
        return {target: moved(mask, image) for target, mask in self.masks.items()}

class Batch(Base, harness.BatchTracker):
    batch_size = 2

    def start(self, image, box):
        return box

    def step(self, states, images):
        return list(map(moved, states, images))

class JointBatch(Batch):
    multi_target = True

    def step(self, states, images):
        return [{key: moved(mask, image) for key, mask in state.items()} for state, image in zip(states, images)]
"""
CHANNELS = """
class T(harness.BatchTracker):
    deterministic, needs, batch_size = True, {needs}, 2

    def start(self, image, box):
        note("calls.log", "start")
        return box

    def step(self, states, images):
        seen = {{name: [pixels.dtype.name, pixels.shape, int(pixels.max())] for name, pixels in self.channels.items()}}
        note("calls.log", __import__("json").dumps([self.text, seen]))
        return states
"""


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def run(data):
    return lambda spec, protocol, **options: harness.run(
        spec, "vot-folder", data=data, protocol=protocol, **{"workers": 0} | options
    )[0]


@pytest.fixture
def calls(tmp_path):
    """The lines that the tracker has noted since the last look."""

    def taken():
        (log := tmp_path / "calls.log").touch()
        lines = log.read_text().splitlines()
        log.unlink()
        return lines

    return taken


def still(folder, first_region="mask", answer="self.box"):
    return tracker_file(folder, STILL.format(first_region=first_region, answer=answer))


def moving(folder, name):
    return tracker_file(folder, MOVED).removesuffix("T") + name


def metrics():
    (row,) = harness.report(json=True)
    return row["metrics"]


def several_targets(data, late=0):
    truth = {"1": [corner(2 + k, 2) for k in range(7)], "10": [corner(9, 20, 5)] * 4 + [1] * 3}
    write_sequence(data / "a", truth | {"2": [0] * late + [corner(20, 10, 6)] * (7 - late)}, frames=True)
    write_sequence(data / "b", [corner(5, 5, 7)] * 6, frames=True)


@pytest.mark.parametrize("protocol", ["ope", "reset", "multistart"])
@pytest.mark.parametrize(
    ("truth", "first_region", "given", "overlap"),
    [
        (corner(4, 4), "area", "Box", 36 / 64),
        (corner(4, 4), "mask", "Mask", 1),
        ([4, 4, 8, 8], "mask", "Mask", 1),
        ([4, 4, 8, 8], "annotated", "Box", 1),
    ],
    ids=["box on masks", "mask on masks", "mask on boxes", "as annotated"],
)
def test_any_tracker_runs_on_any_truth(tmp_path, data, run, calls, protocol, truth, first_region, given, overlap):
    write_sequence(data / "a", [truth] * 12, frames=True)
    run(still(tmp_path, first_region), protocol)
    assert calls()[0] == f"0 {given}"
    name, counted = ("mean_overlap" if protocol == "ope" else "accuracy"), 11 / 12 if protocol == "multistart" else 1
    assert metrics()[name] == pytest.approx(overlap * counted)


@pytest.mark.parametrize("protocol", ["ope", "reset", "multistart"])
def test_on_a_benchmark_of_boxes_a_mask_stands_for_its_box(tmp_path, protocol):
    answer = "harness.Mask.of(np.tri(20, dtype=bool), 30, 20)"
    specs = [
        still(tmp_path, "mask", answer),
        tracker_file(tmp_path, STILL.format(first_region="area", answer="30, 20, 20, 20"), "box.py"),
    ]
    masks, plain = harness.run(specs, "smoke", protocol=protocol, sequences="pillar", workers=0)
    assert boxes(masks) == boxes(plain) != {}


def test_a_mask_that_misses_is_a_failure_though_the_boxes_meet(tmp_path, data, run):
    write_sequence(data / "a", [corner(4, 4)] * 10, frames=True)
    results = run(
        still(tmp_path, answer="harness.Mask.of(~np.tri(8, dtype=bool), 4, 4) if frame == 2 else self.box"), "reset"
    )
    rows = boxes(results)["a_001.txt"].split()
    assert [row[0] for row in rows] == list("1m200001mm")


@pytest.mark.parametrize("answer", ["None", "np.zeros(image.shape[:2], bool)", "harness.Prediction(None, {'x': 1})"])
def test_absence_is_reported(tmp_path, data, run, answer):
    write_sequence(data / "a", [corner(4, 4)] * 2 + [1, BLANK] * 6, frames=True)
    run(still(tmp_path, answer=f"self.box if frame < 2 else {answer}"), "vots")
    assert (metrics()["adq"], metrics()["quality"]) == pytest.approx((1, 13 / 14))


@pytest.mark.parametrize("form", ["mask", "mask[None, None].float().requires_grad_()", "mask.bfloat16()"])
def test_a_torch_tensor_is_a_mask(form):
    torch = pytest.importorskip("torch")
    from harness.geometry.shapes import as_region

    pixels = np.tri(*SIZE[::-1], dtype=bool)
    assert as_region(eval(form, {"mask": torch.from_numpy(pixels)})) == harness.Mask.of(pixels)


def test_a_patch_is_cut_to_the_frame(tmp_path, data, run):
    write_sequence(data / "a", [corner(4, 4)] * 2, frames=True)
    results = run(still(tmp_path, answer="harness.Mask.of(np.ones((90, 90)), 0, 0)"), "vots")
    assert boxes(results) == {"a_001.txt": "1\nm0,0,40,30,0,1200\n"}


@pytest.mark.parametrize(
    ("protocol", "late"), [("vots", 0), ("vots", 2), ("multistart", 0), ("longterm", 0), ("reset", 0)]
)
def test_every_kind_of_tracker_gives_the_same_results_on_several_targets(tmp_path, data, run, protocol, late):
    several_targets(data, late)
    single, *others = (run(moving(tmp_path, name), protocol) for name in ("Single", "Joint", "Batch", "JointBatch"))

    def stored(results):
        return boxes(results), {path.name: path.read_text() for path in results.folder.rglob("*_confidence.value")}

    assert {name.rpartition("_")[0] for name in boxes(single)} == {"a_1", "a_2", "a_10", "b"}
    assert [stored(results) for results in others] == [stored(single)] * 3
    scores = [list(row["metrics"].values())[:3] for row in harness.report(json=True)]
    assert scores == scores[:1] * 4


def test_targets_that_start_together_share_a_run(tmp_path, data, run, calls):
    several_targets(data, late=2)
    results = run(moving(tmp_path, "Joint"), "vots", workers=1)
    assert calls() == ["0 1 10", "2 2", "0 1"]
    assert boxes(results)["a_2_001.txt"].split()[:5] == ["0", "0", "1", line(corner(23, 10, 6)), "0,0,0,0"]


@pytest.mark.parametrize("protocol", ["vots", "multistart", "sre"])
@pytest.mark.parametrize("name", ["Single", "Joint"])
def test_shards_and_a_later_run_continue_one_set(tmp_path, data, run, calls, protocol, name):
    several_targets(data)
    spec = moving(tmp_path, name)
    whole = run(spec, protocol, workspace=tmp_path / "other")
    at_once = calls()
    for shard in ("1/2", "2/2", None):
        run(spec, protocol, shard=shard)
    assert calls() == at_once
    assert boxes(only_set()) == boxes(whole)


def test_a_corrected_mask_is_scored_and_a_corrected_first_mask_is_run_again(tmp_path, data, run, calls):
    truth = {"1": [corner(2, 2)] * 4, "2": [corner(20, 10)] * 4}
    for name in "ab":
        write_sequence(data / name, truth, frames=True)
    run(spec := still(tmp_path), "vots")
    calls()
    same_box = corner(20, 10)._replace(pixels=np.ones((8, 8), bool))

    write_text(data / "a" / "groundtruth_2.txt", [*truth["2"][:3], same_box])
    (row,) = harness.report(json=True)
    assert "have changed since the run (a)" in row["note"]
    assert row["metrics"]["quality"] == pytest.approx((11 + 36 / 64) / 16)

    write_text(data / "a" / "groundtruth_2.txt", [same_box] * 4)
    with pytest.raises(HarnessError, match="must be run again, and is not scored, on a: the region") as failure:
        harness.report(json=True)
    assert failure.value.rows[0]["sequences"] == 1
    run(spec, "vots")
    assert "0 Mask" in calls()
    assert (harness.report(json=True)[0]["sequences"], metrics()["quality"]) == (2, 3 / 4)


def test_a_new_target_outdates_its_sequence(tmp_path, data, run):
    several_targets(data)
    run(spec := still(tmp_path), "vots")
    write_text(data / "a" / "groundtruth_3.txt", [corner(1, 1)] * 7)
    with pytest.raises(HarnessError, match="on a: it now has other targets"):
        harness.report(json=True)
    assert "a_3_001.txt" in boxes(run(spec, "vots"))
    assert harness.report(json=True)[0]["sequences"] == 2


@pytest.mark.parametrize("workers", [0, 1])
def test_a_tracker_gets_what_it_needs(tmp_path, data, run, calls, workers):
    for name in "ab":
        folder = write_sequence(data / name, [corner(4, 4)] * 2, frames=True, channels=["depth", "ir"])
        write_text(folder / "nlp.txt", [f"the  {name} corner"])
    run(tracker_file(tmp_path, CHANNELS.format(needs={"text", "depth", "infrared"})), "vots", workers=workers)
    seen = {"depth": ["uint16", [30, 40], 40_001], "infrared": ["uint8", [30, 40, 3], 101]}
    assert [json.loads(text) for text in calls()[1::2]] == [["the a corner", seen], ["the b corner", seen]]


@pytest.mark.parametrize("need", ["text", "depth", "infrared"])
def test_a_dataset_without_it_is_refused_before_anything_runs(tmp_path, data, run, calls, need):
    write_sequence(data / "a", [corner(4, 4)] * 2, frames=True)
    with pytest.raises(UsageError, match=f"needs {need}, but a has no {need}"):
        run(tracker_file(tmp_path, CHANNELS.format(needs={need})), "vots")
    assert (calls(), Workspace(None).result_sets()) == ([], [])


@pytest.mark.parametrize("protocol", ["ope", "tre", "sre", "reset", "multistart", "longterm", "vots", "davis"])
def test_no_part_of_a_report_needs_pixels_that_were_let_go(tmp_path, data, run, protocol):
    write_sequence(data / "a", {"1": [corner(2, 2)] * 22, "2": [corner(9, 12)] * 22}, frames=True)
    write_text(data / "a" / "occlusion.tag", [0, 1] * 11)
    repetitions = None if protocol in ("tre", "sre", "multistart") else 2
    run(moving(tmp_path, "Joint"), protocol, repetitions=repetitions)
    (row,) = harness.report(json=True, statistics=True, breakdown=True)
    assert (row["repetitions"], bool(row["spread"])) == (repetitions or 1, bool(repetitions))
    assert (list(row["by_sequence"]), sorted(row["by_tag"])) == (["a"], ["empty", "occlusion"])
