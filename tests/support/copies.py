"""Writes small copies of benchmarks, in each one's own layout."""

import json

import av
import cv2
import numpy as np
from click.testing import CliRunner

import harness
from harness.cli.main import main

WIDTH, HEIGHT = 64, 48
BOXES = np.array([[10 + step, 12, 20, 16] for step in range(5)], float)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def write_rows(path, rows, separator=","):
    return write(path, "".join(separator.join(f"{n:.10g}" for n in np.atleast_1d(row)) + "\n" for row in rows))


def picture(number, size=(WIDTH, HEIGHT)):
    """Shows the number's low eight bits as stripes, which survive any codec."""
    stripes = np.array([255 * (number >> bit & 1) for bit in range(8)], np.uint8).repeat(size[0] // 8)
    return np.broadcast_to(stripes[None, :, None], (size[1], size[0], 3)).copy()


def number_of(image):
    stripe = image.shape[1] // 8
    return sum(int(image[4, bit * stripe + stripe // 2, 1] > 127) << bit for bit in range(8))


def write_frames(folder, numbers, pattern="{:08d}.jpg", size=(WIDTH, HEIGHT)):
    for number in numbers:
        name = pattern.format(number)
        write(folder / name, cv2.imencode(name[name.rindex(".") :].lower(), picture(number, size))[1].tobytes())
    return folder


def write_video(path, length, codec="libx264", options=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=25, options={"g": "7", "bf": "0" if codec == "mjpeg" else "2"})
        stream.codec_context.width, stream.codec_context.height = WIDTH, HEIGHT
        stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for number in range(length):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture(number), format="rgb24")))
        container.mux(stream.encode())
    return path


def write_vot(folder, truth=BOXES, frames="color"):
    write_rows(folder / "groundtruth.txt", truth)
    write_frames(folder / frames, range(1, len(truth) + 1))
    return folder


def write_got10k(folder, truth, cover, size=(WIDTH, HEIGHT)):
    write_rows(folder / "groundtruth.txt", truth)
    write_rows(folder / "cover.label", cover)
    write(folder / "meta_info.ini", f"[METAINFO]\nobject_class: bird\nresolution: {size}\n")
    return folder


def write_lasot(folder, truth, covered, outside):
    write_rows(folder / "groundtruth.txt", truth)
    write_rows(folder / "full_occlusion.txt", [covered])
    write_rows(folder / "out_of_view.txt", [outside])
    return folder


def command(*arguments, status=0):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def scored(dataset, data, results, **options):
    """The one row of `harness report --json` for a folder that holds one tracker's results."""
    more = [f"--{key}={value}" for key, value in options.items()]
    done = command("report", "--json", "--dataset", dataset, "--data", data, "--results", results, *more)
    (row,) = json.loads(done.stdout)
    return row


def frame_numbers(dataset, data, name):
    return [number_of(image) for image in harness.open_dataset(dataset, data).load(name)[1]]
