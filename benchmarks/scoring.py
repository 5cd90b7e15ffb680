"""Scoring from text files, beside vot-toolkit on VOT2017 and got10k on OTB-100.

Every time is that of a whole command. The time for each further tracker is the slope between few and many.
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.timing import HARNESS, compile_harness, seconds
from harness import Regions, open_dataset, read_regions
from harness.formats.strict import format_regions

# Not through `vot`'s own main(), which looks for updates on the network.
VOT_TOOLKIT = """
import argparse, sys
from vot.utilities.cli import do_analysis
do_analysis(argparse.Namespace(workspace=sys.argv[1], trackers=[], debug=False, format="json", name="scores"))
"""
# Not through the constructor, which downloads. Its report gets annotations, and draws nothing.
GOT10K = """
import json, os, sys
import numpy as np
from got10k.experiments import ExperimentOTB

class Annotations(list):
    seq_names = sorted(name[:-4] for name in os.listdir(sys.argv[1] + "/truth"))

experiment = ExperimentOTB.__new__(ExperimentOTB)
experiment.dataset = Annotations(
    (None, np.loadtxt(f"{sys.argv[1]}/truth/{name}.txt", delimiter=",")) for name in Annotations.seq_names
)
experiment.result_dir, experiment.report_dir = sys.argv[1] + "/results", sys.argv[1] + "/analysis"
experiment.nbins_iou, experiment.nbins_ce, experiment.plot_curves = 21, 51, lambda names: None
experiment.report(sorted(os.listdir(experiment.result_dir)))
"""
ANALYSES = [
    {"type": "supervised_average_ar", "sensitivity": 30},
    {"type": "cumulative_failures"},
    {"type": "supervised_eao_score", "low": 100, "high": 356},
    {"type": "supervised_eao_curve"},
]
SOURCES = ("SiamFC", "ECOHC", "DaSiamRPN")

Writer = Callable[[Path, int], None]


def write_vot_workspace(
    root: Path, sequences: Path, experiment: dict[str, object], trackers: list[str], folder: str = "baseline"
) -> None:
    """What vot-toolkit needs beside `results`. The stack names no dataset, so nothing is downloaded."""
    if not (root / "sequences").exists():
        shutil.copytree(sequences, root / "sequences")
        names = sorted(path.name for path in sequences.iterdir() if path.is_dir())
        (root / "sequences" / "list.txt").write_text("\n".join(names))
    (root / "stack.yaml").write_text(json.dumps({"title": "Local", "experiments": {folder: experiment}}))
    (root / "config.yaml").write_text(json.dumps({"stack": "stack.yaml", "registry": ["./trackers.ini"]}))
    (root / "trackers.ini").write_text("".join(f"[{name}]\ncommand = none\nprotocol = trax\n" for name in trackers))


def _write_moved(target: Path, regions: Regions, tracker: int) -> None:
    """Each tracker gets other numbers, so that no cache can serve one with another's."""
    target.parent.mkdir(parents=True, exist_ok=True)
    moved = regions.shifted((tracker + 1) / 61)
    target.write_text(format_regions(Regions.of([round(number, 4) for number in row] for row in moved.rows())))


def vot_writer(year: Path, rotated: bool) -> Writer:
    """Published trackers' files, with their repetitions and times. If `rotated`, the truth replaces their boxes."""
    files = {
        source: {path: read_regions(path) for path in (year / "results" / source / "baseline").glob("*/*_0*.txt")}
        for source in SOURCES
    }
    for runs in files.values() if rotated else ():
        for path, regions in runs.items():
            truth = read_regions(year / "sequences" / path.parent.name / "groundtruth.txt").rows()
            runs[path] = Regions.of(
                row if len(row) == 1 else box for row, box in zip(regions.rows(), truth, strict=True)
            )

    def write(root: Path, tracker: int) -> None:
        for path, regions in files[SOURCES[tracker % len(SOURCES)]].items():
            folder = root / "results" / f"t{tracker}" / "baseline" / path.parent.name
            _write_moved(folder / path.name, regions, tracker)
            for times in path.parent.glob("*_time.txt"):
                shutil.copy(times, folder)
        experiment = {"type": "supervised", "repetitions": 15, "skip_initialize": 5, "analyses": ANALYSES}
        write_vot_workspace(root, year / "sequences", experiment, [f"t{number}" for number in range(tracker + 1)])

    return write


def otb_writer(otb: Path) -> Writer:
    dataset = open_dataset("otb100", otb / "sequences")
    truths = {name: dataset.annotations(name).truth.shifted(1) for name in dataset.names}

    def write(root: Path, tracker: int) -> None:
        (root / "truth").mkdir(exist_ok=True)
        for name, truth in truths.items():
            if not tracker:
                (root / "truth" / f"{name}.txt").write_text(format_regions(truth))
            _write_moved(root / "results" / f"t{tracker}" / f"{name}.txt", truth, tracker)

    return write


def seconds_afresh(command: list[str], root: Path) -> float:
    """Its seconds, with nothing left of a peer's earlier run."""
    for left_over in ("cache", "analysis"):
        shutil.rmtree(root / left_over, ignore_errors=True)
    spent = seconds(command)
    if command[1] == "-c" and not any((root / "analysis").rglob("*.json")):
        sys.exit(f"The peer wrote no scores: {command}")
    return spent


def compare(title: str, write: Writer, report: list[str], peer: list[str] | None, many: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        ours = [*HARNESS, "report", "--json", *report]
        ours += ["--results", str(root / "results"), "--workspace", str(root / "workspace")]
        commands = [ours, [*peer, scratch]] if peer else [ours]
        write(root, 0)
        # The best of two, since the peer compiles on its first run.
        one = np.array([min(seconds_afresh(command, root) for _ in range(2)) for command in commands])
        for tracker in range(1, many):
            write(root, tracker)
        whole = np.array([seconds_afresh(command, root) for command in commands])
    for label, times in (("1 tracker", one), (f"{many} trackers", whole), ("each further", (whole - one) / (many - 1))):
        beside = f"{times[1]:9.3f} {times[1] / times[0]:6.1f}x" if peer else ""
        print(f"{title:34} {label:13} {times[0]:9.3f} {beside}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds `published`")
    parser.add_argument("--peers", help="a Python that has vot-toolkit and got10k")
    parser.add_argument("--trackers", type=int, default=50)
    options = parser.parse_args()
    compile_harness()
    vot, otb = options.data / "published" / "vot2017", options.data / "published" / "otb"
    on_vot = ["--dataset", "vot2017", "--data", str(vot / "sequences")]
    on_otb = ["--dataset", "otb100", "--data", str(otb / "sequences")]
    toolkit, got10k = ([options.peers, "-c", code] if options.peers else None for code in (VOT_TOOLKIT, GOT10K))

    print(f"{'':48} {'ours, s':>9} {'peer, s':>9} {'ratio':>7}")
    compare("VOT2017, vot-toolkit", vot_writer(vot, rotated=False), on_vot, toolkit, options.trackers)
    compare("VOT2017 rotated boxes, vot-toolkit", vot_writer(vot, rotated=True), on_vot, toolkit, 4)
    compare("OTB-100, got10k", otb_writer(otb), on_otb, got10k, min(options.trackers, 20))


if __name__ == "__main__":
    main()
