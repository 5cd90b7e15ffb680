"""What fresh trackers, replays and watching files cost. It needs PyTorch, and `siammcf` for the last part."""

import argparse
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from benchmarks.runner import link_sequence
from benchmarks.timing import HARNESS, compile_harness, seconds

TRACKERS = """
import threading, time
from pathlib import Path

def lasting(seconds, work):
    end = time.perf_counter() + seconds
    work()
    time.sleep(max(end - time.perf_counter(), 0))

class Heavy:
    "A network of 100 MB that takes 5 s to build and 10 ms a frame."
    def __init__(self):
        lasting(5, self.build)
    def build(self):
        import torch
        self.layers = torch.nn.Sequential(*(torch.nn.Linear(500, 500) for _ in range(100))).requires_grad_(False)
        self.input = torch.ones(500)
    def init(self, image, box):
        self.box = box
    def update(self, image):
        lasting(0.01, lambda: self.layers(self.input))
        return self.box

class FineTuned(Heavy):
    "A fork must copy every weight that it changes."
    def init(self, image, box):
        self.box = box
        for layer in self.layers:
            layer.weight *= 1.001

class Unforkable(Heavy):
    "Its thread rules out a fork, as a GPU does."
    def build(self):
        super().build()
        threading.Thread(target=threading.Event().wait, daemon=True).start()

class Files:
    "Reads one file and writes another in each frame."
    needs_paths = True
    def init(self, image, box):
        self.box = box
    def update(self, image):
        self.frame_path.with_suffix(".hint").read_bytes()
        Path("written", f"{self.frame_path.parent.name}-{self.frame_path.stem}").write_text("")
        return self.box
"""

ONE_INSTANCE = """
import sys, cv2
from pathlib import Path
from trackers import Heavy
cv2.setNumThreads(1)
tracker = Heavy()
for folder in sorted(Path(sys.argv[1]).iterdir())[int(sys.argv[2]) :: int(sys.argv[3])]:
    first, *others = sorted(folder.glob("*.jpg"))
    tracker.init(cv2.imread(str(first)), None)
    for path in others:
        tracker.update(cv2.imread(str(path)))
"""

ONE_LOAD = """
from harness.trackers.direct import opened
from harness.trackers.spec import TrackerSpec
with opened(TrackerSpec.parse("siammcf"), "cpu"):
    pass
"""


def dataset(scratch: Path, sequences: int, length: int) -> Path:
    data = scratch / f"{sequences}x{length}"
    for number in range(sequences):
        link_sequence(data / f"s{number}", [scratch / "frame.jpg"] * length)
    return data


def run_seconds(scratch: Path, tracker: str, data: Path, workers: int) -> float:
    options = ["--data", str(data), "--workspace", tempfile.mkdtemp(dir=scratch), "--workers", str(workers)]
    command = [*HARNESS, "run", "--tracker", f"trackers.py:{tracker}", "--dataset", "folder", "--protocol", "ope"]
    return seconds([*command, *options], folder=scratch)


def fresh_trackers(scratch: Path, scale: float, workers: int) -> None:
    data = dataset(scratch, max(round(60 * scale), workers), 350)
    loops = [[sys.executable, "-c", ONE_INSTANCE, str(data), str(share), str(workers)] for share in range(workers)]
    floor = seconds(*loops, folder=scratch)
    print(f"{data.name} frames, {workers} at a time\n  {'bare loop, one instance':26}{floor:8.1f} s", flush=True)
    for way, tracker in {"forked": "Heavy", "copied": "Unforkable", "fine-tuned": "FineTuned"}.items():
        spent = run_seconds(scratch, tracker, data, workers)
        print(f"  {f'harness run, {way}':26}{spent:8.1f} s{spent / floor - 1:+8.1%}", flush=True)


def files_in_each_frame(scratch: Path, scale: float) -> None:
    (scratch / "written").mkdir()
    print("A file read and one written in each frame")
    for sequences, length in [(10, 200), (100, 200), (10, 2000)]:
        data = dataset(scratch, sequences, max(round(length * scale), 3))
        frames = list(data.glob("*/*.jpg"))
        for frame in frames:
            frame.with_suffix(".hint").write_text(str(frame))
        spent = run_seconds(scratch, "Files", data, workers=1)
        print(f"  {data.name:26}{spent:8.1f} s{1000 * spent / len(frames):8.2f} ms a frame", flush=True)


def continuing(scratch: Path, data: Path) -> None:
    options = ["--data", str(data / "vot2016"), "--sequences", "bag,book", "--workspace", str(scratch / "continued")]
    command = [*HARNESS, "run", "--tracker", "siammcf", "--dataset", "vot2016", *options]
    commands = {"first run": command, "continued": command, "one load": [sys.executable, "-c", ONE_LOAD]}
    print("siammcf on bag and book")
    for name, words in commands.items():
        print(f"  {name:26}{seconds(words):8.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds vot2016/")
    parser.add_argument("--workers", type=int, default=1, help="for the fresh trackers")
    parser.add_argument("--scale", type=float, default=1, help="of the generated inputs, for a quick trial")
    arguments = parser.parse_args()
    compile_harness()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "trackers.py").write_text(TRACKERS)
        cv2.imwrite(str(scratch / "frame.jpg"), np.zeros((240, 320, 3), np.uint8))
        files_in_each_frame(scratch, arguments.scale)
        continuing(scratch, arguments.data.resolve())
        fresh_trackers(scratch, arguments.scale, arguments.workers)


if __name__ == "__main__":
    main()
