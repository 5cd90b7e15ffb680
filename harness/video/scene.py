"""One sequence's frames with the ground truth and each tracker's stored boxes on them."""

from dataclasses import dataclass

import numpy as np

from harness.datasets.sequence import Sequence
from harness.errors import HarnessError
from harness.geometry.regions import Code
from harness.media.frames import Frames
from harness.metrics.evidence import Run
from harness.reporting.styles import Style
from harness.scoring.alignment import align
from harness.scoring.entry import Entry
from harness.video import drawing


@dataclass(frozen=True)
class Trace:
    label: str
    style: Style
    run: Run


@dataclass(frozen=True)
class Scene:
    sequence: Sequence
    frames: Frames
    traces: list[Trace]

    @classmethod
    def of(cls, name: str, frames: Frames, entries: list[Entry], styles: dict[str, Style]) -> "Scene":
        """With the first run of each entry that has this sequence."""
        traces = [
            Trace(
                entry.tracker,
                styles[entry.tracker],
                align(entry.annotations(name), entry.runs(name), entry.protocol, entry.rules)[0],
            )
            for entry in entries
            if name in entry.sequences
        ]
        sequence = max((trace.run.sequence for trace in traces), key=len)
        if len(frames) < len(sequence) or sequence.size not in (None, frames.size()):
            raise HarnessError(f"The frames of {name} differ in number or size from those that the trackers ran on.")
        return cls(sequence, frames, traces)

    def picture(self, index: int, width: int, text_size: int, title: str = "") -> np.ndarray:
        original = self.frames.read(index)
        image, scale = drawing.resized(original, width), width / original.shape[1]
        captions = [(f"{title} #{index + 1}", drawing.INK)]
        if self.sequence.has_truth[index]:
            drawing.draw_region(image, self.sequence.truth.region(index), drawing.TRUTH, scale)
        for trace in self.traces:
            regions = trace.run.regions
            for row in np.flatnonzero(trace.run.frames == index).tolist():
                if not regions.is_code[row]:
                    drawing.draw_region(image, regions.region(row), trace.style, scale)
                elif regions.has_code(Code.INITIALISED)[row]:
                    drawing.draw_region(image, trace.run.truth.region(row), trace.style, scale)
                elif regions.has_code(Code.FAILED)[: row + 1].any():  # shown until the restart
                    captions.append((f"{trace.label} failed", trace.style.rgb))
        drawing.draw_captions(image, captions, text_size)
        return image
