"""Writes results as DAVIS has them: `<sequence>/00000.png` onwards, with an index for each object."""

import logging
from pathlib import Path

import numpy as np

from harness.errors import HarnessError
from harness.geometry.label_images import painted
from harness.geometry.regions import Code, Regions
from harness.media.mask_images import write_mask
from harness.metrics.evidence import Run
from harness.workspace.manifest import Manifest

log = logging.getLogger(__name__)
_INDICES = {str(index): index for index in range(1, 256)}


def write_davis(folder: Path, manifest: Manifest, runs: list[Run]) -> None:
    sequence = runs[0].sequence
    if sequence.size is None:
        raise HarnessError(f"Writing masks needs the frame size of {sequence.name}, which was not stored.")
    firsts = [run for run in runs if run.trajectory.key == runs[0].trajectory.key]
    if len(firsts) < len(runs):
        log.warning("%s: only the first repetition is written, so the scores may differ.", sequence.name)
    targets = [run.sequence.target for run in firsts]
    indices = map(_INDICES.__getitem__, targets) if _INDICES.keys() >= {*targets} else range(1, len(targets) + 1)
    objects = dict(zip(indices, map(_with_given_region, firsts), strict=True))
    (folder / sequence.name).mkdir()
    for number, labels in enumerate(painted(objects, sequence.size), sequence.first_frame):
        write_mask(folder / sequence.name / f"{number:05d}.png", labels)


def _with_given_region(run: Run) -> Regions:
    rows = np.arange(len(run.frames))
    return Regions.joined([run.regions, run.truth])[rows + len(rows) * run.regions.has_code(Code.INITIALISED)]
