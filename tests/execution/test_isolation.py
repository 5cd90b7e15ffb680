"""Whatever a tracker or the data does costs one sequence."""

import json
import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from support import cli
from support.running import boxes, clips, is_running, only_set, tracker_file

import harness
from harness.execution.workers import local

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals")

UNRULY = """
import ctypes, subprocess
def spin():
    child = subprocess.Popen(["sleep", "600"])
    (Path(__file__).parent / f"child-{child.pid}").touch()
    time.sleep(600)
FAULTS = {
    1: lambda: 1 / 0,
    2: lambda: ctypes.string_at(0),
    3: lambda: sys.exit(0),
    4: lambda: os._exit(0),
    5: spin,
    6: lambda: os.kill(os.getpid(), signal.SIGKILL),
}
class T(harness.Tracker):
    def init(self, image, box):
        self.box = box
        note("began", int(box.x))

    def update(self, image):
        if self.box.x in FAULTS and "MENDED" not in os.environ:
            print(f"last words of {self.box.x:.0f}")
            FAULTS[self.box.x]()
        return self.box
"""


@pytest.mark.usefixtures("marked_replays")
def test_each_kind_of_failure_costs_one_sequence_and_only_those_are_retried(tmp_path, monkeypatch):
    spec, data = tracker_file(tmp_path, UNRULY), clips(tmp_path / "data", [4] * 8)
    done = cli("run", "--tracker", spec, "--dataset", "folder", "--data", data, "--timeout", 2, status=1)

    results = only_set()
    assert results.finished() == ["s0", "s7"]
    assert "Traceback" not in done.stderr and not done.stdout
    expected = {
        1: ["ZeroDivisionError", "tracker.py"],
        2: ["SIGSEGV", "tracker.py"],
        3: ["SystemExit"],
        4: ["exited with status 0"],
        5: ["timed out", "in spin"],
        6: ["SIGKILL", "memory"],
    }
    for number, words in expected.items():
        log = results.log_file(f"s{number}")
        assert str(log) in done.stderr
        assert all(word in log.read_text() for word in [*words, f"last words of {number}"])
        assert log.read_text().count("last words") == 1
    (child,) = tmp_path.glob("child-*")
    assert not is_running(int(child.name.partition("-")[2]))
    (row,) = harness.report(json=True)
    assert (row["sequences"], row["total_sequences"], row["complete"]) == (2, 8, False)

    monkeypatch.setenv("MENDED", "1")
    (tmp_path / "began").unlink()
    harness.run(spec, "folder", data=data, workers=1)
    assert sorted((tmp_path / "began").read_text().split()) == list("123456")
    assert harness.report(json=True)[0]["complete"]
    assert not list(results.folder.glob("logs/*"))


def test_a_hang_that_holds_the_interpreter_lock_is_ended(tmp_path, monkeypatch):
    monkeypatch.setattr(local, "SILENCE_GRACE", 0.5)
    body = """
    import ctypes
    class T(harness.Tracker):
        def init(self, image, box): ctypes.PyDLL(None).sleep(600)
        def update(self, image): pass
    """
    with pytest.raises(harness.HarnessError, match="failed on spin"):
        harness.run(tracker_file(tmp_path, body), "smoke", sequences="spin", timeout=0.5)
    assert "timed out" in only_set().log_file("spin").read_text()


@pytest.mark.parametrize(("fault", "words"), [("import no_such_module", "no_such_module"), ("os.abort()", "SIGABRT")])
def test_a_tracker_that_cannot_load_fails_once_and_the_next_still_runs(tmp_path, workspace, fault, words):
    spec = tracker_file(tmp_path, f"open({str(tmp_path / 'loads')!r}, 'a', buffering=1).write('x\\n')\n{fault}")
    with pytest.raises(harness.HarnessError, match=f"cannot be loaded: .*{words}") as raised:
        harness.run([spec, "static"], "smoke", workers=2, sequences="spin")
    assert (tmp_path / "loads").read_text() == "x\n"
    (log,) = workspace.glob("logs/*")
    assert str(log) in str(raised.value) and "tracker.py" in log.read_text()
    assert only_set().manifest.label == "static"


def test_loading_has_its_own_time_limit(tmp_path):
    body = "from harness_baselines.static import Static\ntime.sleep(1.5)\nclass T(Static): pass"
    spec = tracker_file(tmp_path, body)
    with pytest.raises(harness.HarnessError, match="--load-timeout"):
        harness.run(spec, "smoke", load_timeout=0.3)
    assert harness.run(spec, "smoke", timeout=1, workers=1)[0].finished() == ["jump", "pillar", "spin"]


def test_printing_reading_and_writing_into_images_harm_nobody(tmp_path):
    vandal = """
    class T(harness.Tracker):
        def init(self, image, box):
            self.box = box
            assert sys.stdin.read() == ""
        def update(self, image):
            image[:] = 0
            print("from Python")
            os.write(1, b"from C \\xff")
            return self.box
    """
    done = cli(
        "run", "--tracker", tracker_file(tmp_path, vandal), "--tracker", "ncc", "--dataset", "smoke", "--workers", 1
    )
    assert done.stdout == ""
    assert len(json.loads(cli("report", "--json").stdout)) == 2
    ncc, noisy = harness.workspace.store.Workspace().result_sets()
    assert "from Python\nfrom C" in noisy.log_file("spin").read_text()
    assert boxes(ncc) == boxes(harness.run("ncc", "smoke", workers=0, workspace=tmp_path / "alone")[0])


def test_non_finite_and_empty_boxes_are_stored_as_given_and_fail_under_reset(tmp_path):
    class Odd(harness.Tracker):
        deterministic = True

        def init(self, image, box):
            self.box = box

        def update(self, image):
            odd = {1: (-2, -1, 10, 10), 2: (np.nan,) * 4, 8: (0, 4, 0, 10), 14: (0, 4, np.inf, 10)}
            return odd.get(image[0, 0, 0], self.box)

    options = {"data": clips(tmp_path / "data", [16]), "workers": 0}
    rows = boxes(harness.run(Odd, "folder", protocol="ope", **options)[0])["s0_001.txt"].split()
    assert [rows[frame] for frame in (1, 2, 8, 14)] == ["-2,-1,10,10", "nan,nan,nan,nan", "0,4,0,10", "0,4,inf,10"]
    rows = boxes(harness.run(Odd, "folder", protocol="reset", **options)[0])["s0_001.txt"].split()
    assert [frame for frame, row in enumerate(rows) if row == "2"] == [2, 8, 14]


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((1, 2, 3), "must return x, y, w, h"),
        (harness.Prediction((1, 1, 5, 5), {"../up": 1}), "name must be"),
        (harness.Prediction((1, 1, 5, 5), {"time": 1}), "records 'time' itself"),
    ],
)
def test_an_unusable_answer_is_explained(answer, words):
    class Wrong(harness.Tracker):
        def init(self, image, box):
            pass

        def update(self, image):
            return answer

    with pytest.raises(harness.HarnessError, match="failed on spin"):
        harness.run(Wrong, "smoke", sequences="spin", workers=0)
    assert words in only_set().log_file("spin").read_text()


@pytest.mark.parametrize("workers", [0, 1])
def test_a_bad_sequence_is_named_and_costs_only_itself(tmp_path, caplog, workers):
    data = clips(tmp_path / "data", [5] * 5, "jpg")
    (data / "s1/0003.jpg").unlink()
    (data / "s2/groundtruth.txt").write_text("1,1,5,5\n" * 4)
    (data / "s3/0004.jpg").write_bytes((data / "s3/0004.jpg").read_bytes()[:-12])
    cv2.imwrite(str(data / "s4/0005.jpg"), np.zeros((8, 8, 3), np.uint8))
    with pytest.raises(harness.HarnessError, match=r"s1, s2 could not be run.* failed on s3, s4"):
        harness.run("static", "folder", data=data, workers=workers)
    assert only_set().finished() == ["s0"]
    assert only_set().unfinished() == ["s1", "s2", "s3", "s4"]
    for words in ("number 3 is missing", "has 4 rows, but s2 has 5 frames", "0004.jpg", "0005.jpg is 8 x 8"):
        assert words in caplog.text


def test_a_broken_plugin_breaks_only_itself_and_the_check_says_why(tmp_path):
    (tmp_path / "bad_plugin.py").write_text("print('banner')\nimport missing_dependency")
    (tmp_path / "lazy_plugin.py").write_text(
        "import harness\n@harness.hookimpl\ndef harness_trackers():\n"
        "    return [harness.TrackerInfo('lazy', 'absent_model:T'),"
        " harness.TrackerInfo('fine', 'harness_baselines.static:Static')]"
    )
    info = tmp_path / "trial-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: trial\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[harness]\nbad = bad_plugin\nlazy = lazy_plugin\n")
    # The installed plugins are hidden, so that the check loads no network.
    script = f"""
from importlib import metadata
import sys
sys.path.append({str(tmp_path)!r})
metadata.entry_points = lambda group: metadata.distribution("trial").entry_points
from harness.cli.main import main
main()
"""

    def call(*arguments):
        return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)

    assert call("list", "trackers", "--names").stdout.split() == ["lazy", "fine"]
    assert call("run", "--tracker", "fine", "--dataset", "smoke", "--workers", "0").returncode == 0
    checked = call("list", "--check")
    assert checked.returncode == 1
    assert "bad is broken: ModuleNotFoundError: No module named 'missing_dependency'" in checked.stdout
    assert "lazy does not load: ModuleNotFoundError: No module named 'absent_model'" in checked.stdout
    assert "fine does not" not in checked.stdout


@pytest.mark.parametrize("workers", [0, 1])
def test_a_tracker_that_fails_to_close_is_named_and_keeps_its_results(tmp_path, caplog, workers):
    body = """
    class T(harness.Tracker):
        def init(self, image, box):
            self.box = box
        def update(self, image):
            return self.box
        def close(self):
            raise RuntimeError("the device is busy")
    """
    spec, data = tracker_file(tmp_path, body), clips(tmp_path / "data", [3, 3])
    (results,) = harness.run(spec, "folder", data=data, workers=workers)
    assert results.finished() == ["s0", "s1"]
    assert caplog.messages.count("T failed to close: RuntimeError: the device is busy") == 1
