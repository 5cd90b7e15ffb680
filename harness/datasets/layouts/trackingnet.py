"""TrackingNet's layout: chunks `TEST` and `TRAIN_<k>`, each with `anno/<sequence>.txt` and `frames/<sequence>/`."""

from functools import cached_property
from pathlib import Path

from harness.datasets.layout import Layout
from harness.datasets.layouts.annotations import read_first_box
from harness.datasets.sequence import Sequence
from harness.folders import entries, subfolders
from harness.formats.region_files import read_truth
from harness.media.frames import Frames, ImageFiles
from harness.media.zipped import ZippedImages


class TrackingNetLayout(Layout):
    expects = "TEST/ or TRAIN_<k>/, with anno/, and frames/ or zips/"

    @cached_property
    def _truth_files(self) -> dict[str, Path]:
        own, other = ("TEST", "TRAIN") if self.benchmark.rules.hidden_truth else ("TRAIN", "TEST")
        chunks = [path for path in subfolders(self.root) if path.name.upper().startswith(own)]
        if not chunks and not self.root.name.startswith(other):
            chunks = [self.root]
        return {path.stem: path for chunk in chunks for path in entries(chunk / "anno", (".txt",))}

    def names(self) -> list[str]:
        return list(self._truth_files)

    def truth_file(self, name: str) -> Path:
        return self._truth_files[name]

    def sequence(self, name: str) -> Sequence:
        path, is_hidden = self.truth_file(name), self.benchmark.rules.hidden_truth
        truth = read_first_box(path, len(self.frames(name))) if is_hidden else read_truth(path, polygons=False)
        return Sequence(name, truth, first_frame=0)

    def frames(self, name: str) -> Frames:
        chunk = self.truth_file(name).parents[1]
        folder, archive = chunk / "frames" / name, chunk / "zips" / f"{name}.zip"
        return ZippedImages(archive) if archive.exists() and not folder.exists() else ImageFiles.in_folder(folder)
