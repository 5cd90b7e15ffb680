"""OTB's layout: `<video>/img/` and `<video>/groundtruth_rect.txt`, with 1-based pixels."""

from functools import cached_property
from pathlib import Path

import numpy as np

from harness.datasets.dataset import Layout
from harness.datasets.frames import Frames, ImageFiles
from harness.datasets.region_files import count_mismatch, read_regions
from harness.datasets.sequence import Sequence, name_key


class OtbLayout(Layout):
    @cached_property
    def _targets(self) -> dict[str, dict[str, str]]:
        return self.benchmark.official

    @cached_property
    def _folders(self) -> dict[str, Path]:
        return {name_key(path.name): path for path in self.root.iterdir() if path.is_dir()}

    def _folder(self, name: str) -> Path | None:
        return self._folders.get(name_key(name)) or self._folders.get(name_key(self._targets[name]["video"]))

    def _numbers(self, name: str) -> range:
        first = int(self._targets[name]["first_frame"])
        return range(first, first + int(self._targets[name]["length"]))

    def names(self) -> list[str]:
        return [name for name in self._targets if self._folder(name)]

    def truth_file(self, name: str) -> Path:
        folder = self._folder(name) or self.root
        official = folder / self._targets[name]["truth_file"]
        # Some copies give each target of a video a folder of its own.
        has_own_folder = name_key(folder.name) == name_key(name)
        return folder / "groundtruth_rect.txt" if has_own_folder and not official.exists() else official

    def sequence(self, name: str) -> Sequence:
        target, numbers = self._targets[name], self._numbers(name)
        rows, skipped = read_regions(self.truth_file(name)), int(target["skipped_rows"])
        if len(rows) != len(numbers) + skipped:
            raise count_mismatch(self.truth_file(name), len(rows), len(numbers) + skipped, name)
        barred = np.zeros(len(rows), bool)
        for span in target["barred_starts"].split():
            first, last = map(int, span.split("-"))
            barred[first - 1 : last] = True
        truth = rows[skipped:]
        attributes = target.get(f"attributes_{self.benchmark.name}", target["attributes"])
        return Sequence(
            name,
            truth.shifted(-1),
            attributes=tuple(attributes.split(",")),
            values={"absent": np.logical_not((truth.boxes > 0).all(axis=1)), "barred_start": barred[skipped:]},
            first_frame=numbers.start,
        )

    def frames(self, name: str) -> Frames:
        return ImageFiles.in_folder(self.truth_file(name).parent / "img", self._numbers(name))
