"""VOT's two layouts: frames beside `groundtruth.txt`, or where a `sequence` file says."""

from pathlib import Path

import numpy as np

from harness.datasets.dataset import Layout
from harness.datasets.frames import Frames, ImageFiles
from harness.datasets.region_files import count_mismatch, read_column, read_regions, read_text
from harness.datasets.sequence import Sequence


class VotLayout(Layout):
    def names(self) -> list[str]:
        marks = ("groundtruth.txt", "sequence", "color", "00000001.jpg")
        folders = sorted(path for path in self.root.iterdir() if not path.name.startswith("."))
        return [folder.name for folder in folders if any((folder / mark).exists() for mark in marks)]

    def _description(self, name: str) -> dict[str, str]:
        path = self.root / name / "sequence"
        lines = read_text(path).splitlines() if path.exists() else []
        pairs = (line.partition("=") for line in lines if "=" in line)
        return {key.strip(): value.strip() for key, _, value in pairs}

    def truth_file(self, name: str) -> Path:
        return self.root / name / self._description(name).get("groundtruth", "groundtruth.txt")

    def sequence(self, name: str) -> Sequence:
        description, truth = self._description(name), read_regions(self.truth_file(name))
        if int(description.get("length", len(truth))) != len(truth):
            raise count_mismatch(self.truth_file(name), len(truth), int(description["length"]), name)
        has_size = "width" in description and "height" in description
        return Sequence(
            name,
            truth,
            size=(int(description["width"]), int(description["height"])) if has_size else None,
            tags=self._tags(name, len(truth)),
            fps=float(description.get("fps", 30)),
        )

    def _tags(self, name: str, length: int) -> dict[str, np.ndarray]:
        tags = {}
        for path in sorted((self.root / name).glob("[!.]*.label")) + sorted((self.root / name).glob("[!.]*.tag")):
            flags = read_column(path) > 0
            if flags[length:].any():
                raise count_mismatch(path, len(flags), length, name)
            tags[path.stem] = np.pad(flags[:length], (0, max(length - len(flags), 0)))
        if tags:
            tags["empty"] = ~np.any(list(tags.values()), axis=0)
        return tags

    def frames(self, name: str) -> Frames:
        folder = self.root / name
        channel = Path(self._description(name).get("channels.color", "color"))
        colour = folder / (channel.parent if "%" in channel.name else channel)
        return ImageFiles.in_folder(colour if colour.is_dir() else folder)
