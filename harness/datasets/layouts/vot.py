"""VOT's layouts: frames beside `groundtruth.txt`, or where a `sequence` file says."""

import math
import re
from pathlib import Path

import numpy as np

from harness.datasets.layout import FolderPerSequence
from harness.datasets.layouts.annotations import read_per_frame, read_prompt, read_properties, read_tags
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError
from harness.folders import entries
from harness.formats.region_files import count_mismatch, read_truth
from harness.geometry.regions import Code, Regions
from harness.media.channels import DepthFiles
from harness.media.frames import Frames, ImageFiles
from harness.media.images import check_size

CHANNEL_NAMES = {"color": "color", "depth": "depth", "infrared": "ir"}
"""What VOT's files call each channel."""
_CHANNEL_KEYS = {channel: f"channels.{name}" for channel, name in CHANNEL_NAMES.items()}
_TARGET_FILE = re.compile(r"groundtruth_([^_].*)\.txt")
_IGNORED_FILE = "groundtruth__ignore.txt"


class VotLayout(FolderPerSequence):
    expects = "<sequence>/groundtruth.txt, with the frames beside it or in color/"

    def holds_sequence(self, folder: Path) -> bool:
        marks = ("groundtruth.txt", "sequence", "color", "00000001.jpg")
        return folder.name not in CHANNEL_NAMES.values() and any((folder / mark).exists() for mark in marks)

    def _description(self, name: str) -> dict[str, str]:
        return read_properties(self.folder(name) / "sequence", "=")

    def _target_files(self, name: str) -> dict[str, Path]:
        """By id, with 10 after 9."""
        matches = (_TARGET_FILE.fullmatch(path.name) for path in entries(self.folder(name), (".txt",)))
        ordered = sorted(filter(None, matches), key=lambda match: (len(match[1]), match[1]))
        return {match[1]: self.folder(name) / match[0] for match in ordered}

    def truth_file(self, name: str) -> Path:
        single = self.folder(name) / self._description(name).get("groundtruth", "groundtruth.txt")
        return next(iter(self._target_files(name).values()), single)

    def target_file(self, name: str, target: str) -> Path:
        return self._target_files(name).get(target) or self.truth_file(name)

    def sequence(self, name: str) -> Sequence:
        folder, description = self.folder(name), self._description(name)
        stated, width, height, fps = (
            _positive(folder / "sequence", key, description.get(key)) for key in ("length", "width", "height", "fps")
        )
        check_size(folder / "sequence", int(width), int(height))
        targets = self._targets(name, int(stated))
        truth = next(iter(targets.values()))
        tags, values, anchors = read_tags(folder, len(truth), name), {}, folder / "anchor.value"
        # Other anchors than the benchmark's own would give another score.
        if anchors.exists() or (self.benchmark.protocol == "multistart" and self.benchmark.source):
            values["anchor"] = read_per_frame(anchors, len(truth), name)
        if "evaluation" in tags:  # it says which frames are scored, and not what makes them hard
            values["unmeasured"] = ~tags.pop("evaluation")
            tags = {} if len(tags) == 1 else tags | {"empty": ~np.any([tags[key] for key in tags if key != "empty"], 0)}
        return Sequence(
            name,
            truth,
            size=(int(width), int(height)) if width and height else None,
            tags=tags,
            values=values,
            fps=fps or 30.0,
            targets=targets if len(targets) > 1 else {},
            ignored=_read_padded(folder / _IGNORED_FILE, len(truth), name)
            if (folder / _IGNORED_FILE).exists()
            else None,
            channels=tuple(key for key, line in _CHANNEL_KEYS.items() if key != "color" and line in description),
            text=read_prompt(folder),
        )

    def _targets(self, name: str, stated: int) -> dict[str, Regions]:
        """A target's own file may stop early, as those of a test set do after their first line."""
        if not (files := self._target_files(name)) and not self.benchmark.rules.hidden_truth:
            truth = read_truth(self.truth_file(name), expects_polygons=True)
            if stated and stated != len(truth):
                raise count_mismatch(self.truth_file(name), len(truth), stated, name)
            return {"": truth}
        length = stated or len(self.frames(name))
        return {key: _read_padded(path, length, name) for key, path in (files or {"": self.truth_file(name)}).items()}

    def frames(self, name: str) -> Frames:
        """Of the first channel that it has."""
        description = self._description(name)
        first = next((key for key, line in _CHANNEL_KEYS.items() if line in description), "color")
        folder = self._channel_folder(name, first)
        return ImageFiles.in_folder(folder if folder.is_dir() or first != "color" else self.folder(name))

    def channel(self, name: str, channel: str) -> Frames:
        return (DepthFiles if channel == "depth" else ImageFiles).in_folder(self._channel_folder(name, channel))

    def _channel_folder(self, name: str, channel: str) -> Path:
        pattern = Path(self._description(name).get(_CHANNEL_KEYS[channel], channel).replace("\\", "/"))
        return self.folder(name) / (pattern.parent if "%" in pattern.name else pattern)


def _read_padded(path: Path, length: int, name: str) -> Regions:
    rows = read_truth(path, expects_polygons=True)
    if len(rows) > length:
        raise count_mismatch(path, len(rows), length, name)
    return rows if len(rows) == length else Regions.joined([rows, Regions.of([Code.SKIPPED] * (length - len(rows)))])


def _positive(path: Path, key: str, text: str | None) -> float:
    """0 if it is not given."""
    try:
        if not text or 0 < float(text) < math.inf:
            return float(text or 0)
    except ValueError:
        pass
    raise HarnessError(f"{path}: {key} must be a number above 0, not {text!r}.")
