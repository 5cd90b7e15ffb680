"""One's own ground truth as an annotation tool wrote it: one file, or a folder with a file for each frame."""

import re
from collections import Counter
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from harness import registry
from harness.descriptions import AnnotationFormat
from harness.errors import HarnessError
from harness.files import read_text
from harness.folders import entries
from harness.formats.annotations.reader import (
    DOCUMENT_SUFFIXES,
    AnnotationFile,
    recognise,
)
from harness.formats.annotations.tracks import Annotations, Frame, Track
from harness.formats.frame_names import without_hashes
from harness.names import name_key
from harness.wording import listed

_PER_FRAME_SUFFIXES = (".txt", *DOCUMENT_SUFFIXES)


class ToolTruth(NamedTuple):
    format: str
    annotations: Annotations


class ToolFiles:
    """Reads each file once, however many targets it holds."""

    def __init__(self, box_form: str | None) -> None:
        self._box_form = box_form
        self._read: dict[Path, tuple[str, list[Annotations]] | HarnessError] = {}

    def truth(self, path: Path, names: list[str]) -> ToolTruth | None:
        """Of the video that goes by one of these names. None for a file that is no tool's."""
        kind, videos = self._videos(path)
        if len(videos) > 1 and len(videos := self.named(path, names)) != 1:
            held = listed([item.video or "one with no name" for item in self._videos(path)[1]])
            raise HarnessError(f"{path} has {len(videos)} videos named {names[0]}. It holds {held}.")
        if videos and not videos[0].tracks:
            raise HarnessError(f"{path}, read as {kind}, has no box and no polygon.")
        return ToolTruth(kind, videos[0]) if videos else None

    def named(self, path: Path, names: list[str]) -> list[Annotations]:
        return [item for item in self._videos(path)[1] if name_key(item.video) in map(name_key, names)]

    def may_hold_truth(self, path: Path) -> bool:
        """Also if it is broken, so that it is named and not passed over."""
        try:
            return bool(self._videos(path)[1])
        except HarnessError:
            return True

    def _videos(self, path: Path) -> tuple[str, list[Annotations]]:
        if path not in self._read:
            try:
                self._read[path] = self._per_frame(path) if path.is_dir() else self._recognise(path, per_frame=False)
            except HarnessError as error:
                self._read[path] = error
        if isinstance(found := self._read[path], HarnessError):
            raise found
        return found

    @cached_property
    def _formats(self) -> list[AnnotationFormat]:
        return registry.described("annotation_format")

    def _recognise(self, path: Path, per_frame: bool) -> tuple[str, list[Annotations]]:
        formats = (item for item in self._formats if item.per_frame == per_frame)
        return recognise(AnnotationFile(path, self._box_form), formats)

    def _per_frame(self, folder: Path) -> tuple[str, list[Annotations]]:
        files, faults, strangers = _frame_files(folder), [], []
        found: list[tuple[str, Annotations]] = []
        for path in files:
            try:
                kind, videos = self._recognise(path, per_frame=True)
                found += [(kind, item) for item in videos]
                if not videos and read_text(path).strip():
                    strangers.append(f"{path} is not of the others' format.")
            except HarnessError as error:
                faults.append(str(error))
            if len(strangers) > 2 and not found:
                return "", []
        if faults or (found and strangers):
            raise HarnessError(listed([fault.rstrip(".") for fault in faults + strangers]) + ".")
        if not found:
            return "", []
        tracks: dict[str, Track] = {}
        for name, track in (pair for _, item in found for pair in item.tracks.items()):
            tracks.setdefault(name, Track()).shapes.update(track.shapes)
        inspected: dict[Frame, None] = dict.fromkeys(path.stem for path in files)
        return found[0][0], [replace(found[0][1], tracks=tracks, inspected=inspected)]


def _frame_files(folder: Path) -> list[Path]:
    """The largest family of files whose names differ only in their numbers."""
    paths = entries(folder, _PER_FRAME_SUFFIXES)
    patterns = [re.sub(r"^[0-9a-f]{8}-|\d+", "#", name) for name in _plain_names(paths)]
    commonest = Counter(pattern for pattern in patterns if "#" in pattern).most_common(1)
    return [path for path, pattern in zip(paths, patterns, strict=True) if commonest and pattern == commonest[0][0]]


def _plain_names(paths: list[Path]) -> list[str]:
    numbered = [path.name for path in paths if re.search(r"\d", path.name)]
    plain = dict(zip(numbered, without_hashes(numbered), strict=True))
    return [plain.get(path.name, path.name) for path in paths]
