"""The whole report on OTB-100, for 20 trackers and for ten times as many."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import harness
from benchmarks.timing import HARNESS, compile_harness, seconds

TARGET_SECONDS = 15


def write_trackers(sequences: Path, results: Path, count: int) -> None:
    """Results of made-up trackers, from steady to poor: the truth with a drifting error, and some targets lost."""
    dataset = harness.open_dataset("otb100", sequences)
    truths = {name: dataset.annotations(name).truth.boxes + np.array([1, 1, 0, 0]) for name in dataset.names}
    random = np.random.default_rng(0)
    for number, clumsiness in enumerate(np.linspace(0.05, 0.6, count), 1):
        folder = results / f"tracker-{number}"
        folder.mkdir(parents=True)
        for name, truth in truths.items():
            drift = np.cumsum(random.normal(size=truth.shape), axis=0) / np.sqrt(len(truth))
            boxes = truth + clumsiness * drift * np.tile(truth[:, 2:], 2) * [1, 1, 0.3, 0.3]
            if random.random() < clumsiness:
                lost = random.integers(1, len(truth))
                boxes[lost:] = boxes[lost]
            (folder / f"{name}.txt").write_text(("%.1f,%.1f,%.1f,%.1f\n" * len(boxes)) % tuple(boxes.ravel()))


def time_report(sequences: Path, count: int) -> tuple[float, float]:
    """The seconds that the command takes, and the page's megabytes."""
    with tempfile.TemporaryDirectory() as scratch:
        results, workspace = Path(scratch, "results"), Path(scratch, "workspace")
        write_trackers(sequences, results, count)
        options = {"--dataset": "otb100", "--data": sequences, "--results": results, "--workspace": workspace}
        spent = seconds([*HARNESS, "report", *(f"{key}={value}" for key, value in options.items())])
        return spent, (workspace / "reports" / "index.html").stat().st_size / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds published/otb/sequences")
    parser.add_argument("--peers", help="not used: no peer makes such a report")
    sequences = parser.parse_args().data / "published" / "otb" / "sequences"
    compile_harness()
    timings = {count: time_report(sequences, count) for count in (20, 200)}
    print("trackers  seconds  ratio  page (MB)")
    for count, (spent, megabytes) in timings.items():
        print(f"{count:8}  {spent:7.1f}  {spent / timings[20][0]:5.1f}  {megabytes:9.1f}")
    print(f"Targets: under {TARGET_SECONDS} s for 20, and a ratio of about 10 at most.")


if __name__ == "__main__":
    main()
