import subprocess
import sys
import tracemalloc

import av
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import harness
from harness.cli.main import main
from harness.datasets.layouts.smoke import SCENES, SmokeFrames
from harness.geometry.overlap import overlap
from harness.media.encoding import write_video

BOX = "64,64,32,40"
STOPPING = """
import os, harness

class Stops(harness.Tracker):
    def __init__(self, how): self.how = how
    def init(self, image, box):
        print("chatter")
        self.box, self.frame = box, 1
    def update(self, image):
        self.frame += 1
        if self.frame == 6:
            if self.how == "exit": os._exit(9)
            raise KeyboardInterrupt if self.how == "interrupt" else ValueError("broken")
        return self.box
"""


@pytest.fixture
def clip(tmp_path):
    write_video(tmp_path / "clip.mp4", SmokeFrames("pillar"), 12.5)
    return tmp_path / "clip.mp4"


@pytest.fixture
def stops(tmp_path):
    (tmp_path / "stopping.py").write_text(STOPPING)
    return f"{tmp_path / 'stopping.py'}:Stops:how="


def track(*arguments):
    return CliRunner().invoke(main, ["track", *map(str, arguments)], catch_exceptions=False)


def test_the_boxes_follow_the_target_and_the_video_keeps_its_pace(clip):
    boxes, video = harness.track(clip, BOX, "ncc")
    truth = harness.Regions.of(SCENES["pillar"].regions(index)[0] for index in range(24))
    assert overlap(harness.read_regions(boxes), truth).min() > 0.7
    assert boxes.read_text().startswith(BOX + "\n")
    frames = harness.open_frames(video)
    assert (len(frames), frames.size(), frames.fps) == (24, (256, 160), 12.5)


def test_a_folder_of_odd_sized_frames_gives_h264_with_the_box_in_place(tmp_path):
    folder = tmp_path / "é: [100%d]"
    folder.mkdir()
    for number in range(1, 4):
        Image.new("RGB", (201, 151), (0, 0, 200)).save(folder / f"{number}.png")
    _, video = harness.track(folder, (100, 80, 60, 40), "static", output=folder / "out.mp4")
    with av.open(str(video)) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == ("h264", "yuv420p", 202, 152)
    assert video.read_bytes().index(b"moov") < video.read_bytes().index(b"mdat")
    image = harness.open_frames(video).read(2).astype(int)
    assert np.abs(image[100, 130] - (0, 0, 200)).max() < 10
    assert all(image[y, x, 0] > 100 for x, y in [(100, 100), (159, 100), (130, 80), (130, 119)])


@pytest.mark.parametrize("box", ["64, 64, 32, 40", "64 64 32 40", "[64,64,32,40]", "64\t64\t32\t40\r\n"])
def test_a_box_may_be_pasted_as_it_was_found(clip, box):
    assert harness.track(clip, box, "static", max_frames=2).boxes.read_text() == f"{BOX}\n" * 2


def test_a_rotated_box_is_converted_as_the_tracker_asks(clip):
    boxes, _ = harness.track(clip, "50,30,70,50,50,70,30,50", "static", max_frames=2)
    assert harness.read_regions(boxes).region(1) == pytest.approx(harness.Box.around(50, 50, 800**0.5, 800**0.5))


@pytest.mark.parametrize("box", ["1,2,3", "a,b,c,d", "", "10,10,0,5", "nan,1,2,3", "300,10,20,20"])
def test_a_bad_box_writes_nothing(clip, workspace, box):
    result = track(clip, "--box", box, "--tracker", "static")
    assert (result.exit_code, "--box" in result.stderr, workspace.exists()) == (2, True, False)


def test_only_an_earlier_output_is_overwritten_and_only_on_request(clip, tmp_path):
    before, notes = clip.read_bytes(), tmp_path / "out.txt"
    (tmp_path / "link.mp4").hardlink_to(clip)
    notes.write_text("mine")
    call = [clip, "--box", BOX, "--tracker", "static", "--max-frames", 2]
    assert track(*call, "-o", clip, "--overwrite").exit_code == 2
    assert track(*call, "-o", tmp_path / "link.mp4", "--overwrite").exit_code == 2
    assert track(*call, "-o", tmp_path / "out.mp4").exit_code == 2
    assert track(*call, "-o", tmp_path / "out.mp4", "--overwrite").exit_code == 2
    assert (clip.read_bytes(), notes.read_text()) == (before, "mine")
    notes.unlink()
    statuses = [track(*call, "-o", tmp_path / "out.mp4", *more).exit_code for more in ([], [], ["--overwrite"])]
    assert statuses == [0, 2, 0]
    assert track(*call).stdout != track(*call).stdout


@pytest.mark.parametrize(("how", "message"), [("error", "frame 6: ValueError: broken"), ("interrupt", "so far")])
def test_what_was_tracked_is_kept_when_it_stops(clip, tmp_path, stops, how, message):
    result = track(clip, "--box", BOX, "--tracker", stops + how, "-o", tmp_path / "out.mp4")
    assert result.exit_code != 0
    assert (result.stdout, message in result.stderr) == ("", True)
    assert len(harness.read_regions(tmp_path / "out.txt")) == len(harness.open_frames(tmp_path / "out.mp4")) == 5
    assert track(clip, "--box", BOX, "--tracker", "static", "-o", tmp_path / "out.mp4", "--overwrite").exit_code == 0


def test_a_tracker_gets_the_paths_that_it_asks_for_and_is_closed(tmp_path, capsys):
    class Outside(harness.Tracker):
        needs_paths = True

        def init(self, image, box):
            print(self.frame_path.name)

        def update(self, image):
            print(self.frame_path.name)
            return 1, 1, 5, 5

        def close(self):
            print("close")

    for number in (1, 2):
        Image.new("RGB", (32, 32)).save(tmp_path / f"{number}.png")
    harness.track(tmp_path, "1,1,5,5", Outside)
    assert "1.png\n2.png\nclose\n" in capsys.readouterr().err


def test_the_boxes_survive_the_death_of_the_process(clip, tmp_path, stops):
    call = ["track", clip, "--box", BOX, "--tracker", stops + "exit", "-o", tmp_path / "out.mp4"]
    assert subprocess.run([sys.executable, "-m", "harness", *call], capture_output=True).returncode == 9
    assert (tmp_path / "out.txt").read_text() == f"{BOX}\n" * 5


def test_frames_are_not_kept(clip, tmp_path):
    image = SmokeFrames("pillar").read(0)
    write_video(tmp_path / "long.mp4", [image] * 200, 30)
    harness.track(clip, BOX, "static", max_frames=2)  # imports
    tracemalloc.start()
    harness.track(tmp_path / "long.mp4", BOX, "static")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 40 * image.nbytes
