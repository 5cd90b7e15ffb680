"""Which results continue one another."""

import json
import os
import subprocess
import sys

import pytest
from support.running import WANDERER, boxes, clips, only_set, tracker_file

import harness
from harness.workspace.store import Workspace

SHIFTED = """
import importlib, eager
HERE = Path(__file__).parent
class T(harness.Tracker):
    deterministic = True

    def __init__(self, weights: str = "", shift: float = 0.0):
        self.shift = 0 + eager.SHIFT + shift + float((HERE / "at_load.cfg").read_text())
        self.weights = weights

    def init(self, image, box):
        from lazy.inner import SHIFT
        # The way that a compiled library reads: unseen by Python.
        unseen = [float(os.popen(f"cat {path}").read()) for path in (self.weights, HERE / "model.onnx")]
        dynamic = importlib.import_module("dyna" + "mic").SHIFT
        late = float((HERE / "at_init.cfg").read_text())
        self.box = box._replace(x=self.shift + SHIFT + dynamic + late + sum(unseen))
        note("diary.txt", "began")

    def update(self, image):
        return self.box
"""
MODULES = ["eager.py", "lazy/inner.py", "dynamic.py"]
DATA = ["weights.bin", "model.onnx", "at_load.cfg", "at_init.cfg"]


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    (folder / "lazy").mkdir(parents=True)
    for name in MODULES + DATA:
        (folder / name).write_text("SHIFT = 0" if name in MODULES else "0")
    tracker_file(folder, SHIFTED)
    return folder


def edit(path, old, new):
    """As fast as a script can: the size and the time stay, so Python would trust a .pyc file."""
    before = path.stat()
    path.write_text(path.read_text().replace(old, new, 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def run_project(project, **options):
    spec = f"{project}/tracker.py:T:weights={project}/weights.bin"
    (results,) = harness.run(spec, "smoke", sequences="spin", protocol="ope", max_frames=3, name="mine", **options)
    return results, results.read("spin")[0].regions.as_rows().numbers[1, 0]


@pytest.mark.skipif(os.name != "posix", reason="uses cat")
@pytest.mark.parametrize("workers", [0, 1])
def test_no_edit_ever_yields_the_old_results(project, caplog, monkeypatch, workers):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    first, x = run_project(project, workers=workers)
    assert x == 0
    for edits, name in enumerate(["tracker.py", *MODULES, *DATA], 1):
        edit(project / name, *(("= 0 +", "= 1 +") if name == "tracker.py" else ("0", "1")))
        caplog.clear()
        results, x = run_project(project, workers=workers)
        assert x == edits, name
        assert f"{name if name in [*DATA, 'dynamic.py'] else 'source'}. Running afresh" in caplog.text

    (project / "unrelated.py").write_text("1")
    diary = (project / "diary.txt").read_text()
    assert run_project(project, workers=workers)[0].folder == results.folder
    assert (project / "diary.txt").read_text() == diary + "began\n", "one replay, and no more"
    assert [item.folder for item in Workspace().shown()] == [results.folder]
    rows = harness.report(tracker=["mine", first.address], json=True)
    assert {row["tracker"] for row in rows} == {"mine", first.address}


def test_a_file_edited_while_it_loads_is_hashed_as_it_ran(tmp_path):
    body = """
    from harness_baselines.static import Static
    Path(__file__).write_text(Path(__file__).read_text().replace("= " + "1", "= 2"))
    class T(Static):
        def update(self, image):
            x = 1
            return x, 0, 5, 5
    """
    spec = tracker_file(tmp_path, body)
    runs = [harness.run(spec, "smoke", protocol="ope", max_frames=2, workers=0)[0] for _ in range(2)]
    assert [results.read("spin")[0].regions.as_rows().numbers[1, 0] for results in runs] == [1, 2]


def test_parameters_seed_and_annotations_decide_and_the_way_of_running_does_not(tmp_path, caplog):
    data = clips(tmp_path / "data", [3, 3])

    def run(spec="ncc", **options):
        caplog.clear()
        return harness.run(spec, "folder", **{"data": data, "name": "mine", "workers": 0} | options)[0].folder

    first = run(sequences="s0")
    assert run("ncc:rate=0", workers=1, timeout=50, repetitions=1, device="cpu") == first
    assert run("ncc:rate=0.1") != first
    assert "rate (was 0.0, now 0.1)" in caplog.text
    assert run() == first
    assert "Going back" in caplog.text
    assert run(seed=1) != first
    assert "seed (was 0, now 1)" in caplog.text
    assert run(max_frames=2) != first
    assert run() == first
    (data / "s1/groundtruth.txt").write_text("2,4,10,10\n" * 3)
    assert run() != first
    assert "the annotations of s1" in caplog.text


def test_device_and_precision_decide(monkeypatch):
    class Placed(harness.Tracker):
        def __init__(self, device):
            pass

        def init(self, image, box):
            self.box = box

        def update(self, image):
            return self.box

        def fingerprint(self):
            return {"precision": os.getenv("PRECISION")}

    def run(device, precision):
        monkeypatch.setenv("PRECISION", precision)
        return harness.run(Placed, "smoke", device=device, max_frames=2, workers=0)[0].folder

    assert run("cuda:0", "float16") == run("cuda:1", "float16")
    assert len({run("cuda", "float16"), run("cuda", "float32"), run("cpu", "float32")}) == 3


def test_boxes_are_the_same_for_any_number_of_workers_and_differ_by_repetition_and_seed(tmp_path):
    spec, data = tracker_file(tmp_path, WANDERER), clips(tmp_path / "data", [4, 5, 6, 7])

    def run(workers, **options):
        folder = tmp_path / f"workspace-{workers}"
        return boxes(
            harness.run(spec, "folder", data=data, repetitions=2, workers=workers, workspace=folder, **options)[0]
        )

    expected = run(0)
    assert run(1) == expected
    assert run(3) == expected
    assert len(set(expected.values())) == 8
    assert not set(run(0, seed=1).values()) & set(expected.values())


def test_a_class_in_a_script_without_a_guard_runs_resumes_and_notices_edits(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import harness\nSHIFT = 1\n"
        "def moved(box):\n    return box._replace(x=SHIFT) if 'a' in {'a', 'b', 'c'} else box\n"
        "class Mine(harness.Tracker):\n"
        "    def __init__(self):\n        super().__init__()\n"
        "    def init(self, image, box):\n        self.box = box\n"
        "    def update(self, image):\n        return moved(self.box)\n"
        "(results,) = harness.run(Mine, 'smoke', protocol='ope', sequences='spin')\n"
        "print(results.id, results.read('spin')[0].regions.as_rows().numbers[1, 0])\n"
    )

    def run():
        return subprocess.run([sys.executable, script], stdout=subprocess.PIPE, text=True, check=True).stdout.split()

    first = run()
    script.write_text("# Only the line numbers change.\n" + script.read_text())
    assert run() == first and first[1] == "1.0"
    edit(script, "SHIFT = 1", "SHIFT = 2")
    assert run()[1] == "2.0"


def test_a_class_from_a_module_that_workers_cannot_import():
    assert harness.run(Lagging, "smoke", sequences="spin", protocol="ope")[0].finished() == ["spin"]


class Lagging(harness.Tracker):
    def init(self, image, box):
        self.box = box

    def update(self, image):
        return self.box


@pytest.mark.parametrize("mischief", ["os.chdir('/')", "Path('next').exists() and os.replace('next', weights)"])
def test_weights_count_as_they_were_read_wherever_the_tracker_then_goes(tmp_path, monkeypatch, mischief):
    body = f"""
    from harness_baselines.static import Static
    class T(Static):
        def __init__(self, weights="w.bin"):
            self.x = float(Path(weights).read_text())
            {mischief}
        def update(self, image):
            return self.x, 0, 5, 5
    """
    spec = tracker_file(tmp_path, body)

    def run():
        monkeypatch.chdir(tmp_path)
        return harness.run(spec, "smoke", protocol="ope", max_frames=2, workers=0)[0]

    for name, text in {"w.bin": "1", "next": "2"}.items():
        (tmp_path / name).write_text(text)
    os.utime(tmp_path / "w.bin", (0, 0))
    first = run()
    (tmp_path / "w.bin").write_text("2")
    second = run()
    assert [results.read("spin")[0].regions.as_rows().numbers[1, 0] for results in (first, second)] == [1, 2]
    assert run().folder == second.folder


def test_a_log_that_a_parameter_names_is_no_input(tmp_path):
    body = """
    from harness_baselines.static import Static
    class T(Static):
        def __init__(self, log: Path):
            self.log = log
        def init(self, image, box):
            super().init(image, box)
            with self.log.open("a") as file:
                file.write("x")
    """
    spec = f"{tracker_file(tmp_path, body)}:log={tmp_path / 'log'}"
    (tmp_path / "log").write_text(">")
    for sequences in ("spin", None):
        harness.run(spec, "smoke", protocol="ope", max_frames=2, workers=2, sequences=sequences)
    assert only_set().finished() == ["jump", "pillar", "spin"]


def test_weights_that_the_tracker_downloaded_itself_count(tmp_path):
    body = """
    from harness_baselines.static import Static
    class T(Static):
        def __init__(self):
            if not (path := Path(__file__).with_suffix(".pth")).exists():
                path.write_text("downloaded")
            path.read_text()
    """
    spec = tracker_file(tmp_path, body)
    first, again = (harness.run(spec, "smoke", max_frames=2, workers=0)[0].id for _ in range(2))
    (tmp_path / "tracker.pth").write_text("fine-tuned")
    assert first == again != harness.run(spec, "smoke", max_frames=2, workers=0)[0].id


@pytest.mark.parametrize("key", ["weights", "source", "params"])
def test_a_fingerprint_hides_no_change(tmp_path, key):
    body = f"""
    import importlib
    from harness_baselines.static import Static
    OUTSIDE = Path(__file__).parents[1]
    class T(Static):
        def __init__(self, shift=False):
            self.x = 0 + shift + importlib.import_module("dyna" + "mic").SHIFT
            self.x += float((OUTSIDE / "model.yaml").read_text())
        def fingerprint(self):
            return {{"{key}": "unchanged"}}
        def update(self, image):
            return self.x, 0, 5, 5
    """
    (home := tmp_path / "home").mkdir()
    (home / "dynamic.py").write_text("SHIFT = 0")
    (tmp_path / "model.yaml").write_text("0")
    spec = tracker_file(home, body)

    def x(settings=""):
        (results,) = harness.run(spec + settings, "smoke", name="mine", protocol="ope", max_frames=2, workers=0)
        return results.read("spin")[0].regions.as_rows().numbers[1, 0]

    found = [x()]
    for path in (home / "tracker.py", home / "dynamic.py", tmp_path / "model.yaml"):
        edit(path, "0", "1")
        found.append(x())
    assert [*found, x(":shift=1")] == [0, 1, 2, 3, 4]


def test_real_time_results_of_workers_that_competed_are_not_continued_by_default():
    def run(**options):
        return harness.run("static", "smoke", protocol="realtime", sequences="spin", max_frames=2, **options)[0].id

    assert run(workers=2) != run() == run(workers=0)


def test_defaults_that_are_objects_or_not_finite_stop_neither_workers_nor_resuming_nor_json(tmp_path):
    body = """
    from harness_baselines.static import Static
    class T(Static):
        def __init__(self, window=lambda x: x, settings=object(), gap=np.nan, limit=np.inf): pass
    """
    spec = tracker_file(tmp_path, body)
    first, again = (harness.run(spec, "smoke", max_frames=2, workers=workers)[0].id for workers in (2, 0))
    assert first == again
    assert '"limit": "Infinity"' in json.dumps(harness.report(json=True), allow_nan=False)


def test_model_files_in_a_folder_that_a_parameter_names_count(tmp_path):
    body = "from harness_baselines.static import Static\nclass T(Static):\n    def __init__(self, model: Path): pass"
    spec = f"{tracker_file(tmp_path, body)}:model={tmp_path}"

    def run(weights):
        (tmp_path / "model.safetensors").write_text(weights)
        return harness.run(spec, "smoke", max_frames=2, workers=0)[0].id

    assert run("trained") == run("trained") != run("fine-tuned")
