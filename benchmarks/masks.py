"""Scoring masks and long-term results beside vot-toolkit, and peak memory against the number of sequences.

Every time is that of a whole command. The inputs are the research data's, repeated until start-up does not decide.
"""

import argparse
import itertools
import json
import math
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.scoring import VOT_TOOLKIT, seconds_afresh, write_vot_workspace
from benchmarks.timing import HARNESS, compile_harness, seconds
from harness.folders import subfolders
from harness.workspace.result_set import Finished
from harness.workspace.store import Workspace

VOTS_SEQUENCES, VOTS_FRAMES = 144, 300_000
_BINARY_HEADER = struct.Struct("<hI")
_ALL_FRAMES = {"burnin": 0, "ignore_unknown": False}
# A child's peak starts from its parent's, so the parent must be small.
_PRINT_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""

EXPERIMENTS: dict[str, dict[str, Any]] = {
    "multistart": {
        "type": "multistart",
        "analyses": [
            {"type": "multistart_eao_score", "low": 115, "high": 755},
            {"type": "multistart_eao_curve", "high": 755},
            {"type": "multistart_average_ar"},
        ],
    },
    "vots": {
        "type": "unsupervised",
        "multiobject": True,
        "analyses": [
            {"type": "average_accuracy", "weighted": False, **_ALL_FRAMES},
            {"type": "average_success_plot", **_ALL_FRAMES},
            {"type": "longterm_ar"},
            {"type": "average_quality_auxiliary"},
        ],
    },
    "longterm": {
        "type": "unsupervised",
        "analyses": [{"type": "average_tpr"}, {"type": "pr_curve"}, {"type": "f_curve"}],
    },
}
"""As in the toolkit's own stacks."""


class Case(NamedTuple):
    title: str
    protocol: str
    folder: str
    tracker: str
    distinct: int
    """How many of the sequences there are in that folder. The others repeat them."""
    sequences: int
    frames: int = 0
    """Each sequence is repeated in time until it has at least this many."""

    @property
    def experiment(self) -> str:
        return "longterm" if self.protocol == "longterm" else "baseline"


TIMED = [
    Case("Multi-start, masks as text", "multistart", "masks-derived", "masks-text", 7, 84),
    Case("VOTS, masks as .bin", "vots", "vots-derived", "perturbed-a", 7, 7, 1000),
    Case("Long-term, boxes", "longterm", "votlt2018", "SPLT", 21, 84),
]
VOTS_SIZED = TIMED[1]._replace(sequences=VOTS_SEQUENCES, frames=VOTS_FRAMES // VOTS_SEQUENCES)


def _names(count: int) -> list[str]:
    return [f"s{number:03d}" for number in range(count)]


def _repeated(path: Path, times: int) -> bytes:
    content = path.read_bytes()
    if path.suffix == ".bin":
        version, count = _BINARY_HEADER.unpack_from(content)
        return _BINARY_HEADER.pack(version, count * times) + content[_BINARY_HEADER.size :] * times
    if path.name == "sequence":
        pairs = (line.split("=", 1) for line in content.decode().splitlines())
        return "".join(f"{key}={int(value) * times if key == 'length' else value}\n" for key, value in pairs).encode()
    return (content.removesuffix(b"\n") + b"\n") * times


def write_case(case: Case, data: Path, root: Path) -> int:
    """Lay out `sequences` and `results` with links to the few distinct files, and return the number of frames."""
    sources, frames = subfolders(data / case.folder / "sequences"), 0
    written: dict[Path, Path] = {}
    for name, source in zip(_names(case.sequences), itertools.cycle(sources[: case.distinct])):
        length = len(next(source.glob("groundtruth*.txt")).read_bytes().splitlines())
        times = max(math.ceil(case.frames / length), 1)
        frames += length * times
        runs = data / case.folder / "results" / case.tracker / case.experiment / source.name
        for origin, folder in [(source, "sequences"), (runs, f"results/t/{case.experiment}")]:
            (root / folder / name).mkdir(parents=True)
            for path in filter(Path.is_file, origin.iterdir()):
                target = root / folder / name / path.name.replace(source.name, name)
                if written.setdefault(path, target) == target:
                    target.write_bytes(_repeated(path, times))
                else:
                    target.hardlink_to(written[path])
    (root / "sequences" / "list.txt").write_text("\n".join(_names(case.sequences)))
    return frames


def commands(case: Case, root: Path) -> tuple[list[str], list[str]]:
    """The reports of the results where they lie, and from a workspace that they are imported into."""
    chosen = ["--dataset", "vot-folder", "--data", str(root / "sequences"), "--protocol", case.protocol]
    results, report = str(root / "results" / "t"), [*HARNESS, "report", "--json", "--workspace"]
    distinct = ["--sequences", ",".join(_names(case.distinct))]
    seconds([*HARNESS, "import", results, *chosen, *distinct, "--workspace", str(root / "stored")])
    _store_copies(case, root / "stored")
    return [*report, str(root / "empty"), *chosen, "--results", results], [*report, str(root / "stored")]


def _store_copies(case: Case, workspace: Path) -> None:
    """As importing the other sequences would, which would take longer than all that is measured."""
    (stored,), names = Workspace(workspace).result_sets(), _names(case.sequences)
    runs = stored.folder / case.experiment
    for name, original in zip(names[case.distinct :], itertools.cycle(names[: case.distinct])):
        annotations = stored.stored_annotations(original).replace(f'"name":"{original}"', f'"name":"{name}"')
        stored.add_all([Finished(name, annotations, [])])
        for path in (runs / original).iterdir():
            (runs / name / path.name.replace(original, name)).hardlink_to(path)


def compare(case: Case, data: Path, peers: str | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        frames = write_case(case, data, root)
        ours = [min(seconds(command) for _ in range(2)) for command in commands(case, root)]
        line = f"{case.title:28} {frames:9,} {ours[0]:10.2f} {ours[1]:10.2f}"
        if peers:
            write_vot_workspace(root, root / "sequences", EXPERIMENTS[case.protocol], ["t"], case.experiment)
            _compile_toolkit(case, data, peers)
            theirs = seconds_afresh([peers, "-c", VOT_TOOLKIT, scratch], root)
            line += f" {theirs:12.2f} {theirs / ours[0]:9.1f}x {theirs / ours[1]:9.1f}x"
        print(line, flush=True)


def _compile_toolkit(case: Case, data: Path, peers: str) -> None:
    """It compiles on its first run, which is not to be timed."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        write_case(case._replace(sequences=1, frames=0), data, root)
        write_vot_workspace(root, root / "sequences", EXPERIMENTS[case.protocol], ["t"], case.experiment)
        seconds([peers, "-c", VOT_TOOLKIT, scratch])


def peak_megabytes(command: list[str], sequences: int) -> float:
    done = subprocess.run([sys.executable, "-c", _PRINT_PEAK, *command], stdout=subprocess.PIPE, text=True, check=True)
    rows, _, peak = done.stdout.strip().rpartition("\n")
    if json.loads(rows)[0]["sequences"] != sequences:
        sys.exit(f"Not all the sequences were scored: {command}")
    return int(peak) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def measure_memory(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        frames = write_case(VOTS_SIZED, data, root)
        reports = commands(VOTS_SIZED, root)
        print(f"\nPeak MB, of {VOTS_SEQUENCES} sequences with {frames:,} frames")
        print(f"{'sequences':>10} {'--results':>10} {'workspace':>10}")
        for count in (7, 28, VOTS_SEQUENCES):
            names = ["--sequences", ",".join(_names(count))]
            with ThreadPoolExecutor() as threads:  # nothing is timed here
                peaks = threads.map(peak_megabytes, [report + names for report in reports], [count] * 2)
                print(f"{count:10}", *(f"{peak:10.0f}" for peak in peaks), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds `masks`")
    parser.add_argument("--peers", help="a Python that has vot-toolkit")
    parser.add_argument("--only", choices=[*EXPERIMENTS, "speed", "memory"])
    options = parser.parse_args()
    compile_harness()
    if cases := [case for case in TIMED if options.only in (None, "speed", case.protocol)]:
        print(f"{'Seconds':28} {'frames':>9} {'--results':>10} {'workspace':>10} {'vot-toolkit':>12} {'ratios':>21}")
    for case in cases:
        compare(case, options.data / "masks", options.peers)
    if options.only in (None, "memory"):
        measure_memory(options.data / "masks")


if __name__ == "__main__":
    main()
