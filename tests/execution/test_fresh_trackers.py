"""Every run starts from a whole tracker as construction left it."""

import json
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from support.running import clips, only_set, tracker_file

import harness

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere no process is forked")

# Each is a count that rises whenever it is read: what to define, what to build, and how to read it.
COPIED = {
    "attribute": ("", "self.seen = []", "self.seen.append(0) or len(self.seen)"),
    "class attribute": ("class Base: seen = []", "", "Base.seen.append(0) or len(Base.seen)"),
    "global": ("N = 0\ndef bump():\n    global N\n    N += 1\n    return N", "", "bump()"),
    "default argument": ("def grow(seen=[]): return seen.append(0) or len(seen)", "", "grow()"),
    "closure": ("step = (lambda seen: lambda: seen.append(0) or len(seen))([])", "", "step()"),
    "generator": ("", "self.chance = random.Random(1)", "self.chance.randrange(9)"),
    "iterator": ("", "self.numbers = (n for n in range(10**6))", "next(self.numbers)"),
    "alias": ("SHARED = [0]", "self.shared = SHARED", "SHARED.append(0) or len(self.shared)"),
    "cache": ("import functools\nlazy = functools.cache(lambda: [])", "", "lazy().append(0) or len(lazy())"),
    "cached model": (
        "import functools\nmodel = functools.lru_cache(lambda: {'seen': []})",
        "self.model = model()",
        "model()['seen'].append(0) or len(self.model['seen'])",
    ),
    "late import": ("", "", "__import__('helper').SEEN.append(0) or len(sys.modules['helper'].SEEN)"),
}
BEYOND_COPIES = {
    "C library": ("import ctypes\nlibc = ctypes.CDLL(None)", "libc.srand(1)", "libc.rand() % 9"),
    "library's global": ("json.seen = []", "", "json.seen.append(0) or len(json.seen)"),
    "cached list": (
        "import functools\nseen = functools.cache(lambda: [])\nseen()",
        "",
        "seen().append(0) or len(seen())",
    ),
}
STATES = COPIED | BEYOND_COPIES
GENERATED = """
import json, os, random, sys, threading
{definitions}
class T:
    deterministic = True
    def __init__(self):
        {built}
        if {has_thread}:  # which rules out a fork, as a GPU does
            threading.Thread(target=threading.Event().wait, daemon=True).start()
    def init(self, image, box):
        self.box, self.frame = box, 0
    def update(self, image):
        self.frame += 1
        if self.frame == 12 and os.path.exists(os.path.join(os.path.dirname(__file__), f"stop-{{self.box[0]:.0f}}")):
            raise KeyboardInterrupt
        return self.box[0] + {early}, 4 + (self.frame > 11 and {late}) % 7, 10, 10
"""
ALONE = """
import json, sys, generated
tracker = generated.T()
tracker.init(None, (int(sys.argv[1]), 4, 10, 10))
print(json.dumps([tracker.update(None) for _ in range(int(sys.argv[2]) - 1)]))
"""
LENGTHS = [14, 16, 15, 13]
NAMES = [f"s{number}" for number in range(len(LENGTHS))]
PARTS = st.fixed_dictionaries(
    {
        "sequences": st.lists(st.sampled_from(NAMES), min_size=1, unique=True),
        "shard": st.sampled_from(["1/1", "1/2", "2/2", "2/3"]),
        "workers": st.integers(0, 3),
        "stop": st.none() | st.integers(0, len(LENGTHS) - 1),
    }
)


def write_generated(folder, early, late, has_thread):
    def total(kinds):
        return "sum([{}])".format(", ".join(STATES[kind][2] for kind in kinds))

    used = [STATES[kind] for kind in dict.fromkeys(early + late)]
    (folder / "helper.py").write_text("SEEN = []")
    (folder / "generated.py").write_text(
        GENERATED.format(
            definitions="\n".join(state[0] for state in used),
            built="; ".join(state[1] or "pass" for state in used),
            has_thread=has_thread,
            early=total(early) + " % 11",
            late=total(late),
        )
    )
    return f"{folder}/generated.py:T"


def boxes_in_a_fresh_process(folder, number):
    command = [sys.executable, "-S", "-c", ALONE, str(number), str(LENGTHS[number])]
    return json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)


@settings(max_examples=12, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    early=st.lists(st.sampled_from(list(STATES)), max_size=3, unique=True),
    late=st.lists(st.sampled_from(list(COPIED)), min_size=1, max_size=3, unique=True),
    has_thread=st.booleans(),
    parts=st.lists(PARTS, max_size=3),
    workers=st.integers(0, 3),
)
@example(early=[], late=list(COPIED), has_thread=True, parts=[], workers=1)
@example(early=list(BEYOND_COPIES), late=["global"], has_thread=True, parts=[], workers=2)
@example(early=["C library"], late=list(COPIED), has_thread=False, parts=[], workers=0)
def test_any_way_of_running_gives_the_boxes_of_a_fresh_process(tmp_path, early, late, has_thread, parts, workers):
    folder = Path(tempfile.mkdtemp(dir=tmp_path))
    spec = write_generated(folder, early, late, has_thread)
    options = {"data": clips(folder / "data", LENGTHS), "protocol": "ope", "workspace": folder / "workspace"}
    for part in map(dict, parts):
        (stop := folder / f"stop-{part.pop('stop')}").touch()
        with suppress(harness.HarnessError, KeyboardInterrupt):
            harness.run(spec, "folder", **part, **options)
        stop.unlink()
    (results,) = harness.run(spec, "folder", workers=workers, **options)
    assert only_set(folder / "workspace").folder == results.folder
    for number, name in enumerate(NAMES):
        assert results.read(name)[0].regions.as_rows().numbers[1:].tolist() == boxes_in_a_fresh_process(folder, number)


def test_in_a_fork_even_state_that_matters_late_and_lies_in_compiled_code_is_fresh(tmp_path):
    spec = write_generated(tmp_path, [], list(BEYOND_COPIES), has_thread=False)
    (results,) = harness.run(spec, "folder", data=clips(tmp_path / "data", LENGTHS), protocol="ope", workers=1)
    for number, name in enumerate(NAMES):
        assert results.read(name)[0].regions.as_rows().numbers[1:].tolist() == boxes_in_a_fresh_process(
            tmp_path, number
        )


FINE_TUNED = """
import threading, torch
MODELS = {}
def cached_model():
    return MODELS.setdefault("net", torch.nn.Sequential(torch.nn.BatchNorm1d(1), torch.nn.Linear(1, 1)))
class T(harness.Tracker):
    def __init__(self, has_thread=False):
        self.net, self.is_folded = cached_model(), False
        self.optimiser = torch.optim.SGD(self.net.parameters(), 0.1, momentum=0.9)
        if has_thread:
            threading.Thread(target=threading.Event().wait, daemon=True).start()
    def init(self, image, box):
        if not self.is_folded:
            self.net[1].bias.data += 4
            self.is_folded = True
        self.net.train()(torch.tensor([[3.0], [9.0]])).sum().backward()
        self.optimiser.step()
    def update(self, image):
        return cached_model().eval()(torch.ones(1, 1)).item(), 4, 10, 10
"""


@pytest.mark.parametrize(("parameters", "workers"), [("", 1), ("", 0), (":has_thread=true", 1)])
def test_a_cached_network_that_is_fine_tuned_starts_each_repetition_as_built(tmp_path, caplog, parameters, workers):
    pytest.importorskip("torch")
    spec, data = tracker_file(tmp_path, FINE_TUNED) + parameters, clips(tmp_path / "data", [3, 3, 3])
    (results,) = harness.run(spec, "folder", data=data, protocol="ope", repetitions=2, workers=workers)
    answers = [run.regions.as_rows().numbers[1, 0] for name in results.finished() for run in results.read(name)]
    assert len(answers) == 6 and len(set(answers)) == 1 and answers[0] > 2
    assert "loads it anew" not in caplog.text


def test_only_a_tracker_whose_memory_matters_is_loaded_for_each_run(tmp_path, caplog):
    def run(early):
        caplog.clear()
        spec = write_generated(tmp_path, early, ["global"], has_thread=True)
        harness.run(spec, "smoke", protocol="ope", max_frames=4, workers=1)
        return "each run loads it anew" in caplog.text

    assert (run(["attribute"]), run(["C library"])) == (False, True)


LEAKY = """
import json, mmap, multiprocessing, threading
class T(harness.Tracker):
    deterministic = True
    def __init__(self):
        self.own, self.shared, json.count = [0], mmap.mmap(-1, 1), [0]
        {built}
    def init(self, image, box):
        self.box, self.frame = box, 0
    def update(self, image):
        self.frame += 1
        {count}[0] += self.frame == 12
        if self.frame == 12 and Path(__file__).with_name(f"stop-{{self.box.x:.0f}}").exists():
            raise {stop}
        return {count}[0], 4, 10, 10
    def fingerprint(self):
        return {{"weights": "unchanged"}} if {has_weights} else {{}}
    def close(self):
        pass
"""
A_THREAD = "threading.Thread(target=threading.Event().wait, daemon=True).start()"


@pytest.mark.parametrize(
    ("count", "built", "stop", "has_weights"),
    [
        ("self.shared", "", None, False),
        ("self.own", "self.pool = multiprocessing.Pool(1)", None, False),
        ("self.own", "self.program = __import__('subprocess').Popen(['sleep', '30'])", None, False),
        ("json.count", A_THREAD, None, True),
        ("json.count", A_THREAD, "MemoryError", False),
        ("json.count", "", "KeyboardInterrupt", False),
    ],
)
def test_memory_that_the_first_calls_do_not_show_leaves_no_sequence_in_the_set(
    tmp_path, count, built, stop, has_weights
):
    spec = tracker_file(tmp_path, LEAKY.format(count=count, built=built, stop=stop, has_weights=has_weights))
    options = {"data": clips(tmp_path / "data", [16, 15, 14]), "protocol": "ope"}
    options["workers"] = int(stop != "KeyboardInterrupt")
    if stop:
        (tmp_path / "stop-2").touch()
        with pytest.raises((harness.HarnessError, KeyboardInterrupt)):
            harness.run(spec, "folder", **options)
        (tmp_path / "stop-2").unlink()
    (results,) = harness.run(spec, "folder", **options)
    assert [results.read(name)[0].regions.boxes[-1, 0] for name in results.finished()] == [1, 1, 1]


def test_a_tracker_that_changes_its_folder_can_be_built_again(tmp_path, monkeypatch):
    body = """
    import threading
    from harness_baselines.static import Static
    class T(Static):
        def __init__(self):
            os.chdir("repository")
            self.lock = threading.Lock()
    """
    (tmp_path / "repository").mkdir()
    monkeypatch.chdir(tmp_path)
    assert len(harness.run(tracker_file(tmp_path, body), "smoke", max_frames=2, workers=0)[0].finished()) == 3


def test_a_variable_that_is_set_before_a_late_import_reaches_the_library(tmp_path, monkeypatch, caplog):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages/backend.py").write_text("import os\nX = int(os.environ.get('BACKEND', 0))")
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    body = """
    class T(harness.Tracker):
        def init(self, image, box):
            os.environ["BACKEND"] = "7"
        def update(self, image):
            return __import__("backend").X, 0, 5, 5
    """
    (results,) = harness.run(tracker_file(tmp_path, body), "smoke", protocol="ope", max_frames=2, workers=1)
    assert {results.read(name)[0].regions.boxes[1, 0] for name in results.finished()} == {7}
    assert "anew" not in caplog.text
