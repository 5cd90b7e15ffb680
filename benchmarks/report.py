"""The whole report on OTB-100, for 20 trackers and for ten times as many, and a paper's for 50 on five benchmarks."""

import argparse
import json
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np

import harness
from benchmarks.timing import HARNESS, compile_harness, seconds

TARGET_SECONDS = 15
PAPER_TRACKERS, TARGET_OPENING_SECONDS, TARGET_MEGABYTES = 50, 2, 15
PAPER_DATASETS = "otb100,uav123,dtb70,tcolor128,got10k-val"
OFF_THE_NETWORK = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip


def write_trackers(sequences: Path, results: Path, count: int, name: str = "otb100") -> None:
    """Results of made-up trackers, from steady to poor: the truth with a drifting error, and some targets lost."""
    dataset = harness.open_dataset(name, sequences)
    origin = dataset.benchmark.rules.pixel_base * np.array([1, 1, 0, 0])
    truths = {name: np.nan_to_num(dataset.annotations(name).truth.boxes) + origin for name in dataset.names}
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


def opening_seconds(page: Path) -> float:
    """In a running Chromium, until the figures and grids are unpacked and the screen is painted."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFF_THE_NETWORK).new_page()
        began = time.perf_counter()
        tab.goto(page.as_uri())
        tab.wait_for_function("() => !document.body.hasAttribute('aria-busy')")
        tab.evaluate("() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        return time.perf_counter() - began


def paper(data: Path, names: list[str]) -> None:
    """The further tracker is a middling one, on the first benchmark."""
    with tempfile.TemporaryDirectory() as scratch:
        config, reports = Path(scratch, "paper.toml"), Path(scratch, "workspace", "reports")
        tables = []
        for name in names:
            sequences = (data / ("published/otb" if name == "otb100" else f"benchmarks/{name}") / "sequences").resolve()
            write_trackers(sequences, Path(scratch, name), PAPER_TRACKERS, name)
            tables.append(
                f'[[benchmarks]]\ndataset = "{name}"\ndata = {json.dumps(str(sequences))}\nresults = "{name}"\n'
            )
        config.write_text("\n".join(tables))
        command = [*HARNESS, "report", f"--config={config}", f"--workspace={reports.parent}"]
        spent, page = seconds(command), reports / "index.html"
        print(f"{PAPER_TRACKERS} trackers on {', '.join(names)}: {spent:.1f} s")
        print(f"The page has {page.stat().st_size / 1e6:.1f} MB, and opens in {opening_seconds(page):.2f} s.")
        before = {path: path.stat().st_mtime_ns for path in reports.glob("*/*.png")}
        shutil.copytree(Path(scratch, names[0], f"tracker-{PAPER_TRACKERS // 2}"), Path(scratch, names[0], "further"))
        spent = seconds(command)
        redrawn = sum(path.stat().st_mtime_ns != date for path, date in before.items())
        print(f"With one more tracker: {spent:.1f} s, and {redrawn} of {len(before)} figures are new.")
    print(f"Targets: under {TARGET_MEGABYTES} MB, and open in under {TARGET_OPENING_SECONDS} s.")


def one_benchmark(sequences: Path) -> None:
    timings = {count: time_report(sequences, count) for count in (20, 200)}
    print("trackers  seconds  ratio  page (MB)")
    for count, (spent, megabytes) in timings.items():
        print(f"{count:8}  {spent:7.1f}  {spent / timings[20][0]:5.1f}  {megabytes:9.1f}")
    print(f"Targets: under {TARGET_SECONDS} s for 20, and a ratio of about 10 at most.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds published/otb and benchmarks/")
    parser.add_argument("--peers", help="not used: no peer makes such a report")
    parser.add_argument("--only-paper", action="store_true", help="leave out the reports on OTB-100 alone")
    parser.add_argument("--datasets", default=PAPER_DATASETS, help="the paper's, which must be one-pass ones")
    arguments = parser.parse_args()
    compile_harness()
    if not arguments.only_paper:
        one_benchmark(arguments.data / "published" / "otb" / "sequences")
    paper(arguments.data, arguments.datasets.split(","))


if __name__ == "__main__":
    main()
