"""Trackers and datasets for the runner's tests."""

import textwrap
import time

import cv2
import numpy as np
import psutil

from harness.workspace.store import Workspace

HEADER = "import os, random, signal, sys, time\nfrom pathlib import Path\nimport numpy as np\nimport harness\n"
NOTE = """
def note(name, *words):
    if not Path(__file__).with_name("replaying").exists():
        with open(Path(__file__).with_name(name), "a") as file:
            print(*words, file=file)
"""
"""For a tracker's file. It writes a line beside it, except in the replays that the `marked_replays` fixture marks."""

# Draws from every generator that a tracker might use, and carries a count from one sequence into the next.
WANDERER = """
class T(harness.Tracker):
    def __init__(self):
        self.generator, self.seen, self.bias = np.random.default_rng(1), [], np.random.rand()

    def init(self, image, box):
        self.box = box
        self.seen.append(box)

    def update(self, image):
        time.sleep(float(os.environ.get("PAUSE", 0)))
        dx = random.random() + np.random.rand() + self.generator.random() + self.bias + hash("text") % 1
        return self.box.x + dx, self.box.y + len(self.seen), self.box.w, self.box.h + image[0, 0, 0] / 100
"""


def tracker_file(folder, body, name="tracker.py"):
    """Write a file that defines the class T, and return its SPEC."""
    (folder / name).write_text(HEADER + NOTE + textwrap.dedent(body))
    return f"{folder / name}:T"


def clips(folder, lengths, suffix="png"):
    """A `folder` dataset. Sequence `s3` has its box at x = 3, and every pixel of frame 5 is 5."""
    for number, length in enumerate(lengths):
        sequence = folder / f"s{number}"
        sequence.mkdir(parents=True)
        (sequence / "groundtruth.txt").write_text(f"{number},4,10,10\n" * length)
        for frame in range(length):
            cv2.imwrite(str(sequence / f"{frame + 1:04d}.{suffix}"), np.full((24, 64, 3), frame, np.uint8))
    return folder


def boxes(results):
    """The text of every box file in a set."""
    return {path.name: path.read_text() for path in results.folder.glob("*/*/*.txt") if ".partial" not in str(path)}


def only_set(workspace=None):
    (results,) = Workspace(workspace).result_sets()
    return results


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return value


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
