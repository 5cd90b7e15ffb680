"""SiamMCF and DAT beside plain PyTorch: whole runs, one stream, and agreement with float32.

`--data` is a copy of OTB (any of its videos), and `--baseline` a script that prints the frames a
second of each paper's network in eager float32 PyTorch.
"""

import copy
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import click
import numpy as np
import torch

import harness
from benchmarks import timing
from harness.datasets.benchmark import read_table
from harness.formats.strict import format_regions
from harness.torchkit.crops import Cropper, Window
from harness.torchkit.layers import Conv
from harness.trackers.loading import load_tracker
from harness.trackers.spec import TrackerSpec

Video = tuple[list[np.ndarray], list[harness.Box]]
LATER_FRAMES = (1, 2, 3, 4)


def baseline_fps(script: Path, tracker: str, device: str) -> float:
    paper = "siammcf" if tracker.startswith("siammcf") else "dat"
    command = [sys.executable, str(script), paper, "--device", device, "--frames", "10" if device == "cpu" else "200"]
    return json.loads(subprocess.check_output(command))["fps"]


def imitate_vot2016(otb: Path, folder: Path) -> None:
    """60 sequences with VOT2016's lengths, each a real video played forwards and backwards."""
    dataset = harness.open_dataset("otb100", otb)
    for row, name in zip(read_table("vot2016.tsv"), cycle(dataset.names)):
        sequence, frames = dataset.load(name)
        bounce = cycle([*range(len(sequence) - 1), *range(len(sequence) - 1, 0, -1)])
        order = list(islice(bounce, int(row["length"])))
        (folder / row["name"]).mkdir(parents=True)
        (folder / row["name"] / "groundtruth.txt").write_text(format_regions(sequence.truth[order]))
        for number, index in enumerate(order, 1):
            (folder / row["name"] / f"{number:08d}.jpg").symlink_to(frames.describe(index))


def whole_run(tracker: str, dataset: str, data: Path, device: str) -> tuple[float, dict[str, Any]]:
    """The command's seconds, start-up included, and its report."""
    with tempfile.TemporaryDirectory() as workspace:
        options = {"tracker": tracker, "dataset": dataset, "data": data, "device": device, "workspace": workspace}
        spent = timing.seconds([*timing.HARNESS, "run", *(f"--{key}={value}" for key, value in options.items())])
        return spent, harness.report(workspace=workspace, json=True, breakdown=True)[0]


def videos(otb: Path) -> Iterator[Video]:
    dataset = harness.open_dataset("otb100", otb)
    for sequence, frames in map(dataset.load, dataset.names):
        indices = range(len(sequence))
        yield [frames.read(i) for i in indices], [sequence.truth.region(i).enclosing_box() for i in indices]


def one_stream_fps(tracker: Any, otb: Path) -> float:
    """All that `update` does, from a decoded frame to a box."""
    rates = []
    for images, truth in videos(otb):
        tracker.init(images[0], truth[0])
        tracker.update(images[1])
        began = time.perf_counter()
        for image in images[2:]:
            tracker.update(image)
        rates.append((len(images) - 2, time.perf_counter() - began))
    frames, seconds = np.sum(rates, axis=0)
    return frames / seconds


def peaks(tracker: Any, otb: Path, starts: int, batched: bool) -> np.ndarray:
    """Where the tracker finds the target, in pixels of the crop.

    Every frame is searched from a state fresh from the ground truth, so all trackers see the same crops.
    """
    pack, scales, found = Cropper.pack, [], []

    def noting_scale(cropper: Cropper, window: Window, *buffers: np.ndarray) -> None:
        scales.append(cropper.side / np.array(window.boxes[0][2:]))
        pack(cropper, window, *buffers)

    Cropper.pack = noting_scale  # type: ignore[method-assign, assignment]
    try:
        for images, truth in videos(otb):
            for first in np.linspace(0, len(images) - 1 - max(LATER_FRAMES), starts, dtype=int):
                state = tracker.start(images[first], truth[first])
                states, later = [copy.deepcopy(state) for _ in LATER_FRAMES], [images[first + k] for k in LATER_FRAMES]
                groups = [slice(None)] if batched else [slice(k, k + 1) for k in range(len(later))]
                answers = [answer for group in groups for answer in tracker.step(states[group], later[group])]
                found += [np.array(answer.region.centre) * scales[-1] for answer in answers]
    finally:
        Cropper.pack = pack  # type: ignore[method-assign]
    return np.array(found)


def share_within_3_px(first: np.ndarray, second: np.ndarray) -> str:
    return f"{(np.hypot(*(first - second).T) <= 3).mean():.1%} of {len(first)}"


def agreement(spec: str, otb: Path, device: str, starts: int) -> Iterator[str]:
    def load(text: str, on: str) -> Any:
        return load_tracker(TrackerSpec.parse(text), on).tracker

    reference, fast, largest = load(f"{spec}:precision=float32", "cpu"), load(spec, device), [0.0]
    for layer in reference.network.modules():
        if isinstance(layer, Conv):
            layer.register_forward_hook(lambda _, __, output: largest.append(float(output.abs().max())))
    single, exact = peaks(fast, otb, starts, batched=False), peaks(reference, otb, starts, batched=True)
    yield f"{fast.precision} peaks within 3 px of CPU float32's: {share_within_3_px(single, exact)}"
    if device != "cpu":
        yield f"batched peaks within 3 px of single ones: {share_within_3_px(single, peaks(fast, otb, starts, True))}"
        yield f"largest activation: {max(largest):.0f} (float16 holds 65504)"


def speed(spec: str, otb: Path, device: str, baseline: Path) -> Iterator[str]:
    plain = baseline_fps(baseline, spec, device)
    yield f"plain PyTorch: {plain:.1f} fps"
    if device == "cpu":
        dataset = harness.open_dataset("otb100", otb)
        seconds, row = whole_run(spec, "otb100", otb, device)
        fps = sum(len(dataset.annotations(name)) for name in dataset.names) / seconds
        yield f"whole run: {seconds:.0f} s, {fps:.1f} fps, {fps / plain:.1f}x"
        yield f"{row['coverage']}: precision {row['metrics']['precision']:.3f}, success {row['metrics']['success']:.3f}"
        yield ", ".join(f"{name} {s['precision']:.4f}/{s['success']:.4f}" for name, s in row["by_sequence"].items())
        return
    tracker = load_tracker(TrackerSpec.parse(spec), device).tracker
    fps = statistics.median(one_stream_fps(tracker, otb) for _ in range(3))
    yield f"one stream: {fps:.0f} fps, {fps / plain:.1f}x"
    with tempfile.TemporaryDirectory() as folder:
        imitate_vot2016(otb, Path(folder))
        seconds, row = whole_run(spec, "vot2016", Path(folder), device)
    yield f"reset run of {row['sequences']} sequences: {seconds:.1f} s, {row['metrics']['batched_fps']:.0f} batched fps"


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--baseline", type=click.Path(exists=True, path_type=Path), help="Without it, nothing is timed.")
@click.option("--device", default="cpu", show_default=True)
@click.option("--tracker", "specs", multiple=True, default=["siammcf", "siammcf-fast", "dat", "dat-online"])
@click.option("--starts", default=4, show_default=True, help="A video, for agreement. 0 leaves that out.")
def main(data: Path, baseline: Path | None, device: str, specs: list[str], starts: int) -> None:
    click.echo(f"PyTorch {torch.__version__} on {'the CPU' if device == 'cpu' else torch.cuda.get_device_name(device)}")
    for spec in specs:
        for line in speed(spec, data, device, baseline) if baseline else ():
            click.echo(f"{spec}: {line}")
        for line in agreement(spec, data, device, starts) if starts else ():
            click.echo(f"{spec}: {line}")


if __name__ == "__main__":
    main()
