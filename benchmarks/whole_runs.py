"""Times a network's whole `harness run`, and the plain PyTorch that it is compared with."""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import harness
from benchmarks import timing


class WholeRun(NamedTuple):
    seconds: float
    """Of the command, start-up included."""
    frames: int
    fps: float
    """From the first sequence's start until the last is stored: decoding, the tracker and the protocol."""
    report: dict[str, Any]
    output: str


def run_command(**options: object) -> list[str]:
    return [*timing.HARNESS, "run", *(f"--{key.replace('_', '-')}={value}" for key, value in options.items())]


def output_of(command: list[str]) -> str:
    ended = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if ended.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{ended.stdout[-3000:]}")
    return ended.stdout


def whole_run(**options: object) -> WholeRun:
    with tempfile.TemporaryDirectory() as workspace:
        began = time.perf_counter()
        output = output_of(run_command(**options, workspace=workspace))
        seconds = time.perf_counter() - began
        (report,) = harness.report(workspace=workspace, json=True, breakdown=True)
    ((frames, fps),) = re.findall(r"(\d+) frames in .* s ([\d.]+) frames a second overall", output.replace(",", ""))
    return WholeRun(seconds, int(frames), float(fps), report, output)


def paper_of(tracker: str) -> str | None:
    """The baseline's name for a tracker's network, if it has that."""
    return next((paper for paper in ("siammcf", "dat") if tracker.startswith(paper)), None)


def baseline_fps(script: Path, paper: str, device: str) -> float:
    command = [sys.executable, str(script), paper, "--device", device, "--frames", "10" if device == "cpu" else "500"]
    return json.loads(subprocess.check_output(command))["fps"]
