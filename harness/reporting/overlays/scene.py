"""One sequence's frames with the ground truth and each tracker's stored regions on them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from harness.datasets.dataset import Dataset
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError
from harness.geometry.regions import Code
from harness.geometry.shapes import Region
from harness.media.frames import Frames, ImageFiles
from harness.metrics.evidence import Run
from harness.protocols.protocol import Protocol
from harness.reporting.absences import reported_absent, truly_absent
from harness.reporting.failures import telling_frames
from harness.reporting.overlays import drawing
from harness.reporting.styles import Style
from harness.scoring.alignment import align
from harness.scoring.entry import Entry


@dataclass(frozen=True)
class Trace:
    label: str
    style: Style
    runs: list[Run]
    """One for each target."""

    @classmethod
    def of(cls, name: str, entry: Entry, style: Style) -> "Trace":
        """With the first run of each target."""
        first: dict[str, Run] = {}
        for run in align(entry.annotations(name), entry.runs(name), entry.protocol, entry.rules):
            first.setdefault(run.sequence.target, run)
        return cls(entry.tracker, style, list(first.values()))

    def at(self, frame: int, shows_confidence: bool) -> tuple[dict[str, Region], list[str]]:
        """What to draw on that frame, by its tag, and what to say."""
        marks, absent, remarks = {}, [], []
        for run in self.runs:
            regions, target = run.regions, run.sequence.target
            for row in np.flatnonzero(run.frames == frame).tolist():
                if reported_absent(run)[row]:
                    absent.append(target)
                elif not regions.is_code[row]:
                    marks[target + _confidence(run, row) * shows_confidence] = regions.region(row)
                elif regions.has_code(Code.INITIALISED)[row] and run.truth.is_valid[row]:
                    marks[target] = run.truth.region(row)
                elif regions.has_code(Code.FAILED)[: row + 1].any():  # shown until the restart
                    remarks.append(f"{self.label} failed{target and f' on {target}'}")
        return marks, remarks + [f"{self.label}: {drawing.absence(absent)}"] * bool(absent)


def _confidence(run: Run, row: int) -> str:
    values = run.trajectory.values.get("confidence")
    return "" if values is None or np.isnan(values[row]) else f" ({values[row]:.3g})"


@dataclass(frozen=True)
class Scene:
    frames: Frames
    family: str
    traces: list[Trace]
    first_number: int = 1
    """What captions call the first frame."""

    @classmethod
    def of(cls, name: str, copy: Dataset, entries: list[Entry], styles: dict[str, Style]) -> "Scene":
        """With each entry that has this sequence. They are all of one protocol."""
        protocol = entries[0].protocol
        # Only frames that are staged need today's annotations.
        is_staged = type(protocol).staged_frames is not Protocol.staged_frames
        frames = protocol.staged_frames(*copy.load(name)) if is_staged else copy.layout.frames(name)
        if isinstance(frames, ImageFiles):
            frames = replace(frames, may_change_size=True)  # whether that may be was the run's to say
        traces = [Trace.of(name, entry, styles[entry.tracker]) for entry in entries if name in entry.sequences]
        scene = cls(frames, protocol.family, traces)
        if len(frames) < len(scene.sequence) or scene.sequence.size not in (None, frames.size()):
            raise HarnessError(f"The frames of {name} differ in number or size from those that the trackers ran on.")
        return scene

    @cached_property
    def _longest_runs(self) -> list[Run]:
        return max((trace.runs for trace in self.traces), key=lambda runs: len(runs[0].sequence))

    @property
    def sequence(self) -> Sequence:
        return self._longest_runs[0].sequence

    def telling_numbers(self, count: int) -> list[int]:
        """Of the frames on which the trackers differ most."""
        indices = telling_frames([trace.runs for trace in self.traces], self.family, count)
        return [self.first_number + index for index in indices]

    def picture(self, index: int, width: int, text_size: int, title: str = "") -> np.ndarray:
        original, (usual_width, usual_height) = self.frames.read(index), self.frames.size()
        if original.shape[:2] != (usual_height, usual_width):  # cut or filled up, so that its regions stay in place
            original = np.pad(original, [(0, usual_height), (0, usual_width), (0, 0)])[
                :usual_height, :usual_width
            ].copy()
        image, scale = drawing.resized(original, width), width / original.shape[1]
        captions = [(f"{title} #{self.first_number + index}", drawing.INK)]
        if absent := [run.sequence.target for run in self._longest_runs if truly_absent(run, self.family)[index]]:
            captions.append((f"Target {drawing.absence(absent)}", drawing.INK))
        present = [run.sequence for run in self._longest_runs if run.sequence.has_truth[index]]
        layers = [(drawing.TRUTH, {item.target: item.truth.region(index) for item in present})]
        for trace in self.traces:
            marks, remarks = trace.at(index, shows_confidence=self.family == "longterm")
            layers.append((trace.style, marks))
            captions += [(remark, trace.style.rgb) for remark in remarks]
        drawing.draw_layers(image, layers, text_size, scale)
        drawing.draw_captions(image, captions, text_size)
        return image
