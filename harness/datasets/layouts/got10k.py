"""GOT-10k's layout: a folder for each sequence, with its frames, boxes and labels."""

import re
from pathlib import Path

from harness.datasets.layout import FolderPerSequence
from harness.datasets.layouts.annotations import read_first_box, read_per_frame, read_properties
from harness.datasets.sequence import Sequence
from harness.formats.region_files import read_truth
from harness.media.frames import Frames, ImageFiles


class Got10kLayout(FolderPerSequence):
    expects = "val/GOT-10k_Val_000001/ or test/GOT-10k_Test_000001/, and so on"

    def holds_sequence(self, folder: Path) -> bool:
        return folder.name in self.benchmark.official

    def truth_file(self, name: str) -> Path:
        return self.folder(name) / "groundtruth.txt"

    def sequence(self, name: str) -> Sequence:
        if self.benchmark.rules.hidden_truth:
            return Sequence(name, read_first_box(self.truth_file(name), len(self.frames(name))), fps=10.0)
        truth = read_truth(self.truth_file(name), polygons=False)
        absent = read_per_frame(self.folder(name) / "cover.label", len(truth), name) == 0
        absent[0] = False  # the tracker starts there whatever its cover
        resolution = read_properties(self.folder(name) / "meta_info.ini", ":").get("resolution", "")
        size = re.fullmatch(r"\((\d+),\s*(\d+)\)", resolution)
        return Sequence(
            name, truth, (int(size[1]), int(size[2])) if size else None, values={"absent": absent}, fps=10.0
        )

    def frames(self, name: str) -> Frames:
        return ImageFiles.in_folder(self.folder(name))
