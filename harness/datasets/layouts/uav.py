"""UAV123's layout, which its two variants share: `anno/<set>/<sequence>.txt` and `data_seq/<set>/<video>/`."""

from pathlib import Path

from harness.datasets.layout import Layout
from harness.datasets.layouts.annotations import kit_sequence, read_boxes, with_attributes
from harness.datasets.layouts.otb import frame_numbers
from harness.datasets.sequence import Sequence
from harness.media.frames import Frames, ImageFiles

ATTRIBUTES = ("SV", "ARC", "LR", "FM", "FOC", "POC", "OV", "BC", "IV", "VC", "CM", "SOB")
_FOLDERS = {"uav123": ("UAV123", "UAV123"), "uav20l": ("UAV20L", "UAV123"), "uav123-10fps": ("UAV123_10fps",) * 2}
"""Of each benchmark's annotations, and of its images."""


class UavLayout(Layout):
    expects = "anno/UAV123/, anno/UAV20L/ or anno/UAV123_10fps/, and data_seq/"

    def names(self) -> list[str]:
        return [name for name in self.benchmark.official if self.truth_file(name).exists()]

    def truth_file(self, name: str) -> Path:
        return self.root / "anno" / _FOLDERS[self.benchmark.name][0] / f"{name}.txt"

    def sequence(self, name: str) -> Sequence:
        numbers, path = frame_numbers(self.benchmark.official[name]), self.truth_file(name)
        sequence = kit_sequence(name, read_boxes(path, len(numbers), name), self.benchmark, numbers.start)
        return with_attributes(sequence, path.parent / "att" / path.name, ATTRIBUTES)

    def frames(self, name: str) -> Frames:
        row, folder = self.benchmark.official[name], _FOLDERS[self.benchmark.name][1]
        return ImageFiles.in_folder(self.root / "data_seq" / folder / row["video"], frame_numbers(row))


class UavKitLayout(UavLayout):
    """The annotations in one flat folder."""

    def truth_file(self, name: str) -> Path:
        is_anothers = self.root.name in {folder for folder, _ in _FOLDERS.values()} - {_FOLDERS[self.benchmark.name][0]}
        return super().truth_file(name) if is_anothers else self.root / f"{name}.txt"
