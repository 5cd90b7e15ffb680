"""Reads one sequence as a run would, and goes on after each problem."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import numpy as np

from harness import registry
from harness.checking.findings import SequenceFindings
from harness.datasets.dataset import Dataset
from harness.datasets.layouts.own_data import OwnDataLayout
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError
from harness.folders import is_litter
from harness.geometry.shapes import Region
from harness.media.frames import Frames
from harness.media.video_frames import VIDEO_SUFFIXES
from harness.protocols.protocol import Protocol
from harness.wording import listed
from harness.written import RECORD

_PICTURE_SUFFIXES = (".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm", *VIDEO_SUFFIXES)


@dataclass
class Inspection:
    findings: SequenceFindings
    image: np.ndarray | None = None
    """The first frame that has truth."""
    regions: dict[str, Region] = field(default_factory=dict)
    """Each target's on that frame."""


def has_frames(copy: Dataset) -> bool:
    """A copy of the annotations alone is sound. One that lacks some frames, or whose frames are not found, is not."""
    for name in copy.names:
        with suppress(HarnessError, OSError):
            copy.layout.frames(name).size()
            return True
    suffixes = _PICTURE_SUFFIXES + (".png",) * (not copy.layout.has_mask_files)
    for _, folders, files in os.walk(copy.layout.root):
        folders[:] = [name for name in folders if not is_litter(name)]
        is_ours = RECORD in files  # an earlier contact sheet may lie in the dataset's folder
        if not is_ours and any(name.lower().endswith(suffixes) and not is_litter(name) for name in files):
            return True
    return False


def inspect(copy: Dataset, name: str, with_frames: bool, every_frame: bool) -> Inspection:
    inspection = Inspection(found := SequenceFindings(name))
    sequence: Sequence | None = None
    frames: Frames | None = None
    with _noting(found):
        sequence = copy.layout.sequence(name)
        found.truth_file = str(path) if (path := copy.layout.truth_file(name)).exists() else None
        found.truth_format = copy.layout.format_of(name) if isinstance(copy.layout, OwnDataLayout) else None
        _describe_truth(inspection, sequence, copy)
    if with_frames:
        with _noting(found):
            frames = copy.layout.frames(name)
    if sequence is not None:
        with _noting(found):  # as a run takes it, or without frames as scoring does
            sequence, frames = (copy.annotations(name), None) if frames is None else copy.load(name)
            found.size = sequence.size
            _check_starts(sequence, registry.find("protocol", copy.benchmark.protocol))
            if frames is not None:
                copy.with_channels(sequence, frames, sequence.channels)
    if frames is not None:
        _read_frames(inspection, frames, every_frame)
    if found.size:
        found.problems += _outside_the_frame(inspection.regions, found.size)
    return inspection


@contextmanager
def _noting(found: SequenceFindings) -> Iterator[None]:
    try:
        yield
    except (HarnessError, OSError) as error:
        if str(error) not in found.problems:
            found.problems.append(str(error))


def _describe_truth(inspection: Inspection, sequence: Sequence, copy: Dataset) -> None:
    found, targets = inspection.findings, sequence.each_target
    has_truth = np.any([target.has_truth for target in targets], axis=0)
    found.frames, found.size, found.targets = len(sequence), sequence.size, len(targets)
    found.regions = "masks" if sequence.has_masks else "polygons" if sequence.truth.has_polygons else "boxes"
    found.frames_with_truth = int(has_truth.sum())
    found.extras = [kind for kind in ("attributes", "tags", "text") if getattr(sequence, kind)] + [*sequence.channels]
    if (official := copy.catalog.get(sequence.name)) not in (None, len(sequence)):
        found.problems.append(f"It has {len(sequence)} frames, but {official} in {copy.benchmark.name}.")
    found.problems += [f"{target.title} has no valid region." for target in targets if not target.has_truth.any()]
    if sequence.entry and has_truth.sum() == 1:
        found.problems.append("It has one box only, which the tracker is given, so it gets no score.")
    if has_truth.any():
        first = int(has_truth.argmax())
        shown = [target for target in targets if target.has_truth[first]]
        inspection.regions = {target.target: target.truth.region(first) for target in shown}
        box = shown[0].truth[first : first + 1].shifted(copy.benchmark.rules.pixel_base).boxes[0]
        found.first_frame, found.first_box = first + 1, box.round(2).tolist()


def _read_frames(inspection: Inspection, frames: Frames, every_frame: bool) -> None:
    """A download that was cut short shows in the last."""
    found, shown = inspection.findings, (inspection.findings.first_frame or 1) - 1
    indices: list[int] = []
    with _noting(found):
        indices = [index for index in range(len(frames)) if every_frame or index in (0, shown, len(frames) - 1)]
        found.first_image, found.size = frames.describe(0), frames.size()
    for index in indices:
        with _noting(found):
            image = frames.read(index)
            inspection.image = image if index == shown else inspection.image


def _check_starts(sequence: Sequence, protocol: Protocol) -> None:
    for target in protocol.staged(sequence).each_target:
        if target.has_truth.any():
            protocol.starts(target)


def _outside_the_frame(regions: dict[str, Region], size: tuple[int, int]) -> list[str]:
    boxes = {target: region.enclosing_box().numbers for target, region in regions.items()}
    outside = [key for key, (x, y, w, h) in boxes.items() if x >= size[0] or y >= size[1] or min(x + w, y + h) <= 0]
    whose = f" of target {listed(outside)}" if any(outside) else ""
    return [f"The first region{whose} lies outside the {size[0]} x {size[1]} frame."] if outside else []
