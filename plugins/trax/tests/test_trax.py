import io
import shlex
import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
import psutil
import pytest
from support import cli
from support.running import clips

import harness
from harness import registry
from harness.trackers.calls import Calls, Shown
from harness.trackers.loading import load_tracker
from harness.trackers.spec import TrackerSpec
from harness_trax import identity, process, regions
from harness_trax.ini import find_sections
from harness_trax.server import serve
from harness_trax.wire import Message

IMAGE = np.full((6, 8, 3), (90, 60, 30), np.uint8)
DIAMOND = harness.Polygon(((2, 0), (4, 2), (2, 4), (0, 2)))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (path := tmp_path / "vot wörk").mkdir()
    monkeypatch.chdir(path)
    monkeypatch.delenv("VOT_REGISTRY", raising=False)
    monkeypatch.setenv("NOTES", str(tmp_path / "notes"))
    return path


def write_section(extra=""):
    Path("code").mkdir(exist_ok=True)
    shutil.copy(Path(__file__).with_name("fake_tracker.py"), "code/my_tracker.py")
    readme = (Path(__file__).parents[1] / "README.md").read_text()
    Path("trackers.ini").write_text(readme.split("```ini\n")[1].split("```")[0] + extra)


def load(extra="", spec="trax-mine"):
    write_section(extra)
    return load_tracker(TrackerSpec.parse(spec), "cpu").tracker


def notes():
    lines = [line.split(" ", 1) for line in Path("../notes").read_text().splitlines()]
    return [int(pid) for pid, _ in lines], [Message.parse(text.encode()) for _, text in lines]


def test_nothing_is_registered_until_there_is_something_to_run(folder, monkeypatch):
    def names():
        return [info.name for info in registry.described("tracker") if "trax" in info.name]

    assert names() == []
    write_section("[results_only]\ncommand =\n")
    assert names() == ["trax-mine"]
    monkeypatch.chdir("..")
    monkeypatch.setenv("VOT_REGISTRY", str(folder))
    assert names() == ["trax-mine"]


def test_a_file_saved_on_windows_is_read():
    Path("trackers.ini").write_bytes(b"\xef\xbb\xbf; mine\r\n[a]\r\nCommand: run me\r\nprotocol=trax\r\n\r\n")
    assert find_sections()[0].settings == {"command": "run me", "protocol": "trax"}


def test_the_exchange_of_version_4():
    tracker = load("arg_rate = 1", "trax-mine:rate=2")
    tracker.init(IMAGE, DIAMOND)
    assert tracker.update(IMAGE) == harness.Prediction((1, 2, 3, 4), {"confidence": 0.5})
    sent = notes()[1][-1].arguments[0].removeprefix("file://")
    assert (cv2.imdecode(np.fromfile(sent, np.uint8), cv2.IMREAD_COLOR)[..., ::-1] == IMAGE).all()
    tracker.init(IMAGE, DIAMOND)
    tracker.close()

    pids, messages = notes()
    kinds = ["initialize", "frame", "frame", "initialize", "initialize", "frame", "quit"]
    assert [message.kind for message in messages] == kinds
    assert (regions.parsed(messages[0].arguments[0]), messages[1].properties) == ((0, 0, 4, 4), {"rate": "2"})
    assert len(set(pids)) == 1 and not psutil.pid_exists(pids[0]) and not Path(sent).parent.exists()


def test_an_old_tracker_with_the_vot_wrapper_gets_polygons_and_a_new_process_for_each_start():
    tracker = load("env_HELLO = trax.version=1 trax.region=polygon trax.image=path vot=matlab")
    for _ in range(2):
        tracker.init(IMAGE, DIAMOND)
    tracker.close()
    pids, messages = notes()
    assert [message.kind for message in messages] == ["initialize", "quit"] * 2
    assert regions.parsed(messages[0].arguments[1]) == DIAMOND and len(set(pids)) == 2


def test_several_targets_and_channels_go_in_the_order_of_trax():
    hello = "trax.version=4 trax.region=mask; trax.image=path; trax.channels=ir;depth;color; trax.multiobject=1"
    calls = Calls(tracker := load(f"env_HELLO = {hello}\nenv_STATES = mask:4,1,3,2,0,2,2,1 0"))
    depth = np.full((6, 8), 40_000, np.uint16)
    shown = Shown(IMAGE, Path("/c.jpg"), {"infrared": IMAGE, "depth": depth}, {"infrared": Path("/i.jpg")})
    following = calls.start(shown, {"b": harness.Box(1.7, 2.7, 3.7, 2.7), "a": harness.Mask.of([[1, 1]], 2, 3)})
    [[b, a]] = calls.step([following], [shown])
    assert (b.region, a.region) == (harness.Mask.of([[1, 1, 0], [0, 1, 0]], 4, 1), (0, 0, 0, 0))

    first, second, frame, _ = (message.arguments for message in notes()[1])
    assert (first, second) == (["mask:1,2,3,2,0,6"], ["mask:2,3,2,1,0,2"])
    assert (frame[0], frame[2]) == ("file:///c.jpg", "file:///i.jpg")
    sent = np.fromfile(frame[1].removeprefix("file://"), np.uint8)
    assert (cv2.imdecode(sent, cv2.IMREAD_UNCHANGED) == depth).all()
    tracker.close()


def test_only_the_first_and_the_latest_written_frames_are_kept():
    tracker = load()
    tracker.init(IMAGE, DIAMOND)
    for _ in range(14):
        tracker.update(IMAGE)
    assert sorted(int(file.name[:8]) for file in tracker.process.folder.iterdir()) == [1, *range(6, 16)]
    tracker.init(IMAGE, DIAMOND)
    assert [file.name for file in tracker.process.folder.iterdir()] == ["00000016-color.bmp"]
    tracker.close()


def test_a_dataset_without_the_trackers_channel_is_refused(tmp_path):
    write_section("env_HELLO = trax.version=4 trax.region=rectangle; trax.image=path; trax.channels=color;ir;")
    with pytest.raises(harness.UsageError, match="needs infrared"):
        harness.run("trax-mine", "folder", data=clips(tmp_path / "data", [2]), workers=0)


def test_an_absurd_mask_is_told_with_its_target_and_frame():
    hello = "trax.version=4 trax.region=mask; trax.image=path; trax.multiobject=1"
    tracker = load(f"env_HELLO = {hello}\nenv_STATES = 1,2,3,4 mask:0,0,60000,60000,0,5")
    tracker.init(IMAGE, {"cat": DIAMOND, "dog": DIAMOND})
    tracker.frame_path = Path("7.jpg")
    with pytest.raises(harness.HarnessError, match=r"\[mine\]: 'mask:0,0,6.*over the limit.*target dog in 7\.jpg"):
        tracker.update(IMAGE)
    tracker.close()


def test_an_endless_message_is_refused(monkeypatch):
    monkeypatch.setattr(process, "LONGEST_LINE", 200)
    with pytest.raises(harness.HarnessError, match="a message that is over the limit"):
        load("env_STATES = mask:0,0,99,99" + ",1" * 200).init(IMAGE, DIAMOND)


def test_a_spare_state_is_not_taken_for_the_next_frames():
    tracker = load("env_STATES = 1,2,3,4 5,6,7,8")
    with pytest.raises(harness.HarnessError, match="more states than it has targets"):
        tracker.init(IMAGE, DIAMOND)
        for _ in range(100):  # the spare one may still be on its way
            tracker.update(IMAGE)


def test_a_crash_is_told_with_the_trackers_last_words():
    with pytest.raises(harness.HarnessError, match=r"\[mine\]: the tracker ended.*out of memory"):
        load("env_MODE = crash").init(IMAGE, DIAMOND)


def test_a_silent_tracker_is_ended(monkeypatch):
    monkeypatch.setattr(process, "SECONDS_TO_QUIT", 0)
    tracker = load("env_MODE = hang")
    tracker.process._timeout = 0.3  # the section's would also limit the start, which is slow on a busy machine
    with pytest.raises(harness.HarnessError, match=r"no reply in 0\.3 s"):
        tracker.init(IMAGE, DIAMOND)
    assert not psutil.pid_exists(tracker.process._child.pid)


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ("python = no-such-program", "cannot start no-such-program"),
        ("timeout = soon", "timeout must be a number"),
        ("env_HELLO = trax.image=path trax.channels=color;sonar;", "needs the channel sonar"),
    ],
)
def test_a_section_that_cannot_run_gets_one_line(extra, cause):
    with pytest.raises(harness.HarnessError, match=cause):
        load(extra)


def test_the_identity_follows_code_weights_and_settings_but_not_outputs():
    def digest_after(path, text):
        Path(path).parent.mkdir(exist_ok=True)
        with Path(path).open("a") as file:
            file.write(text)
        return repr(identity.fingerprint(find_sections()[0]))

    write_section(f"env_OUTPUT = {Path('output').resolve()}\n")
    first = digest_after("trackers.ini", "")
    harmless = [("output", "x"), ("code/run.log", "x"), ("code/results/a.json", "x"), ("trackers.ini", "label = x\n")]
    assert {digest_after(*change) for change in harmless} == {first}
    changes = [("code/my_tracker.py", "#"), ("code/net/a.pth", "x"), ("trackers.ini", "env_A = 1\n")]
    changes += [(f"code/{name}", "x") for name in ("a.engine", "a.yaml", "a.so.1", "datasets/__init__.py")]
    assert len({first, *(digest_after(*change) for change in changes)}) == 1 + len(changes)


@pytest.mark.parametrize(
    ("file", "keys"),
    [
        ("code/my_tracker.py", ""),
        ("code/settings.yaml", ""),
        ("../elsewhere/rates.txt", "arg_rates = {}"),
        ("../elsewhere/net.pth", "env_NET = {}"),
        ("../.hidden/rates.txt", "[other]\nprotocol = trax\ncommand = {python} code/my_tracker.py --rates={}"),
    ],
)
def test_a_changed_file_ends_a_set_although_the_boxes_are_the_same(file, keys):
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).touch()
    write_section(keys.format(Path(file).resolve(), python=shlex.quote(sys.executable)))

    def stored_in():
        name = f"trax-{find_sections()[-1].name}"
        return harness.run(name, "smoke", protocol="ope", sequences="jump", max_frames=3, workers=0)[0].folder

    first = stored_in()
    assert stored_in() == first
    with Path(file).open("a") as changed:
        changed.write("#")
    assert stored_in() != first


def test_any_text_survives_a_message():
    message = Message("frame", ['file:///a=b "c"\\d\né.jpg'], {"key": 'x="y"\n'})
    assert Message.parse(bytes(message)) == message


def test_the_server_says_why_it_quits():
    replies = io.BytesIO()
    with pytest.raises(harness.HarnessError):
        serve(object, "none", [b'@@TRAX:frame "file:///before/initialize.jpg"\n'], replies)
    assert "makes no sense" in Message.parse(replies.getvalue().splitlines()[-1]).properties["trax.reason"]


def test_a_served_tracker_gets_its_frames_paths_and_is_closed():
    Path("reader.py").write_text(
        "import harness\n"
        "class Reader(harness.Tracker):\n"
        "    needs_paths = True\n"
        "    def init(self, image, box): print('read', self.frame_path)\n"
        "    def update(self, image): ...\n"
        "    def close(self): print('closed')\n"
    )
    cv2.imwrite("1.png", IMAGE)
    requests = '@@TRAX:initialize "1,1,4,4"\n@@TRAX:frame "file://1.png"\n@@TRAX:quit\n'
    done = cli("trax", "serve", "--tracker", "reader.py:Reader", input=requests)
    assert done.stderr.splitlines() == ["read 1.png", "closed"]


def test_each_serving_of_a_stochastic_tracker_draws_other_numbers():
    Path("dice.py").write_text(
        "import random, harness\n"
        "class Dice(harness.Tracker):\n"
        "    def init(self, image, box): print(random.random())\n"
        "    def update(self, image): ...\n"
    )
    cv2.imwrite("1.png", IMAGE)
    requests = '@@TRAX:initialize "1,1,4,4"\n@@TRAX:frame "file://1.png"\n@@TRAX:quit\n'
    first, second = (float(cli("trax", "serve", "--tracker", "dice.py:Dice", input=requests).stderr) for _ in range(2))
    assert first != second


@pytest.mark.parametrize("socket", ["false", "true"])
def test_a_served_tracker_gives_the_boxes_that_it_gives_directly(socket):
    section = cli("trax", "ini", "--tracker", "ncc:rate=0.25").stdout
    Path("trackers.ini").write_text(f"{section}socket = {socket}\nmeta_deterministic = true\n")
    direct, served = harness.run(["ncc:rate=0.25", "trax-ncc-rate-0-25"], "smoke", sequences="jump", workers=0)
    (expected,), (run,) = direct.read("jump"), served.read("jump")
    assert expected.regions.has_code(2).any()
    np.testing.assert_allclose(run.regions.as_rows().numbers, expected.regions.as_rows().numbers, atol=1e-3)
    np.testing.assert_allclose(run.values["confidence"], expected.values["confidence"], atol=1e-2)
