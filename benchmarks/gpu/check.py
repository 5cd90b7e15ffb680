"""Measures the trackers on a GPU, and writes one JSON file. Run it with check.sh, in the folder that `pack` built."""

import json
import multiprocessing
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import click
import torch

import harness
from benchmarks.agreement import agreement
from benchmarks.gpu import floor, mishaps
from benchmarks.gpu.footage import imitate_vot2016
from benchmarks.whole_runs import baseline_fps, paper_of, whole_run
from harness import machine
from harness.datasets.benchmark import read_table

TRACKERS = ["siammcf", "siammcf-online", "dat", "dat-online", "sam2-fast"]
MAIN_JOB = ["siammcf", "dat"]
VIDEOS, BASELINE = Path("videos"), Path("baseline.py")
ONE_STREAM_SEQUENCES = 10

Findings = Iterator[tuple[str, Callable[[], Any]]]
"""Each one's name, and what measures it or waits for it."""


@dataclass
class Check:
    trackers: list[str]
    device: str
    data: Path
    starts: int

    @property
    def _precision(self) -> str:
        return "float16" if self.device == "cuda" else "auto"

    def options(self, tracker: str) -> dict[str, object]:
        spec = f"{tracker}:precision={self._precision}"
        return {"tracker": spec, "dataset": "vot2016", "data": self.data, "device": self.device}

    def whole_runs(self) -> Findings:
        for tracker in filter(MAIN_JOB.__contains__, self.trackers):
            yield tracker, partial(self._whole_run, tracker)

    def one_stream(self) -> Findings:
        for tracker in self.trackers:
            yield tracker, partial(self._one_stream, tracker)

    def agreement(self) -> Findings:
        threads, spawning = max(machine.cores() // len(self.trackers), 1), multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(machine.cores(), spawning, torch.set_num_threads, (threads,)) as pool:
            arguments = harness.open_dataset("folder", VIDEOS), self.device, self.starts, self._precision
            yield from [(tracker, pool.submit(agreement, tracker, *arguments).result) for tracker in self.trackers]

    def killed(self) -> Findings:
        with ThreadPoolExecutor(max(machine.cores() // 3, 1)) as pool:
            runs = [pool.submit(mishaps.killed_and_continued, **self.options(name)) for name in self.trackers]
            yield from zip(self.trackers, (run.result for run in runs), strict=True)

    def full_gpu(self) -> Findings:
        if self.device != "cpu":
            yield self.trackers[0], partial(mishaps.on_a_full_gpu, **self.options(self.trackers[0]), max_frames=50)

    def tests(self) -> Findings:
        yield "gpu", _tests

    def _whole_run(self, tracker: str) -> dict[str, Any]:
        run = whole_run(**self.options(tracker))
        operations = floor.operations_a_frame(tracker, harness.open_dataset("folder", VIDEOS))
        rate = floor.operations_a_second(self.device)
        return {
            "seconds": run.seconds, "sequences": run.report["sequences"], "frames": run.frames, "fps": run.fps,
            "gflop_a_frame": operations / 1e9, "device_tflops": rate / 1e12,
            "floor_seconds": run.frames * operations / rate, "metrics": run.report["metrics"], "output": run.output,
        }  # fmt: skip

    def _one_stream(self, tracker: str) -> dict[str, Any]:
        names = ",".join(row["name"] for row in read_table("vot2016.tsv")[:ONE_STREAM_SEQUENCES])
        run = whole_run(**self.options(tracker), sequences=names, batch=1, workers=1)
        found = {"frames": run.frames, "fps": run.fps, "fps_of_updates": run.report["metrics"]["fps"]}
        if paper := paper_of(tracker):
            plain = _baseline(paper, self.device)
            found |= {"baseline_fps": plain, "ratio": run.fps / plain}
        return found


PARTS = ["whole_runs", "one_stream", "agreement", "killed", "full_gpu", "tests"]


@cache
def _baseline(paper: str, device: str) -> float:
    return baseline_fps(BASELINE, paper, device)


def _tests() -> dict[str, Any]:
    files = [str(file) for file in Path().glob("**/tests/**/test_*.py") if "mark.gpu" in file.read_text()]
    workers = str(max(machine.cores() // 2, 1))
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-m", "gpu", "-n", workers, *files]
    ended = subprocess.run(command, capture_output=True, text=True)
    return {"status": ended.returncode, "summary": ended.stdout.splitlines()[-1:], "output": ended.stdout}


def _measured(measure: Callable[[], Any]) -> dict[str, Any]:
    """A failure costs only its own finding, since such a machine is seldom at hand."""
    try:
        return measure()
    except Exception:
        return {"error": traceback.format_exc()}


@click.command(help=__doc__)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default="gpu-check.json", show_default=True)
@click.option("--device", type=click.Choice(["cuda", "cpu"]), default="cuda", help="cpu is for a rehearsal.")
@click.option("--tracker", "trackers", multiple=True, default=TRACKERS, show_default=True)
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS, help="Default: all.")
@click.option("--max-frames", type=click.IntRange(min=5), help="Of each sequence, for a rehearsal.")
@click.option("--starts", default=10, show_default=True, help="A video, for agreement.")
def main(out: Path, device: str, trackers: list[str], parts: list[str], max_frames: int | None, starts: int) -> None:
    gpu = torch.cuda.get_device_name() if device == "cuda" else None
    found: dict[str, Any] = {
        "gpu": gpu,
        "cpu": machine.processor(),
        "cores": machine.cores(),
        "torch": torch.__version__,
    }
    click.echo(found)
    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as data:
        imitate_vot2016(VIDEOS, Path(data), max_frames)
        check = Check(trackers, device, Path(data), starts)
        for part in parts:
            for name, measure in getattr(check, part)():
                finding = found.setdefault(part, {})[name] = _measured(measure)
                found["seconds"] = round(time.perf_counter() - began)
                out.write_text(json.dumps(found, indent=1))
                shown = {key: value for key, value in finding.items() if key not in ("output", "metrics")}
                click.echo(f"{found['seconds']:4} s  {part}, {name}: {shown}")
    sys.exit(any("error" in item or item.get("status") for part in parts for item in found.get(part, {}).values()))


if __name__ == "__main__":
    main()
