"""Frames as cameras write them: turned by EXIF, deeper than 8 bits, and named by time."""

import json
import pickle

import av
import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps
from support.copies import write, write_rows

from harness import HarnessError, open_dataset
from harness.formats.frame_names import ordered_images
from harness.media.video_frames import open_frames

PICTURE = np.random.default_rng(0).integers(0, 256, (40, 80, 3), np.uint8)


def write_turned(folder, orientation, suffix="jpg", box=(2, 2, 8, 8)):
    """Return the picture as stored, and as a viewer shows it."""
    write_rows(folder / "groundtruth.txt", [box])
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(PICTURE).save(folder / f"1.{suffix}", exif=exif, lossless=True)
    stored = Image.open(folder / "1.jpg").convert("RGB") if suffix == "jpg" else Image.fromarray(PICTURE)
    stored.info["exif"] = exif.tobytes()
    return np.asarray(stored), np.asarray(ImageOps.exif_transpose(stored))


def own_frames(root, **settings):
    if settings:
        write(root / "harness.json", json.dumps(settings))
    sequence, frames = open_dataset("folder", root).load("a")
    assert sequence.size == frames.read(0).shape[1::-1]
    return frames


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_own_images_are_upright_unless_set_otherwise(tmp_path, orientation, suffix):
    stored, upright = write_turned(tmp_path / "data" / "a", orientation, suffix)
    decodings = set()
    for settings, expected in [({}, upright), ({"orientation": "stored"}, stored)]:
        frames = own_frames(tmp_path / "data", **settings)
        decodings.add(frames.decoding())
        np.testing.assert_allclose(frames.read(0).astype(int), expected, atol=2)
        path = frames.plain_path(0, tmp_path)
        assert (path == frames.path(0)) == (orientation == 1)
        for seen in (np.asarray(Image.open(path)), cv2.imread(str(path))[..., ::-1]):
            np.testing.assert_allclose(seen.astype(int), expected, atol=2)
    assert len(decodings) == 2


@pytest.mark.parametrize(
    ("box", "size", "warning"),
    [((2, 60, 8, 8), (40, 80), ""), ((60, 2, 8, 8), (80, 40), "taken as stored"), ((2, 2, 8, 8), (40, 80), "upright")],
)
def test_the_boxes_show_which_way_up_they_were_drawn(tmp_path, caplog, box, size, warning):
    write_turned(tmp_path / "a", 6, box=box)
    assert own_frames(tmp_path).size() == size
    assert warning in caplog.text and bool(warning) == bool(caplog.text)


def test_a_published_benchmark_keeps_the_stored_pixels_and_its_files(tmp_path):
    write_turned(tmp_path / "bag", 6)
    _, frames = open_dataset("vot2016", tmp_path).load("bag")
    assert frames.read(0).shape == PICTURE.shape
    assert frames.plain_path(0, tmp_path) == frames.path(0)


def thermal(background, target, kind, length=3):
    """A target that warms up, with a dead and a stuck pixel where the type has such."""
    images = np.full((length, 48, 64), background, kind)
    for index, image in enumerate(images):
        image[10:20, 10:20] = background + (target - background) * (index + 1) / length
    if kind == "uint16":
        images[:, 40, :2] = 0, 65535
    elif kind.startswith("float"):
        images[:, 40, :2] = np.nan, np.inf
    return images


def write_images(folder, images, suffix):
    write_rows(folder / "groundtruth.txt", [(10, 10, 10, 10)] * len(images))
    for index, image in enumerate(images):
        write(folder / f"{index}.{suffix}", cv2.imencode(f".{suffix}", image)[1].tobytes())


def check_stretched(frames):
    last, first, middle = (frames.read(index) for index in (2, 0, 1))
    assert first.dtype == np.uint8 and first.shape == (48, 64, 3)
    assert first[0, 0, 0] == middle[0, 0, 0] == last[0, 0, 0]
    contrasts = np.array([int(image[15, 15, 0]) - int(image[0, 0, 0]) for image in (first, middle, last)])
    assert contrasts[-1] >= 80
    assert contrasts / contrasts[-1] == pytest.approx([1 / 3, 2 / 3, 1], abs=0.03)
    assert np.array_equal(pickle.loads(pickle.dumps(frames)).read(1), middle)
    assert "levels" in frames.decoding()


@pytest.mark.parametrize(
    ("suffix", "kind", "background", "target"),
    [
        ("png", "uint16", 7700, 7900),
        ("png", "uint16", 100, 1023),
        ("pgm", "uint16", 2000, 4095),
        ("tif", "uint16", 30000, 30090),
        ("tif", "int16", -400, 200),
        ("tif", "int32", 100_000, 100_900),
        ("tif", "float32", 0.25, 0.3),
        ("tif", "float64", 293.1, 310.2),
    ],
)
def test_deep_frames_get_one_map_that_shows_the_target(tmp_path, suffix, kind, background, target):
    write_images(tmp_path / "data" / "a", thermal(background, target, kind), suffix)
    frames = own_frames(tmp_path / "data")
    check_stretched(frames)
    assert np.array_equal(cv2.imread(str(frames.plain_path(1, tmp_path))), frames.read(1))


def test_a_deep_video_gets_one_map(tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("ffv1", rate=25, width=64, height=48, pix_fmt="gray16le")
        for image in thermal(7700, 7900, "uint16"):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="gray16le")))
        container.mux(stream.encode())
    check_stretched(open_frames(tmp_path / "a.mkv"))


def test_a_tiny_target_on_a_flat_background_stays_visible(tmp_path):
    images = np.full((2, 400, 400), 7700, np.uint16)
    images[:, 11, 11] = 7750
    write_images(tmp_path / "a", images, "png")
    assert own_frames(tmp_path).read(0)[11, 10:12, 0].tolist() == [0, 255]


def test_levels_can_be_set(tmp_path):
    write_images(tmp_path / "a", thermal(7700, 7900, "uint16"), "png")
    assert own_frames(tmp_path, levels=[7600, 8110]).read(2)[15, 9:11, 0].tolist() == [50, 150]
    raw = own_frames(tmp_path, levels=[0, 65535])
    assert raw.plain_path(0, tmp_path) == raw.path(0)
    for settings in ({"levels": [9, 1]}, {"levels": "auto"}, {"orientation": 6}):
        with pytest.raises(HarnessError, match="must be"):
            own_frames(tmp_path, **settings)


@pytest.mark.parametrize("mode", ["1", "P", "LA", "RGBA"])
def test_eight_bits_are_never_stretched(tmp_path, mode):
    image = Image.fromarray(PICTURE // 4 + 100).convert(mode)
    image.save(tmp_path / "1.png")
    assert np.array_equal(open_frames(tmp_path).read(0), image.convert("RGB"))


def ordered(folder, stems):
    for stem in stems.split():
        write(folder / f"{stem}.png", "")
    return " ".join(name.removesuffix(".png") for name in ordered_images(folder))


@pytest.mark.parametrize(
    "stems",
    [
        "4100.866213 4100.999502 4101.032870",
        "4100.866213 4100.899540 4100.999502",
        "9.9 9.95 10 10.033 10.1",
        "0.1 0.15 0.2 0.25",
        "1.5 2.25",
        "cam2_-_9.5s cam2_-_10.25s",
        "1403636579763555584 1403636579813555456 1403636579913555456",
        "1700000000 1700000001 1700000002 1700000005",
        "1403636579_963555584 1403636580_13555456 1403636580_113555456",
        "0 33 67 100 167",
        "2024-01-31_23-59-59.5 2024-01-31_23-59-59.75 2024-02-01_00-00-00",
        "2024-01-31T12-00-00_900 2024-01-31T12-00-01_033 2024-01-31T12-00-01_100",
        "IMG_20240131_120058 IMG_20240131_120059 IMG_20240131_120100",
        "20240131120059900 20240131120100033 20240131120100066",
        "2023-12-31 2024-01-02 2024-01-03",
        "2024-01-31_09-55 2024-01-31_10-00 2024-01-31_10-07",
        "09-59-59.9 10-00-00.05 10-00-00.1",
        "8_4100.966213 9_4101.03 10_4101.1",
        "20240131_000059 20240131_000060 20240131_000061",
        "shot1.8 shot1.9 shot1.10",
        "a_mp4-9_jpg.rf.93b885adfe0da089 a_mp4-10_jpg.rf.55a54008ad1ba589 a_mp4-11_jpg.rf.9e688c58a5487b8e",
        "1_f3a9c2d1 2_00417733 3_0b1c2d3e",
    ],
)
def test_frames_named_by_time_are_in_order(tmp_path, stems):
    assert ordered(tmp_path, stems) == stems


@pytest.mark.parametrize(
    ("stems", "message"),
    [
        ("shot10.0001 shot10.0002 shot10.0003 shot10.0005", "number 4 is missing"),
        ("shot10.0001 shot10.0002 shot10.0004", "number 3 is missing"),
        ("20240131_000001 20240131_000002 20240131_000004", "number 3 is missing"),
        ("20240131_120000_1 20240131_120000_2 20240131_120001_3 20240131_120001_5", "number 4 is missing"),
        ("1_4100.86 2_4100.9 3_4100.93 5_4101.03", "number 4 is missing"),
        ("1_1403636579763 2_1403636579813 3_1403636579864 5_1403636579990", "number 4 is missing"),
        ("10 20 40", "is missing"),
        ("1_f3a9c2d1 2_0b1c2d3e 4_77aa01bc", "number 3 is missing"),
        ("12_966 13_001 13_034", "before or after"),
        ("31-01-2024_12-00-00 01-02-2024_11-00-00", "before or after"),
        ("1.5 1.50 2.5", "two frames"),
        ("left_1.5 right_1.5 left_2.25 right_2.25", "two frames"),
        ("23-59-58 23-59-59 00-00-00", "is missing"),
    ],
)
def test_a_gap_in_a_count_and_a_doubtful_order_are_refused(tmp_path, stems, message):
    with pytest.raises(HarnessError, match=message):
        ordered(tmp_path, stems)
