"""LaSOT's layout: `<class>/<class>-<k>/`, or those folders side by side. Only the benchmark's are offered."""

from dataclasses import replace
from pathlib import Path

from harness.datasets.layout import FolderPerSequence
from harness.datasets.layouts.annotations import kit_sequence, read_per_frame, read_prompt
from harness.datasets.sequence import Sequence
from harness.folders import subfolders, unnested
from harness.formats.region_files import read_truth
from harness.media.frames import Frames, ImageFiles


class LasotLayout(FolderPerSequence):
    expects = "<class>/<class>-<k>/groundtruth.txt, for sequences of this benchmark"

    def candidates(self) -> list[Path]:
        classes = {name.rpartition("-")[0] for name in self.benchmark.official}
        folders = subfolders(self.root)
        return folders + [inner for path in folders if path.name in classes for inner in subfolders(unnested(path))]

    def holds_sequence(self, folder: Path) -> bool:
        return folder.name in self.benchmark.official

    def truth_file(self, name: str) -> Path:
        return self.folder(name) / "groundtruth.txt"

    def sequence(self, name: str) -> Sequence:
        rows = read_truth(self.truth_file(name), polygons=False)
        covered, outside = (
            read_per_frame(self.folder(name) / file, len(rows), name) > 0
            for file in ("full_occlusion.txt", "out_of_view.txt")
        )
        sequence = kit_sequence(name, rows, self.benchmark, flagged=covered | outside)
        return replace(sequence, text=read_prompt(self.folder(name)))

    def frames(self, name: str) -> Frames:
        return ImageFiles.in_folder(self.folder(name) / "img")
