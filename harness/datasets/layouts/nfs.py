"""Need for Speed's layout: `<sequence>/<rate>/<sequence>.txt` and `<sequence>/<rate>/<sequence>/`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from harness.datasets.layout import FolderPerSequence
from harness.datasets.sequence import Sequence
from harness.formats.frame_names import image_names
from harness.formats.headers import named_columns
from harness.formats.region_files import read_truth
from harness.media.frames import Frames, ImageFiles

CAPTURE_RATE = 240


class Nfs240Layout(FolderPerSequence):
    expects = "<sequence>/30/<sequence>.txt or <sequence>/240/<sequence>.txt"
    rate = CAPTURE_RATE

    def holds_sequence(self, folder: Path) -> bool:
        return (folder / str(self.rate)).is_dir()

    def _images(self, name: str) -> Path:
        return self.folder(name) / str(self.rate) / self.folder(name).name

    def truth_file(self, name: str) -> Path:
        return Path(f"{self._images(name)}.txt")

    def sequence(self, name: str) -> Sequence:
        columns = named_columns("track,x1,y1,x2,y2")
        assert columns
        truth = read_truth(self.truth_file(name), polygons=False, columns=replace(columns, allows_more=True))
        truth = truth.with_boxes(truth.boxes + np.array([0, 0, 1, 1]))  # the corners are inclusive
        images, step = len(list(image_names(self._images(name)))), CAPTURE_RATE // self.rate
        if len(truth) != images:
            # The rows are at the capture rate. Those left over after the last whole step may have no image.
            has_no_last_image = images and images == len(truth) // step
            truth = truth[: images * step if has_no_last_image else None : step]
        return Sequence(name, truth, fps=float(self.rate))

    def frames(self, name: str) -> Frames:
        return ImageFiles.in_folder(self._images(name))


class Nfs30Layout(Nfs240Layout):
    rate = 30
