"""Masks, several targets and absences in `render` and `track`."""

from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from support.segmenters import Oracle, StillMask

import harness
from harness.cli.main import main
from harness.datasets.layouts.smoke import SCENES, SmokeFrames
from harness.media.encoding import write_video
from harness.reporting.overlays import drawing
from harness.reporting.styles import Style

BALL, EGG = SCENES["pair"].regions(0)
RED = Style("#ff0000", (), "o")


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(Path("clip.mp4"), SmokeFrames("pair"), 30)


@pytest.fixture
def said(monkeypatch):
    """The captions of each picture."""
    seen = []
    monkeypatch.setattr(drawing, "draw_captions", lambda _, lines, size: seen.append([text for text, _ in lines]))
    return seen


@pytest.fixture
def drawn(monkeypatch):
    """The last layer of each picture: regions by their tags."""
    seen = []
    monkeypatch.setattr(drawing, "draw_layers", lambda _, layers, *sizes: seen.append(layers[-1][1]))
    return seen


def png(pixels, mode="L"):
    Image.fromarray(np.asarray(pixels).astype(np.uint8)).convert(mode).save("first.png")
    return "first.png"


def test_a_mask_is_tinted_and_outlined_at_the_pictures_scale_with_its_holes():
    ring = np.zeros((50, 80), bool)
    ring[10:40, 20:60], ring[20:30, 35:45] = True, False
    image, truth = np.zeros((2, 100, 160, 3), np.uint8)
    drawing.draw_region(image, harness.Mask.of(ring), RED, 2)
    outside, edge, inside, edge_of_hole, hole = image[50, [36, 40, 55, 69, 80], 0]
    assert outside == hole == 0 < inside < 128 < min(edge, edge_of_hole)
    drawing.draw_region(truth, harness.Mask.of(ring), drawing.TRUTH, 2)
    assert truth[50, 40].min() > 200 and not truth[50, 55].any()


@pytest.mark.parametrize("dashes", [(), (4.0, 1.5)])
def test_masks_of_one_pixel_or_beyond_the_frame_can_be_drawn(dashes):
    image, style = np.zeros((40, 40, 3), np.uint8), Style("#ff0000", dashes, "o")
    masks = {"1": harness.Mask.of([[1]], 20, 20), "2": harness.Mask.of(np.ones((9, 9)), 500, -70)}
    drawing.draw_layers(image, [(style, masks)], 11)
    assert image[20, 20, 0] > 0


def test_render_draws_each_target_and_names_those_that_are_absent(said, drawn):
    harness.run(Oracle, "smoke", name="oracle", protocol="vots", sequences="pair", workers=0)
    harness.render("smoke", frames=[1, 5, 20])
    assert drawn[:2] == [dict(zip("12", SCENES["pair"].regions(index), strict=True)) for index in (0, 4)]
    assert list(drawn[2]) == ["2"]
    assert [lines[1:] for lines in said] == [[], [], ["Target 1 absent", "oracle: 1 absent"]]


def test_a_long_term_region_is_tagged_with_its_confidence(drawn):
    harness.run(Oracle, "smoke", protocol="longterm", sequences="pair", workers=0)
    harness.render("smoke", frames=[1, 5])
    assert list(map(list, drawn)) == [["1", "2"], ["1 (1)", "2 (1)"]]


def test_redetection_is_drawn_on_its_canvas():
    harness.run("static", "smoke", protocol="redetection", sequences="pillar", max_frames=8, workers=0)
    [path] = harness.render("smoke", frames=[6])
    tile = np.asarray(Image.open(path))[:300]
    assert not tile[100:200].any() and (tile[230:, 410:] == 255).all(axis=2).any()


@pytest.mark.parametrize("given", [lambda: png(255 * np.asarray(BALL), "RGB"), lambda: BALL, lambda: np.asarray(BALL)])
def test_track_stores_masks_as_vot_lines(given):
    boxes, video = harness.track("clip.mp4", given(), StillMask, max_frames=3)
    assert boxes.read_text().startswith("m70,34,28,28,")
    assert [harness.read_regions(boxes).region(row) for row in range(3)] == [BALL] * 3
    assert len(harness.open_frames(video)) == 3


def test_a_box_tracker_follows_each_target_of_a_palette_in_turn(drawn):
    ids = np.asarray(BALL) + 7 * np.asarray(EGG)
    ids[0] = 255
    arguments = f"track clip.mp4 --mask {png(ids, 'P')} --tracker static --max-frames 4 -o out.mp4"
    assert CliRunner().invoke(main, arguments.split()).stdout.split() == ["out_1.txt", "out_7.txt", "out.mp4"]
    assert harness.read_regions("out_7.txt").rows() == [list(EGG.numbers)] * 4
    assert drawn == [{"1": BALL, "7": EGG}] + [{"1": BALL.enclosing_box(), "7": EGG.enclosing_box()}] * 3


class Boxer(StillMask):
    def update(self, image):
        return harness.Prediction(EGG.enclosing_box(), mask=np.asarray(BALL))


def test_the_mask_behind_a_box_is_drawn_and_the_box_is_stored(monkeypatch):
    regions = []
    monkeypatch.setattr(drawing, "draw_region", lambda _, region, *style: regions.append(region))
    boxes, _ = harness.track("clip.mp4", "1,2,30,40", Boxer, max_frames=2)
    assert regions[1:] == [BALL, EGG.enclosing_box()]
    assert harness.read_regions(boxes).region(1) == EGG.enclosing_box()


class Listener(harness.Tracker):
    multi_target, needs = True, ("text",)

    def init(self, image, box):
        self.boxes = box

    def update(self, image):
        return self.boxes | {self.text: None}


def test_a_tracker_gets_its_words_and_all_targets_together(said):
    mask = png(np.asarray(BALL) + 2 * np.asarray(EGG))
    with pytest.raises(harness.UsageError, match="--text"):
        harness.track("clip.mp4", mask, Listener, output="out.mp4")
    texts, _ = harness.track("clip.mp4", mask, Listener, text="2", max_frames=2, output="out.mp4")
    assert [harness.read_regions(path).is_valid.tolist() for path in texts.values()] == [[True, True], [True, False]]
    assert said == [["#1"], ["#2", "2 absent"]]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (lambda: png(np.ones((10, 20))), "first.png is 20 x 10, but its sequence is 256 x 160"),
        (lambda: np.ones((10, 20), bool), "is 20 x 10, but"),
        (lambda: png(np.zeros((160, 256))), "is blank"),
        (lambda: np.zeros((160, 256), bool), "covers none"),
        (lambda: png(np.indices((160, 256))[1]), "255 shades"),
        (lambda: "nowhere.png", "nowhere.png cannot be read"),
    ],
)
def test_a_mask_that_cannot_be_meant_is_refused(given, message):
    with pytest.raises(harness.HarnessError, match=message):
        harness.track("clip.mp4", given(), "static", output="out.mp4")
    assert not list(Path().glob("out*"))


@pytest.mark.parametrize("target", ["", "--box 1,2,3,4 --mask clip.mp4"])
def test_the_target_is_given_once(target):
    result = CliRunner().invoke(main, f"track clip.mp4 --tracker static {target}".split())
    assert result.exit_code == 2 and "either --box or --mask" in result.stderr
