import numpy as np
import pytest
from PIL import Image

import harness
from harness.reporting.overlays import drawing
from harness.reporting.styles import Style, tracker_styles
from harness.workspace.store import Workspace


@pytest.fixture
def colour(workspace):
    """Of `static`, which has been run on smoke."""
    harness.run("static", "smoke", workers=0)
    return tracker_styles(["static"], Workspace(workspace))["static"].rgb


def where(image, colour):
    """The left, top, right and bottom of the pixels with this colour."""
    ys, xs = np.nonzero((np.asarray(image) == colour).all(axis=2))
    return np.array([xs.min(), ys.min(), xs.max(), ys.max()])


def test_a_strip_shows_the_truth_and_the_stored_box_where_they_are(colour, tmp_path):
    [path] = harness.render("smoke", sequences="pillar", frames=[5], output=tmp_path / "strip.png")
    tile = np.asarray(Image.open(path))[40:300]
    to_frame = lambda bounds: np.add(bounds, [0, 40, 0, 40]) * 256 / 480  # noqa: E731
    assert to_frame(where(tile, colour)) == pytest.approx([64, 64, 96, 104], abs=1.5)
    assert to_frame(where(tile, (255, 255, 255))) == pytest.approx([80, 62, 112, 102], abs=1.5)


def test_a_failed_tracker_is_named_until_it_restarts(colour, tmp_path):
    [path] = harness.render("smoke", sequences="jump", frames=[6, 7, 11, 12], output=tmp_path / "strip.png")
    image = Image.open(path)
    assert [image.getpixel((486 * column + 1, 40)) == colour for column in range(4)] == [False, True, True, False]


def test_each_sequence_gets_a_video_and_none_is_replaced(colour):
    paths = harness.render("smoke", sequences="jump,spin") + harness.render("smoke", sequences="jump")
    assert [path.name for path in paths] == ["smoke-jump.mp4", "smoke-spin.mp4", "smoke-jump-2.mp4"]
    assert len(harness.open_frames(paths[0])) == 24


def test_a_gif_loops_over_every_frame_in_true_colours(colour, tmp_path):
    [path] = harness.render("smoke", sequences="jump", output=tmp_path / "jump.gif", fps=10)
    gif = Image.open(path)
    assert (gif.n_frames, gif.info["loop"], gif.info["duration"]) == (24, 0, 100)
    gif.seek(6)
    assert gif.convert("RGB").getpixel((1, 25)) == pytest.approx(colour, abs=16)


def test_the_full_run_under_the_usual_protocol_is_the_one_drawn(colour, tmp_path):
    [before] = harness.render("smoke", sequences="jump", frames=[7, 24])
    harness.run("static", "smoke", max_frames=4, workers=0)
    harness.run("static", "smoke", protocol="ope", workers=0)
    [after] = harness.render("smoke", sequences="jump", frames=[7, 24])
    assert before.read_bytes() == after.read_bytes()
    harness.run("ncc", "smoke", protocol="ope", workers=0)
    with pytest.raises(harness.UsageError, match="--protocol"):
        harness.render("smoke")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"output": "a.avi"}, ".mp4, .gif"),
        ({"output": "a.mp4"}, "one sequence"),
        ({"output": "a.mp4", "frames": [1]}, "strip"),
        ({"fps": float("nan")}, "--fps"),
        ({"frames": [0]}, "1 to 24"),
        ({"frames": [25]}, "1 to 24"),
        ({"frames": [1] * 100}, "1 to 200"),
        ({"sequences": "jmp"}, "Did you mean jump"),
        ({"tracker": "statik"}, "Did you mean static"),
    ],
)
def test_a_wrong_call_writes_nothing(colour, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    before = set(tmp_path.rglob("*"))
    with pytest.raises(harness.UsageError, match=message):
        harness.render("smoke", **arguments)
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("dashes", [(), (4.0, 1.5)])
@pytest.mark.parametrize(
    ("box", "shows"),
    [((-1e12, 20, 2e12, 10), True), ((1e12, 1e12, 5, 5), False), ((np.nan, 1, 5, 5), False), ((5, 5, 0, 0), False)],
)
def test_wild_boxes_are_cut_to_the_frame(box, shows, dashes):
    image = np.zeros((50, 50, 3), np.uint8)
    drawing.draw_region(image, harness.Box(*box), Style("#ff0000", dashes, "o"))
    assert image.any() == shows
    assert not image[:15].any()


def test_names_are_drawn_letter_for_letter():
    def ink(label):
        return (drawing.legend([(label, drawing.TRUTH)], 400, 16) < 128).sum()

    assert ink("x") < ink("$x$") < ink("<b>x</b>")
    assert ink("é") > ink("e")


def test_a_legend_wraps_and_shortens_to_its_width():
    few, many = (drawing.legend([(f"tracker-{n}", drawing.TRUTH) for n in range(count)], 400, 16) for count in (1, 40))
    assert len(many) > 10 * len(few)
    first, second = (drawing.legend([("long/" * 50 + end, drawing.TRUTH)], 400, 16) for end in "12")
    assert first.shape == few.shape
    assert (first != second).any()
