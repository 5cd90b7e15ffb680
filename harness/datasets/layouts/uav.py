"""UAV123's layout, which UAV20L shares: `anno/<benchmark>/<sequence>.txt` and `data_seq/UAV123/<video>/`."""

from itertools import compress
from pathlib import Path

from harness.datasets.layout import Layout
from harness.datasets.layouts.annotations import one_based_sequence, read_boxes
from harness.datasets.layouts.otb import frame_numbers
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError
from harness.formats.region_files import read_flags
from harness.media.frames import Frames, ImageFiles

ATTRIBUTES = ("SV", "ARC", "LR", "FM", "FOC", "POC", "OV", "BC", "IV", "VC", "CM", "SOB")


class UavLayout(Layout):
    expects = "anno/UAV123/ or anno/UAV20L/, and data_seq/UAV123/"

    def names(self) -> list[str]:
        return [name for name in self.benchmark.official if self.truth_file(name).exists()]

    def truth_file(self, name: str) -> Path:
        return self.root / "anno" / self.benchmark.name.upper() / f"{name}.txt"

    def sequence(self, name: str) -> Sequence:
        numbers = frame_numbers(self.benchmark.official[name])
        rows = read_boxes(self.truth_file(name), len(numbers), name)
        return one_based_sequence(name, rows, numbers.start, self._attributes(name))

    def _attributes(self, name: str) -> tuple[str, ...]:
        path = self.truth_file(name).parent / "att" / f"{name}.txt"
        if not path.exists():
            return ()
        flags = read_flags(path)
        if len(flags) != len(ATTRIBUTES):
            raise HarnessError(f"{path} has {len(flags)} flags, but there are {len(ATTRIBUTES)} attributes.")
        return tuple(compress(ATTRIBUTES, flags > 0))

    def frames(self, name: str) -> Frames:
        row = self.benchmark.official[name]
        return ImageFiles.in_folder(self.root / "data_seq" / "UAV123" / row["video"], frame_numbers(row))
