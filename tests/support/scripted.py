"""Tiny datasets whose pixels give the frame's number, and a tracker that answers by that number."""

import json

import cv2
import numpy as np

from support.running import NOTE

TARGET = (10, 10, 20, 20)
AWAY = (60, 50, 10, 10)

TRACKER = """
import json, random
from pathlib import Path
import harness

SCRIPT = json.loads({script!r})

class Scripted(harness.Tracker):
    deterministic = {deterministic}
    first_region = {first_region!r}

    def init(self, image, box):
        self.box, self.drift = box, {drift} * random.uniform(1, 5)
        self.record("init", image, box.numbers)

    def update(self, image):
        self.record("update", image, None)
        x, y, w, h = self.box.enclosing_box()
        return SCRIPT.get(str(image[0, 0, 0]), (x + self.drift, y, w, h))

    def record(self, call, image, box):
        note("calls.log", json.dumps([call, image[0, 0].tolist(), box]))
"""


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(",".join(map(str, np.atleast_1d(row).tolist())) + "\n" for row in rows))


def write_frames(folder, count, digits=8):
    """Red is the frame's index, green 100 and blue 200."""
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(count):
        cv2.imwrite(str(folder / f"{index + 1:0{digits}d}.png"), np.full((80, 100, 3), (200, 100, index), np.uint8))


def write_vot_annotations(folder, truth, anchors=None, size=(100, 80)):
    write_rows(folder / "groundtruth.txt", truth)
    (folder / "sequence").write_text(
        f"channels.color=color/%08d.png\nfps=30\nwidth={size[0]}\nheight={size[1]}\nlength={len(truth)}\n"
    )
    if anchors:
        write_rows(folder / "anchor.value", [anchors.get(frame, 0) for frame in range(len(truth))])


def scripted_tracker(folder, script=(), deterministic=True, drift=0, first_region="area"):
    """The tracker's spec, and a function that gives the calls that it has had."""
    path, log = folder / "scripted_tracker.py", folder / "calls.log"
    settings = {"deterministic": deterministic, "drift": drift, "first_region": first_region}
    path.write_text(NOTE + TRACKER.format(script=json.dumps(dict(script)), **settings))
    return f"{path}:Scripted", lambda: [json.loads(line) for line in log.read_text().splitlines()]
