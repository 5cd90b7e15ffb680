"""OTB's layout: `<video>/img/` and `<video>/groundtruth_rect.txt`, with 1-based pixels."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from harness.datasets.layout import Layout
from harness.datasets.layouts.annotations import kit_sequence, read_boxes
from harness.datasets.sequence import Sequence
from harness.folders import subfolders, unnested
from harness.media.frames import Frames, ImageFiles, image_folder
from harness.names import name_key


def frame_numbers(row: dict[str, str]) -> range:
    """The part of its video that a table's row says a sequence is."""
    return range(int(row["first_frame"]), int(row["first_frame"]) + int(row["length"]))


class OtbLayout(Layout):
    expects = "<video>/groundtruth_rect.txt and <video>/img/"

    @cached_property
    def _folders(self) -> dict[str, Path]:
        return {name_key(path.name): unnested(path) for path in subfolders(self.root)}

    def _folder(self, name: str) -> Path | None:
        return next((self._folders[key] for key in self._keys(name) if key in self._folders), None)

    def _keys(self, name: str) -> list[str]:
        """Some copies give each target of a video a folder of its own, such as `Jogging-1`."""
        target = self.benchmark.official[name]
        number = "".join(filter(str.isdigit, target["truth_file"]))
        return [name_key(text) for text in (name, target["video"] + number, target["video"])]

    def names(self) -> list[str]:
        return [name for name in self.benchmark.official if self._folder(name)]

    def truth_file(self, name: str) -> Path:
        folder = self._folder(name) or self.root
        official = folder / self.benchmark.official[name]["truth_file"]
        plain = folder / "groundtruth_rect.txt"
        has_own_folder = name_key(folder.name) in self._keys(name)[:2]
        return plain if has_own_folder and plain.exists() and not official.exists() else official

    def sequence(self, name: str) -> Sequence:
        target = self.benchmark.official[name]
        numbers, skipped = frame_numbers(target), int(target["skipped_rows"])
        rows = read_boxes(self.truth_file(name), len(numbers) + skipped, name)
        barred = np.zeros(len(rows), bool)
        for span in target["barred_starts"].split():
            first, last = map(int, span.split("-"))
            barred[first - 1 : last] = True
        sequence = kit_sequence(name, rows[skipped:], self.benchmark, numbers.start)
        return replace(sequence, values=sequence.values | {"barred_start": barred[skipped:]})

    def frames(self, name: str) -> Frames:
        target, folder = self.benchmark.official[name], self.truth_file(name).parent
        images = image_folder(folder) or folder / "img"
        annotated = ImageFiles.in_folder(images, frame_numbers(target))
        # Elsewhere a surplus frame must show in the count.
        return annotated if target["has_more_frames"] == "1" else ImageFiles.in_folder(images)
