"""Every feature, by command and by Python call, on a small input and on one ten times its size. For Linux and macOS.

Each figure is one run in a new process and folder. A command or a peer is timed whole, start-up included; a call is
timed from when its function has been imported. Memory is the largest sum of the resident sizes in the process tree,
sampled ten times a second, so pages that processes share count once for each.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.feature_cases import CASES, Case, Inputs
from benchmarks.timing import HARNESS, compile_harness

SCALES = (1, 10)
POSITIONAL = ("source", "video")
PAIRED_BENCHMARKS = ("runner", "scoring", "report")

CALL = """
import harness, json, pathlib, sys, time
function = getattr(harness, sys.argv[1])
began = time.perf_counter()
function(**json.loads(sys.argv[2]))
pathlib.Path("seconds").write_text(str(time.perf_counter() - began))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def tree_bytes(process: psutil.Process) -> int:
    total = 0
    with contextlib.suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                total += member.memory_info().rss
    return total


def measure(command: list[str], folder: Path) -> Cost:
    environment = os.environ | {"HARNESS_WORKSPACE": str(folder / "workspace")}
    began, peak = time.perf_counter(), 0
    process = psutil.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    with ThreadPoolExecutor(1) as waiter:
        ended = waiter.submit(process.communicate)
        while not wait([ended], 0.1).done:
            peak = max(peak, tree_bytes(process))
    seconds = time.perf_counter() - began
    if process.returncode:
        sys.exit(f"Failed: {command}\n{ended.result()[1].decode()}")
    return Cost(seconds, peak / 1e6)


def by_command(case: Case, inputs: Inputs, folder: Path) -> Cost:
    words = [
        str(value) if key in POSITIONAL else f"--{key}" if value is True else f"--{key}={value}"
        for key, value in case.options(inputs).items()
    ]
    return measure([*HARNESS, *case.command.split(), *words], folder)


def by_call(case: Case, inputs: Inputs, folder: Path) -> Cost:
    options = json.dumps(case.options(inputs), default=str)
    cost = measure([sys.executable, "-c", CALL, str(case.function), options], folder)
    return cost._replace(seconds=float((folder / "seconds").read_text()))


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_case(name: str, sizes: list[Inputs], peers: str | None) -> None:
    def fresh(inputs: Inputs) -> Path:
        return Path(tempfile.mkdtemp(dir=inputs.folder))

    def show(title: str, size: str, way: str, costs: list[Cost], ratio: str = "") -> None:
        seconds, megabytes = [f"{cost.seconds:.2f}" for cost in costs], [f"{cost.megabytes:.0f}" for cost in costs]
        print_row(title, size, way, *seconds, *megabytes, ratio)

    case = CASES[name]
    ours = [by_command(case, inputs, fresh(inputs)) for inputs in sizes]
    show(name, case.size, "command", ours)
    if case.function:
        show("", "", "Python", [by_call(case, inputs, fresh(inputs)) for inputs in sizes])
    for peer, prepare in case.peers.items() if peers else ():
        folders = [fresh(inputs) for inputs in sizes]
        theirs = [measure([str(peers), *prepare(*place)], place[1]) for place in zip(sizes, folders, strict=True)]
        ratios = [f"{their.seconds / our.seconds:.1f}x" for their, our in zip(theirs, ours, strict=True)]
        show("", "", peer, theirs, ", ".join(ratios))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds otb, published and train")
    parser.add_argument("--peers", type=os.path.abspath, help="a Python that has vot-toolkit and got10k")
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES, metavar="FEATURE", help=", ".join(CASES))
    parser.add_argument("--skip", nargs="+", choices=CASES, default=(), metavar="FEATURE")
    parser.add_argument("--pairs", action="store_true", help=f"then run the longer {', '.join(PAIRED_BENCHMARKS)}")
    arguments = parser.parse_args()
    compile_harness()
    headings = (
        "Feature",
        "Small input",
        "Through",
        "Small, s",
        "Tenfold, s",
        "Small, MB",
        "Tenfold, MB",
        "Peer / command",
    )
    print_row(*headings)
    print_row(*["---"] * 3, *["---:"] * 5)
    with tempfile.TemporaryDirectory() as scratch:
        sizes = [Inputs(arguments.data.resolve(), Path(tempfile.mkdtemp(dir=scratch)), scale) for scale in SCALES]
        for name in arguments.only:
            if name not in arguments.skip:
                print_case(name, sizes, arguments.peers)
    shared = [f"--data={arguments.data}", *([f"--peers={arguments.peers}"] if arguments.peers else [])]
    for topic in PAIRED_BENCHMARKS if arguments.pairs else ():
        print("\n```", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{topic}", *shared], check=True)
        print("```")


if __name__ == "__main__":
    main()
