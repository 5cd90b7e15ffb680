"""What no inspection of a tracker's source would show, and what must not count."""

import os
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from support import cli
from support.running import boxes, clips, only_set, tracker_file

import harness
from harness.workspace.store import Workspace

SHIFTED = """
import ctypes, subprocess
HERE = Path(__file__).parent
class T(harness.Tracker):
    deterministic = True
    def __init__(self):
        note("calls", "load")
        self.shift = {built}
    def init(self, image, box):
        note("calls", "frame")
        self.box, self.frame = box, 0
    def update(self, image):
        note("calls", "frame")
        self.frame += 1
        return self.box._replace(x={shift})
"""


@pytest.fixture
def run(tmp_path, caplog):
    clips(tmp_path / "data", [16, 15, 14])

    def run(built="0", shift="self.shift", folder=tmp_path, **options):
        """The set, and the last x of s0."""
        caplog.clear()
        spec = tracker_file(folder, SHIFTED.format(built=built, shift=shift))
        options = {"data": tmp_path / "data", "protocol": "ope", "name": "mine", "workers": 1} | options
        (results,) = harness.run(spec, "folder", **options)
        return results, results.has("s0") and results.read("s0")[0].regions.as_rows().numbers[-1, 0]

    return run


def late(expression):
    """It is not even evaluated in the frames that are replayed."""
    return f"float({expression}) if self.frame > 12 else 0"


@pytest.mark.parametrize(
    "reading", ["os.environ.get('SHIFT', 0)", "dict(os.environ).get('SHIFT', 0)", "os.popen('echo 0$SHIFT').read()"]
)
def test_a_variable_that_matters_only_late(run, monkeypatch, caplog, reading):
    assert run(shift=late(reading))[1] == 0
    monkeypatch.setenv("SHIFT", "3")
    assert run(shift=late(reading))[1] == 3
    assert "the variable SHIFT" in caplog.text or "the environment" in caplog.text


def test_a_secret_is_not_stored(run, monkeypatch, workspace):
    monkeypatch.setenv("TOKEN", "hunter2")
    run(built="len(os.environ['TOKEN'])")
    assert not any(b"hunter2" in path.read_bytes() for path in workspace.rglob("*") if path.is_file())


def test_a_new_checkpoint_in_a_folder(run, tmp_path, caplog):
    (tmp_path / "checkpoints").mkdir()
    for epoch in (1, 2):
        (tmp_path / f"checkpoints/epoch{epoch}.txt").write_text(str(epoch))
        assert run(shift=late("max((HERE / 'checkpoints').iterdir()).read_text()"))[1] == epoch
    assert "epoch*.txt" in caplog.text


def test_a_script_that_a_subprocess_runs(run, tmp_path):
    for shift in (1, 2):
        (tmp_path / "outside.py").write_text(f"print({shift})")
        assert run(shift=late("subprocess.check_output([sys.executable, '-S', HERE / 'outside.py'])"))[1] == shift


@pytest.mark.skipif(sys.platform != "linux", reason="calls the C library")
def test_a_file_that_only_compiled_code_reads_is_found_by_the_replay(run, tmp_path, caplog):
    reading = "(lambda c, b: c.read(c.open(bytes(HERE) + b'/hid' + b'den', 0), b, 1) and float(b.value))"
    for shift in (1, 2):
        (tmp_path / "hidden").write_text(str(shift))
        assert run(built=f"{reading}(ctypes.CDLL(None), ctypes.create_string_buffer(2))")[1] == shift
    assert "the replay of s2 gave boxes 1 px away" in caplog.text


def test_a_librarys_version(run, tmp_path, monkeypatch, caplog):
    (installed := tmp_path / "site-packages/shifty").mkdir(parents=True)
    monkeypatch.syspath_prepend(installed.parent)
    (record := installed.with_name("shifty-0.dist-info")).mkdir()
    for version in (1, 22):
        record = record.rename(record.with_name(f"shifty-{version}.dist-info"))
        (installed / "__init__.py").write_text(f"SHIFT = {version}")
        assert run(shift=late("__import__('shifty').SHIFT"))[1] == version
    assert "the package shifty" in caplog.text


def test_one_frame_with_other_pixels(run, tmp_path, caplog):
    assert run(shift="image[0, 0, 0]")[1] == 15
    cv2.imwrite(str(tmp_path / "data/s0/0016.png"), np.full((24, 64, 3), 7, np.uint8))
    assert run(shift="image[0, 0, 0]")[1] == 7
    assert "the frames of s0" in caplog.text


def test_an_unchanged_tracker_keeps_its_results_at_other_paths_and_in_other_jobs(run, tmp_path, monkeypatch):
    options = {"built": "float((HERE / 'weights.pt').read_text()) + 0 * len(os.environ['SLURM_JOB_ID'])"}
    (tmp_path / "here").mkdir()
    (tmp_path / "here/weights.pt").write_text("2")
    monkeypatch.setenv("SLURM_JOB_ID", "1")
    first, _ = run(folder=tmp_path / "here", sequences="s0", **options)
    moved, data = (shutil.move(tmp_path / name, tmp_path / f"other-{name}") for name in ("here", "data"))
    monkeypatch.setenv("SLURM_JOB_ID", "22")
    monkeypatch.setenv("UNRELATED", "1")
    run(folder=moved, data=data, **options)
    assert only_set().folder == first.folder and only_set().finished() == ["s0", "s1", "s2"]


def test_continuing_finished_results_costs_one_load_and_ten_frames(run, tmp_path):
    run()
    (tmp_path / "calls").unlink()
    run(workers=None)
    assert (tmp_path / "calls").read_text().split() == ["load"] + ["frame"] * 10


def test_force_runs_again_and_keeps_the_earlier_results(run, tmp_path):
    first, _ = run()
    forced, _ = run(force=True)
    assert forced.folder != first.folder and boxes(forced) == boxes(first)
    assert run()[0].folder == forced.folder != run(force=True)[0].folder


def test_forced_shards_fill_one_new_set(run):
    first, _ = run()
    folders = {run(force=True, shard=f"{shard}/3")[0].folder for shard in (2, 1, 3)}
    (shown,) = Workspace().shown()
    assert folders == {shown.folder} != {first.folder} and len(shown.finished()) == 3


def test_shards_from_separate_workspaces_merge_by_copying(run, tmp_path, workspace):
    for shard in (1, 2, 3):
        run(shard=f"{shard}/3", workspace=tmp_path / f"node{shard}")
        shutil.copytree(tmp_path / f"node{shard}", workspace, dirs_exist_ok=True)
    assert only_set().finished() == ["s0", "s1", "s2"]


@pytest.mark.parametrize("workers", [0, 1])
@pytest.mark.parametrize("reading", ["(HERE / 'latest').read_text()", "os.readlink(HERE / 'link')"])
def test_a_change_during_the_run_never_leaves_two_trackers_in_one_set(run, tmp_path, reading, workers):
    (tmp_path / "latest").write_text("1")
    (tmp_path / "link").symlink_to("1")
    change = "os.system(f'cd {HERE}; echo 2 > latest; ln -sfn 2 link')"
    with pytest.raises(harness.HarnessError, match=r"changed while .* was running"):
        run(shift=f"float({reading}) + (self.frame == 15 and {change})", workers=workers)
    results = only_set()
    assert all(results.read(name)[0].regions.as_rows().numbers[1, 0] == 1 for name in results.finished())


def test_a_tracker_that_cannot_repeat_itself_is_told_so_and_compared_within_its_spread(run, tmp_path, caplog):
    noisy = "float(os.readlink(HERE / 'link')) + np.random.default_rng().random()"
    (tmp_path / "link").symlink_to("0")
    first, _ = run(shift=noisy, sequences="s0")
    assert "declares that it is deterministic, but it is not" in caplog.text
    assert run(shift=noisy)[0].folder == first.folder
    (tmp_path / "link").unlink()
    (tmp_path / "link").symlink_to("20")
    assert run(shift=noisy)[1] >= 20


def test_results_without_evidence_are_kept_but_not_continued(run, caplog):
    first, _ = run()
    shutil.rmtree(first.folder / "evidence")
    assert run()[0].folder != first.folder and len(first.finished()) == 3
    assert "not recorded" in caplog.text


def test_the_command_says_what_differed(tmp_path):
    spec = tracker_file(tmp_path, SHIFTED.format(built="float(os.environ['SHIFT'])", shift="self.shift"))
    command = ["run", "--tracker", spec, "--dataset", "smoke", "--max-frames", 3]
    said = [cli(*command, env=os.environ | {"SHIFT": shift}).stderr for shift in "112"]
    assert "already done" in said[1] and "changed: the variable SHIFT. Running afresh" in said[2]
    assert "Running afresh" in cli(*command, "--force", env=os.environ | {"SHIFT": "2"}).stderr


def test_a_tracker_that_spawns_processes_of_its_own(tmp_path):
    body = """
    import multiprocessing
    def three(): return 3
    class T(harness.Tracker):
        def init(self, image, box):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                self.x = pool.apply(three)
        def update(self, image):
            return self.x, 0, 5, 5
    """
    (results,) = harness.run(tracker_file(tmp_path, body), "smoke", protocol="ope", sequences="spin", max_frames=2)
    assert results.read("spin")[0].regions.as_rows().numbers[1, 0] == 3


def test_a_library_that_is_imported_late_is_seeded(tmp_path):
    pytest.importorskip("torch")
    body = """
    class T(harness.Tracker):
        def init(self, image, box): pass
        def update(self, image):
            import torch
            return torch.rand(1).item(), 0, 5, 5
    """
    command = [sys.executable, "-m", "harness", "run", "--tracker", tracker_file(tmp_path, body), "--dataset", "smoke"]
    for name, order in {"one": "spin", "two": "jump,spin"}.items():
        options = ["--protocol", "ope", "--max-frames", "2", "--sequences", order, "--workspace", tmp_path / name]
        subprocess.run([*command, *options, "--workers", "1"], check=True)
    assert boxes(only_set(tmp_path / "one")).items() < boxes(only_set(tmp_path / "two")).items()


@pytest.mark.parametrize(
    "naming", ["(HERE / 'model.yaml').read_text().split()[1]", "''.join(['weights.safe', 'tensors'])"]
)
def test_weights_that_compiled_code_reads_and_that_one_sequence_alone_needs(run, tmp_path, naming):
    safetensors = pytest.importorskip("safetensors.numpy")
    (tmp_path / "model.yaml").write_text("weights: weights.safetensors")
    built = f"__import__('safetensors.numpy').numpy.load_file(HERE / {naming})['x']"
    for x, threads in [(1, 1), (2, 2)]:
        safetensors.save_file({"x": np.array([x])}, tmp_path / "weights.safetensors")
        results, _ = run(built, late("self.shift[0] * (self.box.x == 1)"), threads=threads)
        assert results.read("s1")[0].regions.boxes[-1, 0] == x


def test_data_that_differs_in_one_frame_is_another_dataset_and_a_copy_is_not(run, tmp_path):
    first, _ = run(shift="image[0, 0, 0]")
    other = shutil.copytree(tmp_path / "data", tmp_path / "other")
    cv2.imwrite(str(other / "s1/0007.png"), np.full((24, 64, 3), 99, np.uint8))
    second, _ = run(shift="image[0, 0, 0]", data=other)
    assert {results.folder for results in Workspace().shown()} == {first.folder, second.folder}
    copy = shutil.copytree(tmp_path / "data", tmp_path / "copy")
    rows = [harness.report("folder", data=data, json=True) for data in (tmp_path / "data", copy, other)]
    assert rows[0][0]["metrics"] == rows[1][0]["metrics"] != rows[2][0]["metrics"] and set(map(len, rows)) == {1}
    changed, _ = run(shift="1", data=copy)
    assert {results.folder for results in Workspace().shown()} == {changed.folder, second.folder}


def test_unlike_shards_that_were_copied_together_are_neither_scored_nor_exported(run, tmp_path, workspace):
    for shard in (1, 2):
        (tmp_path / "late").write_text(str(shard))
        run(shift=late("(HERE / 'late').read_text()"), shard=f"{shard}/2", workspace=tmp_path / f"node{shard}")
        shutil.copytree(tmp_path / f"node{shard}", workspace, dirs_exist_ok=True)
    with pytest.raises(harness.HarnessError, match="mixes two trackers"):
        harness.report(json=True)
    assert "mixes two trackers" in cli("export", "--format", "got10k", "--output", tmp_path / "a.zip", status=1).stderr


@pytest.mark.parametrize(
    "body",
    [
        "def __init__(self, out='./debug'): os.makedirs(out, exist_ok=True)",
        "def __init__(self, log='track.log'): self.log = log\n    def close(self): open(self.log, 'a').write('x')",
        "def update(self, image):\n        os.system('date +%N > out.txt'); open('out.txt').read(); return self.box",
        "def update(self, image):\n        cv2.FileStorage('template.pb', 1).write('t', time.time()); return self.box",
    ],
    ids=["folder", "closing", "program", "compiled code"],
)
def test_what_a_tracker_writes_neither_stops_it_nor_costs_its_results(tmp_path, monkeypatch, body):
    monkeypatch.chdir(tmp_path)
    spec = tracker_file(
        tmp_path, f"import cv2\nfrom harness_baselines.static import Static\nclass T(Static):\n    {body}"
    )
    for workspace, sequences in [("one", "spin"), ("one", None), ("two", "spin"), ("two", None)]:
        harness.run(spec, "smoke", max_frames=3, sequences=sequences, workers=1, workspace=workspace)
    assert len(only_set("one").finished()) == len(only_set("two").finished()) == 3
