"""The runner beside got10k, its memory on large inputs, and the command's start-up. For Linux and macOS."""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
import psutil

from benchmarks.timing import HARNESS, compile_harness, seconds
from harness import machine

ROUNDS = 5

TRACKER = """
import numpy as np
class Touch:
    def init(self, image, box):
        self.box = box
    def update(self, image):
        np.asarray(image)[::16, ::16].sum()
        return self.box
"""

# What got10k's experiments do for each sequence; they accept only whole official datasets.
GOT10K = """
import sys, numpy as np
from pathlib import Path
from got10k.trackers import Tracker
from touch import Touch
class Peer(Touch, Tracker): pass
tracker = Peer("touch")
for folder in sorted(Path(sys.argv[1]).iterdir()):
    truth = np.loadtxt(folder / "groundtruth.txt", delimiter=",")
    boxes, times = tracker.track(sorted(map(str, folder.glob("*.jpg"))), truth[0])
    np.savetxt(f"{folder.name}.txt", boxes, fmt="%.3f", delimiter=",")
    np.savetxt(f"{folder.name}_time.txt", times, fmt="%.8f")
"""

BARE_DECODING = """
import sys, simplejpeg
from pathlib import Path
for path in sorted(Path(sys.argv[1]).glob("*/*.jpg"))[int(sys.argv[2]) :: int(sys.argv[3])]:
    simplejpeg.decode_jpeg(path.read_bytes(), fastdct=False, fastupsample=False)
"""


def link_sequence(folder: Path, frames: list[Path]) -> None:
    folder.mkdir(parents=True)
    (folder / "groundtruth.txt").write_text("2,2,8,8\n" * len(frames))
    for number, frame in enumerate(frames, 1):
        (folder / f"{number:06d}.jpg").symlink_to(frame)


def repeat_real_videos(data: Path, target: Path, least: int) -> int:
    videos = [frames for folder in sorted(data.glob("otb/*/img")) if (frames := sorted(folder.glob("*.jpg")))]
    if not videos:
        sys.exit(f"{data}/otb holds no frames.")
    total = 0
    for number, frames in enumerate(cycle(videos)):
        if total >= least:
            break
        link_sequence(target / f"video{number}", frames)
        total += len(frames)
    return total


def run_command(data: Path) -> list[str]:
    options = ["--dataset", "folder", "--data", str(data), "--workspace", f"{data}-workspace", "--protocol", "ope"]
    return [*HARNESS, "run", "--tracker", "touch.py:Touch", *options]


def throughput(scratch: Path, data: Path, peers: str | None, least: int) -> None:
    real, cores = scratch / "real", machine.cores()
    frames = repeat_real_videos(data, real, least)
    loops = [[sys.executable, "-c", BARE_DECODING, str(real), str(core), str(cores)] for core in range(cores)]
    contenders = {"harness run": [run_command(real)], f"{cores} bare decoding loops": loops}
    if peers:
        contenders = {"got10k": [[peers, "-c", GOT10K, str(real)]]} | contenders
    rounds = []
    for _ in range(ROUNDS):
        shutil.rmtree(f"{real}-workspace", ignore_errors=True)
        rounds.append([seconds(*commands, folder=scratch) for commands in contenders.values()])
    times = dict(zip(contenders, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    print(f"{frames:,} real frames, whole commands, {cores} cores, median of {ROUNDS}")
    for name, spent in times.items():
        print(f"  {name:26}{frames / spent:8.0f} frames/s{next(iter(times.values())) / spent:7.2f}x")


def peak_megabytes(command: list[str], folder: Path) -> tuple[float, float]:
    """Of the command itself, and of its largest worker."""
    process = psutil.Popen(command, cwd=folder)
    own = worker = 0
    while process.poll() is None:
        try:
            own = max(own, process.memory_info().rss)
            worker = max([worker, *(child.memory_info().rss for child in process.children())])
        except psutil.Error:
            continue
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"Failed: {command}")
    return own / 1e6, worker / 1e6


def memory(scratch: Path, scale: float) -> None:
    frame = scratch / "frame.jpg"
    cv2.imwrite(str(frame), np.zeros((240, 320, 3), np.uint8))
    print(f"{'Peak memory, MB':40}{'command':>8}{'worker':>8}")
    for sequences, length in [(1, 5_000), (1, 50_000), (1_000, 3), (10_000, 3)]:
        sequences, length = (1, round(length * scale)) if sequences == 1 else (round(sequences * scale), length)
        data = scratch / f"{sequences}x{length}"
        for number in range(sequences):
            link_sequence(data / f"s{number}", [frame] * length)
        own, worker = peak_megabytes(run_command(data), scratch)
        print(f"  {f'{sequences:,} x {length:,} frames of 320 x 240':38}{own:8.0f}{worker:8.0f}")
        shutil.rmtree(data)


def start_up(scratch: Path) -> None:
    commands = {
        "import numpy": [sys.executable, "-c", "import numpy"],
        "harness --help": [*HARNESS, "--help"],
        "harness list": [*HARNESS, "list", "--workspace", str(scratch / "real-workspace")],
    }
    rounds = [[seconds(command, folder=scratch) for command in commands.values()] for _ in range(11)]
    medians = [statistics.median(column) for column in zip(*rounds, strict=True)]
    print("Start-up, median of 11")
    for name, median in zip(commands, medians, strict=True):
        print(f"  {name:26}{1000 * median:8.0f} ms{median / medians[0]:7.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds otb/SEQUENCE/img")
    parser.add_argument("--peers", type=os.path.abspath, help="a Python that has got10k")
    parser.add_argument("--scale", type=float, default=1, help="of all the inputs, for a quick trial")
    arguments = parser.parse_args()
    compile_harness()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "touch.py").write_text(TRACKER)
        throughput(scratch, arguments.data.resolve(), arguments.peers, round(20_000 * arguments.scale))
        memory(scratch, arguments.scale)
        start_up(scratch)


if __name__ == "__main__":
    main()
