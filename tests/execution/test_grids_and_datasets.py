"""One command for several parameter values, checkpoints or datasets."""

import pytest
from support import checkouts
from support.checkouts import write_files
from support.copies import command
from support.running import clips, tracker_file

import harness
from harness.workspace.store import Workspace

MOVER = """
class T(harness.Tracker):
    deterministic = True

    def __init__(self, step=0.0, weights: Path | None = None):
        note("loads.log", "loaded")
        self.step, self.drop = step, float(weights.read_text()) if weights else 0

    def init(self, image, box):
        note("starts.log", self.drop)
        self.box = box

    def update(self, image):
        return self.box.x + self.step, self.box.y + self.drop, self.box.w, self.box.h
"""
QUICK = ["--protocol", "ope", "--max-frames", 3, "--workers", 0]


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    tracker_file(tmp_path, MOVER)
    monkeypatch.chdir(tmp_path)


def test_each_combination_is_a_labelled_set_and_those_that_are_done_are_skipped(tmp_path, marked_replays):
    write_files(tmp_path, {"ckpt/e10.pth": "10", "ckpt/e2.pth": "2"})
    line = ["run", "--tracker", "tracker.py:T", "--name", "mine", "--dataset", "smoke", "--sequences", "jump", *QUICK]
    line += ["--grid", "step=0.5,1", "--grid", "weights=ckpt/*.pth"]
    command(*line)
    sets = Workspace().result_sets()[::-1]
    swept = [(step, epoch) for step in (0.5, 1) for epoch in (2, 10)]
    for results, (step, epoch) in zip(sets, swept, strict=True):
        values, boxes = {"step": step, "weights": f"ckpt/e{epoch}.pth"}, results.read("jump")[0].regions.boxes
        assert results.manifest.label == f"mine:step={step},weights=ckpt/e{epoch}.pth"
        assert results.manifest.provenance["grid"] == {"family": "mine", "values": values}
        assert (boxes[1] - boxes[0])[:2] == pytest.approx([step, epoch])
    write_files(tmp_path, {"ckpt/e11.pth": "11", "starts.log": ""})
    command(*line)
    assert (tmp_path / "starts.log").read_text().split() == ["11.0", "11.0"]


def test_a_set_that_was_run_by_itself_joins_the_grid():
    (alone,) = harness.run("tracker.py:T:step=1", "smoke", workers=0)
    swept = harness.run("tracker.py:T", "smoke", grid={"step": range(1, 3)}, workers=0)
    assert swept[0].folder == alone.folder
    assert [item.manifest.provenance["grid"]["family"] for item in Workspace().result_sets()] == ["tracker.py:T"] * 2


def test_a_checkouts_checkpoints_and_configuration_can_be_swept(tmp_path):
    spec = checkouts.pysot(tmp_path / "repo").partition(",snapshot")[0]
    grid = ["snapshot=snapshot/*.pth", "TRACK.STEP=4"]
    (results,) = harness.run(spec, "smoke", grid=grid, protocol="ope", workers=0)
    boxes = results.read("jump")[0].regions.boxes
    assert (boxes[1] - boxes[0])[:2] == pytest.approx([4, 3])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--tracker ncc --grid rate", "takes PARAMETER=A,B"),
        ("--tracker ncc --grid rate=", "no value for rate"),
        ("--tracker ncc --grid rate=0.1,fast", "takes a number"),
        ("--tracker ncc --grid rat=1", "Did you mean rate"),
        ("--tracker ncc:rate=0 --grid rate=1", "Keep one"),
        ("--tracker tracker.py:T --grid weights=*.pth", "matches no file"),
        ("--tracker ncc --dataset vot2016 --dataset vot2018 --data .", "one --data for each"),
        ("--tracker ncc --dataset vot2016 --data vot2018=.", "no --dataset here"),
        ("--tracker ncc --dataset vot2016 --sequences jump", "none of vot2016's"),
        ("--tracker ncc --dataset vot2016 --sequences jump,bagg", "Did you mean bag"),
    ],
)
def test_a_wrong_call_runs_nothing(workspace, line, message):
    assert message in command("run", "--dataset", "smoke", *line.split(), "--workers", 0, status=2).stderr
    assert not (workspace / "results").exists()


def test_a_further_dataset_needs_no_further_load(tmp_path):
    harness.run("tracker.py:T", "smoke", workers=1, workspace="alone")
    loads = (tmp_path / "loads.log").read_text()
    write_files(tmp_path, {"loads.log": ""})
    sets = harness.run("tracker.py:T", ["smoke", "folder"], data=clips(tmp_path / "clips", [3, 3]), workers=1)
    assert [(item.manifest.protocol, len(item.finished())) for item in sets] == [("reset", 3), ("ope", 2)]
    assert (tmp_path / "loads.log").read_text() == loads


def test_what_it_read_on_the_first_dataset_counts_for_the_second(tmp_path):
    source = """
    class T(harness.BatchTracker):
        text = None

        def start(self, image, box):
            self.text = self.text or Path("late.txt").read_text()
            return box

        def step(self, states, images):
            return states
    """
    spec, data = tracker_file(write_files(tmp_path, {"late.txt": "a"}), source), clips(tmp_path / "clips", [3])
    _, second = harness.run(spec, ["smoke", "folder"], data={"folder": data}, workers=0)
    assert any(key.endswith("late.txt") for key in second.all_reads())
    assert harness.run(spec, "folder", data=data, workers=0)[0].folder == second.folder


def test_several_are_fetched_run_and_exported_for_pytracking_into_one_folder(tmp_path):
    otb, own = checkouts.one_otb_video(tmp_path / "otb"), clips(tmp_path / "clips", [3, 3])
    both = ["--dataset", "otb100", "--dataset", "folder"]
    assert command("fetch", *both, "--data", otb, "--data", own).stdout.split() == [str(otb), str(own)]
    command(
        "run",
        "--tracker",
        "tracker.py:T:step=0.5",
        "--name",
        "mine",
        *both,
        "--sequences",
        "s1,football1",
        "--workers",
        0,
    )
    assert command("export", *both, "--format", "pytracking").stdout == f"{tmp_path / 'tracking_results'}\n"
    folder = tmp_path / "tracking_results/mine/default"
    assert (folder / "Football1.txt").read_text().splitlines()[:2] == ["20\t30\t40\t50", "20.5\t30\t40\t50"]
    assert "--force" in command("export", "--dataset", "folder", "--format", "pytracking", status=2).stderr
    command("export", "--dataset", "folder", "--format", "pytracking", "--force")
    assert sorted(path.stem for path in folder.iterdir()) == ["Football1", "Football1_time", "s1", "s1_time"]
    archives = command("export", *both, "--format", "got10k", "--partial", "-o", "out").stdout.split()
    assert archives == [str(tmp_path / "out" / f"mine-{name}.zip") for name in ("otb100", "folder")]
    assert "is a folder" in command("export", *both, "--format", "otb", "-o", "a.zip", status=2).stderr
