"""VOT's two layouts: frames beside `groundtruth.txt`, or where a `sequence` file says."""

import math
from pathlib import Path

from harness.datasets.layout import FolderPerSequence
from harness.datasets.layouts.annotations import read_per_frame, read_properties, read_tags
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError
from harness.formats.region_files import count_mismatch, read_truth
from harness.media.frames import Frames, ImageFiles
from harness.media.images import check_size


class VotLayout(FolderPerSequence):
    expects = "<sequence>/groundtruth.txt, with the frames beside it or in color/"

    def holds_sequence(self, folder: Path) -> bool:
        marks = ("groundtruth.txt", "sequence", "color", "00000001.jpg")
        return folder.name != "color" and any((folder / mark).exists() for mark in marks)

    def _description(self, name: str) -> dict[str, str]:
        return read_properties(self.folder(name) / "sequence", "=")

    def truth_file(self, name: str) -> Path:
        return self.folder(name) / self._description(name).get("groundtruth", "groundtruth.txt")

    def sequence(self, name: str) -> Sequence:
        folder, description = self.folder(name), self._description(name)
        truth = read_truth(self.truth_file(name), expects_polygons=True)
        length, width, height, fps = (
            _positive(folder / "sequence", key, description.get(key)) for key in ("length", "width", "height", "fps")
        )
        if length and length != len(truth):
            raise count_mismatch(self.truth_file(name), len(truth), int(length), name)
        check_size(folder / "sequence", int(width), int(height))
        anchors = folder / "anchor.value"
        # Other anchors than the benchmark's own would give another score.
        has_anchors = self.benchmark.protocol == "multistart" or anchors.exists()
        return Sequence(
            name,
            truth,
            size=(int(width), int(height)) if width and height else None,
            tags=read_tags(folder, len(truth), name),
            values={"anchor": read_per_frame(anchors, len(truth), name)} if has_anchors else {},
            fps=fps or 30.0,
        )

    def frames(self, name: str) -> Frames:
        channel = Path(self._description(name).get("channels.color", "color").replace("\\", "/"))
        colour = self.folder(name) / (channel.parent if "%" in channel.name else channel)
        return ImageFiles.in_folder(colour if colour.is_dir() else self.folder(name))


def _positive(path: Path, key: str, text: str | None) -> float:
    """0 if it is not given."""
    try:
        if not text or 0 < float(text) < math.inf:
            return float(text or 0)
    except ValueError:
        pass
    raise HarnessError(f"{path}: {key} must be a number above 0, not {text!r}.")
