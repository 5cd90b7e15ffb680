import pickle
import random
import struct
from concurrent.futures import ThreadPoolExecutor

import av
import cv2
import numpy as np
import pytest
from support.copies import HEIGHT, WIDTH, number_of, picture, write, write_frames, write_video

from harness import HarnessError
from harness.media import video_frames as video
from harness.media.images import read_image
from harness.media.video_frames import open_frames

NOISE = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)


def encoded(suffix, image=NOISE, *options):
    return cv2.imencode(suffix, image, list(options))[1].tobytes()


@pytest.mark.parametrize("pattern", ["{}.jpg", "{:04d}.JPG", "cam2_{}.jpeg", "é {}_left.png"])
def test_frames_are_in_the_order_of_their_numbers(tmp_path, pattern):
    folder = write_frames(tmp_path / "vidéo 1", range(12), pattern)
    for litter in (".DS_Store", "._" + pattern.format(3), "Thumbs.db", "cover.jpg"):
        write(folder / litter, "litter")
    assert list(map(number_of, open_frames(folder))) == list(range(12))


def test_every_fifth_frame_is_no_gap(tmp_path):
    assert list(map(number_of, open_frames(write_frames(tmp_path, [5, 10, 15])))) == [5, 10, 15]


@pytest.mark.parametrize(
    ("numbers", "message"), [([1, 2, 4], "3 of 4 frames: number 3"), ([1, 2, 10**30], "number 3"), ([], "no frames")]
)
def test_a_missing_frame_is_named(tmp_path, numbers, message):
    with pytest.raises(HarnessError, match=message):
        open_frames(write_frames(tmp_path, numbers))


def test_two_frames_with_one_number_are_refused(tmp_path):
    write_frames(tmp_path, [1, 2])
    with pytest.raises(HarnessError, match=r"two frames numbered 2.*2 copy\.jpg"):
        open_frames(write_frames(tmp_path, [2], "{} copy.jpg"))


def test_grey_deep_and_alpha_images_come_out_as_rgb_bytes(tmp_path):
    grey, alpha = NOISE[..., 0], np.dstack([NOISE, NOISE[..., 0]])
    for stored, expected in [(grey, np.dstack([grey] * 3)), (NOISE.astype(np.uint16) * 257, NOISE), (alpha, NOISE)]:
        image = read_image(write(tmp_path / "1.png", encoded(".png", stored)))
        assert image.dtype == np.uint8 and np.array_equal(image, expected[..., ::-1])


@pytest.mark.parametrize(
    "whole",
    [
        encoded(".jpg"),
        encoded(".jpg", NOISE, cv2.IMWRITE_JPEG_PROGRESSIVE, 1),
        b"\xff\xd8\xff\xe1" + struct.pack(">H", len(encoded(".jpg")) + 2) + encoded(".jpg") + encoded(".jpg")[2:],
        encoded(".png"),
    ],
    ids=["baseline", "progressive", "thumbnail", "png"],
)
def test_an_image_cut_anywhere_is_named(tmp_path, whole):
    assert read_image(write(tmp_path / "7.jpg", whole + b"trailer")).shape == NOISE.shape
    for length in range(0, len(whole) - 20, 97):
        for padding in (0, len(whole) - length):
            with pytest.raises(HarnessError, match=r"7\.jpg is not a whole image"):
                read_image(write(tmp_path / "7.jpg", whole[:length] + bytes(padding)))


def test_a_frame_of_another_size_or_gone_is_named(tmp_path):
    frames = open_frames(write_frames(write_frames(tmp_path, [1, 2]), [3], size=(32, 24)))
    with pytest.raises(HarnessError, match=r"00000003\.jpg is 32 x 24, but .*00000001\.jpg is 64 x 48"):
        frames.read(2)
    (tmp_path / "00000002.jpg").unlink()
    with pytest.raises(HarnessError, match=r"00000002\.jpg cannot be read"):
        frames.read(1)


def test_a_huge_image_is_refused_by_its_header(tmp_path):
    jpeg = encoded(".jpg").replace(struct.pack(">HH", HEIGHT, WIDTH), struct.pack(">HH", 30000, 30000), 1)
    bitmap = encoded(".bmp").replace(struct.pack("<ii", WIDTH, HEIGHT), struct.pack("<ii", 12000, 12000), 1)
    for content in (jpeg, bitmap):
        with pytest.raises(HarnessError, match="limit of 100 megapixels"):
            read_image(write(tmp_path / "1.jpg", content))


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a é.mp4", "libx264"), ("a.mkv", "libx264"), ("a.mov", "mpeg4"), ("a.avi", "libx264"), ("b.avi", "mjpeg")],
)
@pytest.mark.parametrize("kept_frames", [0, 100])
def test_a_video_gives_the_right_frame_in_any_order(tmp_path, monkeypatch, name, codec, kept_frames):
    monkeypatch.setattr(video, "_KEPT_PIXELS", kept_frames * WIDTH * HEIGHT)
    frames = open_frames(write_video(tmp_path / name, 30, codec))
    assert (len(frames), frames.size(), frames.fps) == (30, (WIDTH, HEIGHT), 25)
    order = [*range(30), *range(29, -1, -1), *range(0, 30, 5), *random.Random(0).choices(range(30), k=20)]
    assert [number_of(frames.read(index)) for index in order] == order
    with ThreadPoolExecutor(3) as pool:
        assert list(map(number_of, pool.map(pickle.loads(pickle.dumps(frames)).read, range(30)))) == list(range(30))


def test_a_video_read_in_order_is_opened_once(tmp_path, monkeypatch):
    frames, opened, real_open = open_frames(write_video(tmp_path / "a.mp4", 30)), [], av.open
    len(frames)
    monkeypatch.setattr(av, "open", lambda *args, **options: opened.append(args) or real_open(*args, **options))
    assert (len(list(frames)), len(opened)) == (30, 1)


def test_a_phone_video_is_turned_upright(tmp_path):
    stored = write_video(tmp_path / "a.mp4", 3).read_bytes()
    level = struct.pack(">9i", 65536, 0, 0, 0, 65536, 0, 0, 0, 2**30)
    clockwise = struct.pack(">9i", 0, 65536, 0, -65536, 0, 0, 0, 0, 2**30)
    frames = open_frames(write(tmp_path / "b.mp4", clockwise.join(stored.rsplit(level, 1))))
    assert frames.size() == (HEIGHT, WIDTH)
    assert np.abs(frames.read(1).astype(int) - np.rot90(picture(1), -1)).mean() < 8


@pytest.mark.parametrize("options", [None, {"movflags": "faststart"}])
def test_a_truncated_video_is_named(tmp_path, options):
    whole = write_video(tmp_path / "a.mp4", 60, options=options).read_bytes()
    with pytest.raises(HarnessError, match=r"a\.mp4 is (not a whole video|truncated)"):
        list(open_frames(write(tmp_path / "a.mp4", whole[: len(whole) * 4 // 5])))
