"""TColor-128's layout: `<sequence>/img/`, `<name>_gt.txt`, and the annotated range in `<name>_frames.txt`."""

import re
from dataclasses import replace
from pathlib import Path

from harness.datasets.layout import FolderPerSequence
from harness.datasets.layouts.annotations import kit_sequence, read_boxes
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError
from harness.files import read_text
from harness.folders import entries
from harness.formats.region_files import read_flags
from harness.media.frames import Frames, ImageFiles


class TColorLayout(FolderPerSequence):
    expects = "<sequence>/<sequence>_gt.txt, <sequence>_frames.txt and img/"

    def holds_sequence(self, folder: Path) -> bool:
        return bool(entries(folder, ("_gt.txt", "_frames.txt")))

    def _file(self, name: str, ending: str) -> Path:
        found = entries(self.folder(name), (ending,))
        return found[0] if len(found) == 1 else self.folder(name) / f"{name}{ending}"

    def _numbers(self, name: str) -> range:
        path = self._file(name, "_frames.txt")
        ends = read_flags(path)
        if len(ends) != 2 or not 0 <= ends[0] <= ends[1] < 1e9:
            raise HarnessError(f"{path} must hold the first and the last frame's number.")
        return range(int(ends[0]), int(ends[1]) + 1)

    def truth_file(self, name: str) -> Path:
        return self._file(name, "_gt.txt")

    def sequence(self, name: str) -> Sequence:
        numbers, listed = self._numbers(name), self._file(name, "_att.txt")
        attributes = re.findall(r"\b[A-Z]{2,3}\b", read_text(listed)) if listed.exists() else []
        rows = read_boxes(self.truth_file(name), len(numbers), name)
        return replace(kit_sequence(name, rows, self.benchmark, numbers.start), attributes=tuple(attributes))

    def frames(self, name: str) -> Frames:
        return ImageFiles.in_folder(self.folder(name) / "img", self._numbers(name))
