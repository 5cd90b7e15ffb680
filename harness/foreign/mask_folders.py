"""A sequence's results as DAVIS has them: a folder with a PNG for each frame."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from harness.datasets.dataset import Dataset
from harness.datasets.sequence import Sequence
from harness.errors import SequenceFault
from harness.foreign.vot_runs import run_files
from harness.geometry.label_images import Labels
from harness.geometry.mask import Mask
from harness.geometry.regions import Code, Regions
from harness.media.mask_images import COLOURED, Reading, has_masks, numbered_masks, read_masks
from harness.protocols.protocol import Protocol
from harness.wording import listed
from harness.workspace.trajectory import Trajectory

ONE_PASS_THROUGH_MASKS = ("davis", "vots", "ope", "unsupervised")
"""The protocols whose results such folders can hold."""


def is_mask_folder(path: Path) -> bool:
    return has_masks(path) and not run_files(path)


def _from_entry(rows: tuple[Mask | Code, ...], target: Sequence, protocol: Protocol) -> Regions:
    """VOTS scores the frame on which a late target is given as it does the first."""
    entry = int(target.has_truth.argmax()) if protocol.family == "vots" else 0
    return Regions.of([*[Code.SKIPPED] * entry, Code.INITIALISED, *rows[entry + 1 :]])


def read_mask_runs(folder: Path, dataset: Dataset, name: str, protocol: Protocol) -> list[Trajectory]:
    """One for each target. The first frame's file is not read, as the tracker was given that mask."""
    sequence, files, reading = dataset.annotations(name), numbered_masks(folder), dataset.layout.mask_reading()
    numbers = range(sequence.first_frame, sequence.first_frame + len(sequence))
    if dataset.is_own_data and len(files) == len(sequence):  # they may be named as any frames are
        files = dict(zip(numbers, files.values(), strict=True))
    scored = numbers[1:-1] if protocol.family == "davis" else numbers[1:]
    if (lacking := next((number for number in scored if number not in files), None)) is not None:
        raise SequenceFault(f"{folder / f'{lacking:05d}.png'} is missing, and that frame is scored.")

    def read(numbers: range) -> list[list[Mask]]:
        return _masks([files[number] for number in numbers], sequence, reading, dataset.is_own_data)

    rows: list[list[Mask] | list[Code]] = [[Code.INITIALISED] * len(sequence.each_target), *read(scored)]
    if len(rows) < len(sequence):
        rows.append([Code.SKIPPED] * len(sequence.each_target))
        with suppress(KeyError, SequenceFault):  # DAVIS never looks at the last file
            rows[-1:] = read(numbers[-1:])
    remark = f"Files are numbered beyond the last frame, and are taken to count from {numbers[0]} all the same"
    remarks = (remark,) if max(files) > numbers[-1] else ()
    return [
        Trajectory("001", _from_entry(column, own, protocol), origin=str(folder), remarks=remarks, target=own.target)
        for own, column in zip(sequence.each_target, zip(*rows, strict=True), strict=True)
    ]


def _masks(paths: list[Path], sequence: Sequence, reading: Reading, is_own_data: bool) -> list[list[Mask]]:
    """For each file, each target's."""

    def of_file(path: Path, labels: Labels) -> list[Mask]:
        known = list(map(int, sequence.targets)) or [1]
        if is_own_data and not sequence.targets:  # the only object may be white, or of any one colour
            known = [int(labels.values.max(initial=1))]
        masks = list(map(labels.mask, known))
        if sum(mask.spans.shape[1] for mask in masks) == len(labels.values):
            return masks
        stranger = np.setdiff1d(labels.values, known)[-1]
        held = f"the colour #{stranger - COLOURED:06x}" if stranger >= COLOURED else f"the index {stranger}"
        objects = f"the objects {listed(list(sequence.targets))}" if sequence.targets else f"one object, {known[0]}"
        raise SequenceFault(f"{path} holds {held}, but {sequence.name} has {objects}.")

    return list(map(of_file, paths, read_masks(paths, sequence.size, reading)))
