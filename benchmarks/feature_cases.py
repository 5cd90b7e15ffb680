"""What `benchmarks.features` times: each feature's call, its input, and a peer that does the same job."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import cycle, islice
from pathlib import Path

import harness
from benchmarks import report, runner, scoring
from benchmarks.timing import HARNESS
from harness import registry
from harness.formats.strict import format_regions
from harness.media.encoding import write_video

VIDEOS, LENGTH, CLIP_LENGTH, TRACKERS = 3, 70, 50, 2
"""Of the small input."""

# Not through `vot`'s own main(), which looks for updates on the network.
VOT_RUN = """
from vot.experiment import run_experiment
from vot.workspace import Workspace
workspace = Workspace.load(".")
run_experiment(workspace.stack["baseline"], workspace.registry["static"], workspace.dataset)
"""
VOT_PACK = """
import argparse, glob
from vot.utilities.cli import do_pack
do_pack(argparse.Namespace(workspace=".", tracker="static"))
assert glob.glob("*.zip")
"""
# Not through the constructor, which downloads.
GOT10K_RESET = """
import sys, numpy as np
from pathlib import Path
from got10k.experiments import ExperimentVOT
from got10k.trackers import Tracker
from touch import Touch
class Peer(Touch, Tracker): pass
folders = sorted(Path(sys.argv[1]).iterdir())
class Videos(list):
    seq_names = [folder.name for folder in folders]
experiment = ExperimentVOT.__new__(ExperimentVOT)
experiment.dataset = Videos(
    (sorted(folder.glob("*.jpg")), np.loadtxt(folder / "groundtruth.txt", delimiter=","), None) for folder in folders
)
experiment.result_dir, experiment.read_image, experiment.skip_initialize, experiment.repetitions = ".", True, 5, 1
experiment.run_supervised(Peer("touch"))
"""
VOT_RESET = {"type": "supervised", "repetitions": 1, "skip_initialize": 5}


@dataclass
class Inputs:
    """Each is made when first asked for, outside the timing."""

    data: Path
    folder: Path
    scale: int

    def _link(self, name: str, count: int, length: int) -> Path:
        """Real videos with their truth, cut short or looped."""
        otb = harness.open_dataset("otb100", self.data / "otb")
        for number, source in zip(range(count), cycle(otb.names)):
            (sequence, frames), target = otb.load(source), self.folder / name / f"video{number}"
            order = list(islice(cycle(range(len(sequence))), length))
            runner.link_sequence(target, [Path(frames.describe(index)) for index in order])
            (target / "groundtruth.txt").write_text(format_regions(sequence.truth[order]))
            (target / "sequence").write_text("channels.color=%06d.jpg\nformat=default\nfps=30\n")
        return self.folder / name

    def _run(self, videos: Path) -> Path:
        workspace = videos.with_name(f"{videos.name}-workspace")
        harness.run("static", "folder", data=videos, protocol="reset", workspace=workspace)
        return workspace

    @cached_property
    def videos(self) -> Path:
        return self._link("videos", VIDEOS * self.scale, LENGTH)

    @cached_property
    def clip(self) -> Path:
        return self._link("clip", 1, CLIP_LENGTH * self.scale)

    @cached_property
    def movie(self) -> Path:
        frames = harness.open_frames(self.clip / "video0")
        write_video(self.folder / "clip.mp4", map(frames.read, range(len(frames))), 30)
        return self.folder / "clip.mp4"

    @cached_property
    def videos_workspace(self) -> Path:
        return self._run(self.videos)

    @cached_property
    def clip_workspace(self) -> Path:
        return self._run(self.clip)

    @cached_property
    def otb_results(self) -> Path:
        report.write_trackers(self.otb_annotations, self.folder / "results", TRACKERS * self.scale)
        return self.folder / "results"

    @property
    def otb_annotations(self) -> Path:
        return self.data / "published" / "otb" / "sequences"


Peer = Callable[[Inputs, Path], list[str]]
"""Prepares the folder that the peer starts in, and returns the arguments for its Python."""


@dataclass
class Case:
    command: str
    function: str | None
    """The command's equal in the `harness` package, if it has one."""
    size: str
    """Of the small input."""
    options: Callable[[Inputs], dict[str, object]]
    """Of both. The keys `source` and `video` are the command's positional argument."""
    peers: dict[str, Peer] = field(default_factory=dict)


def _got10k(code: str, inputs: Inputs, folder: Path) -> list[str]:
    """Its tracker reads the pixels, since got10k leaves a frame undecoded until then."""
    (folder / "touch.py").write_text(runner.TRACKER)
    return ["-c", code, str(inputs.videos)]


def _vot_run(inputs: Inputs, folder: Path) -> list[str]:
    """The toolkit runs trackers only through TraX, so ours serves it `static`."""
    scoring.write_vot_workspace(folder, inputs.videos, VOT_RESET, [])
    ini = subprocess.check_output([*HARNESS, "trax", "ini", "--tracker", "static"])
    (folder / "trackers.ini").write_bytes(ini)
    return ["-c", VOT_RUN]


def _vot_pack(inputs: Inputs, folder: Path) -> list[str]:
    scoring.write_vot_workspace(folder, inputs.videos, VOT_RESET, ["static"])
    harness.export_results(format="vot", output=folder / "results" / "static", workspace=inputs.videos_workspace)
    return ["-c", VOT_PACK]


def _on_videos(inputs: Inputs, **options: object) -> dict[str, object]:
    return {"dataset": "folder", "data": inputs.videos, **options}


def _on_otb(inputs: Inputs, results_option: str, **options: object) -> dict[str, object]:
    return {"dataset": "otb100", "data": inputs.otb_annotations, results_option: inputs.otb_results, **options}


_FRAMES, _CLIP, _OTB = f"{VIDEOS} videos of {LENGTH} frames", f"{CLIP_LENGTH} frames", f"{TRACKERS} trackers on OTB-100"
_RUN_PEERS: dict[str, dict[str, Peer]] = {
    "ope": {"got10k": partial(_got10k, runner.GOT10K)},
    "reset": {"got10k": partial(_got10k, GOT10K_RESET), "vot-toolkit": _vot_run},
}
CASES = {
    **{
        f"run-{name}": Case(
            "run",
            "run",
            _FRAMES,
            partial(_on_videos, tracker="static", protocol=name),
            _RUN_PEERS.get(name, {}),
        )
        for name in (protocol.name for protocol in registry.described("protocol"))
    },
    "report": Case("report", "report", _FRAMES, lambda inputs: {"workspace": inputs.videos_workspace}),
    "report-json": Case("report", "report", _OTB, partial(_on_otb, results_option="results", json=True)),
    "import": Case("import", "import_results", _OTB, partial(_on_otb, results_option="source")),
    "export": Case(
        "export",
        "export_results",
        _FRAMES,
        lambda inputs: {"format": "vot", "output": "results.zip", "workspace": inputs.videos_workspace},
        {"vot-toolkit": _vot_pack},
    ),
    "render": Case(
        "render",
        "render",
        _CLIP,
        lambda inputs: {"dataset": "folder", "output": "video.mp4", "workspace": inputs.clip_workspace},
    ),
    "track": Case(
        "track", "track", _CLIP, lambda inputs: {"video": inputs.movie, "box": "50,50,30,60", "tracker": "ncc"}
    ),
    "tune": Case("tune", "tune", f"{_FRAMES}, 3 trials", partial(_on_videos, tracker="ncc", trials=3)),
    "calibrate": Case("dat calibrate", None, f"{VIDEOS} crops", partial(_on_videos, frames=1, device="cpu")),
    "train": Case(
        "siammcf train",
        None,
        "1 step",
        lambda inputs: {"data": inputs.data / "train" / "videos", "steps": inputs.scale, "device": "cpu"},
    ),
}
