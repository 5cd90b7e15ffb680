"""`folder`: one's own folders of frames and video files, each with a ground-truth file or masks, and no index."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np

from harness.datasets.benchmark import Rules
from harness.datasets.layout import Layout, MissingTruth
from harness.datasets.layouts.annotations import read_per_frame, read_prompt, read_tags
from harness.datasets.layouts.own_masks import (
    read_mask_truth,
    reading_for,
    size_of_masks,
)
from harness.datasets.layouts.own_numbering import regions_of
from harness.datasets.layouts.own_search import ABSENCE_FILES, Found, Search
from harness.datasets.layouts.own_settings import SETTINGS_FILE, Settings, find_settings
from harness.datasets.layouts.own_tracks import ToolTruth
from harness.datasets.sequence import Sequence
from harness.datasets.truth_fit import could_be_corners, lie_within, sign_of_corners
from harness.errors import HarnessError
from harness.folders import entries
from harness.formats.annotations.reader import DOCUMENT_SUFFIXES
from harness.formats.region_files import read_truth_file
from harness.geometry.regions import Regions
from harness.media.frames import Frames, ImageFiles
from harness.media.images import read_header
from harness.media.levels import Levels
from harness.media.mask_images import Reading
from harness.media.video_frames import open_frames

log = logging.getLogger(__name__)
_ORIENTATIONS = {"upright": "upright, as viewers show them", "stored": "as stored, since the boxes fit only so"}


class OwnDataLayout(Layout):
    expects = (
        "<name>/groundtruth.txt or <name>/masks/ beside numbered frames or a video, or <name>.mp4 beside <name>.txt"
    )
    _has_warned = False

    @cached_property
    def _search(self) -> Search:
        return Search(self._settings)

    @cached_property
    def _found(self) -> dict[str, Found]:
        return self._search.sequences(self.root)

    def names(self) -> list[str]:
        return list(self._found)

    @cached_property
    def has_mask_files(self) -> bool:  # type: ignore[override]
        return any(item.are_masks and item.truths for item in self._found.values())

    def mask_reading(self) -> Reading:
        return reading_for(self._settings.masks)

    def rules(self) -> Rules:
        return replace(self.benchmark.rules, pixel_base=self._settings.pixel_base)

    @cached_property
    def _open(self) -> Callable[[Path, Levels | None], Frames]:
        return lru_cache(1)(open_frames)  # a sequence's truth and its frames are asked for one after the other

    @cached_property
    def _settings(self) -> Settings:
        return find_settings(self.root)

    def truth_file(self, name: str) -> Path:
        place, _, truths, *_ = self._found[name]
        expected = place / "groundtruth.txt" if place.is_dir() else place.with_suffix(".txt")
        unread = [] if truths else [path for path in entries(place, DOCUMENT_SUFFIXES) if path.name != SETTINGS_FILE]
        remark = f" {unread[0].name} holds no boxes in a known format." if unread else ""
        return _only(truths, f"the ground truth of {name}", MissingTruth(f"{expected} is missing.{remark}"))

    def format_of(self, name: str) -> str:
        """How the ground truth is read, in a word or two."""
        if tool := self._tool_truth(name):
            return tool.format
        return "PNG masks" if self._found[name].are_masks else "a row for each frame"

    def sequence(self, name: str) -> Sequence:
        place = self._found[name].place
        if tool := self._tool_truth(name):
            sequence = self._with_absences(name, self._track(name, tool), tool.annotations.size)
        elif self._found[name].are_masks:
            sequence = self._latest_masks(name)
        else:
            sequence = self._with_absences(name, self._truth(name))
        return replace(sequence, tags=read_tags(place, len(sequence), name), text=read_prompt(place))

    def _tool_truth(self, name: str) -> ToolTruth | None:
        self.truth_file(name)  # refuses none, and several
        return self._search.tool_truth(self._found[name])

    def _track(self, name: str, tool: ToolTruth) -> Regions:
        path, found = self.truth_file(name), tool.annotations
        needs_frames = found.to_pixels and self._found[name].pictures  # whose fault is then the one to name
        truth = self._placed(name, tool, self.frames(name) if needs_frames else self._frames_if_any(name))
        if found.doubt:
            self._warn(f"{path}: {found.doubt}.")
        if skipped := np.count_nonzero(truth.is_code):
            self._warn(
                f"{name}: {skipped} of {len(truth)} frames have no annotation. They are tracked, and not scored, "
                "except by the long-term protocol, as absences."
            )
        return truth if found.to_pixels else truth.shifted(-self._settings.pixel_base)

    @cached_property
    def _warn(self) -> Callable[[str], None]:
        return cache(log.warning)  # once, however often a sequence is read

    def _placed(self, name: str, tool: ToolTruth, frames: Frames | None) -> Regions:
        track = self._found[name].track
        track = next(iter(tool.annotations.tracks)) if track is None else track
        return regions_of(self.truth_file(name), tool.annotations, track, frames, self._settings.first_frame)

    def _with_absences(self, name: str, truth: Regions, size: tuple[int, int] | None = None) -> Sequence:
        absent = ~truth.is_valid
        for path in filter(Path.is_file, (self._found[name].place / file for file in ABSENCE_FILES)):
            absent[1:] |= read_per_frame(path, len(truth), name)[1:] > 0  # a run starts from a first box regardless
        values = {"absent": absent}
        if absent[0] and not absent.all():
            values["before_entry"] = np.arange(len(truth)) < absent.argmin()
        return Sequence(name, truth, size, values=values)

    def _frames_if_any(self, name: str) -> Frames | None:
        try:
            return self.frames(name)
        except HarnessError:  # scoring needs no frames, and a run names their fault itself
            return None

    @cached_property
    def _latest_masks(self) -> Callable[[str], Sequence]:
        return lru_cache(1)(self._masks)  # reading a result's masks needs their sequence again

    def _masks(self, name: str) -> Sequence:
        return read_mask_truth(name, self.truth_file(name), self._frames_if_any(name), self._settings.masks)

    def _truth(self, name: str) -> Regions:
        regions, file = read_truth_file(self.truth_file(name))
        truth = regions.shifted(-self._settings.pixel_base)
        if len(truth) == 1 and (frames := self._frames_if_any(name)) and len(frames) > 1:
            raise HarnessError(
                f"{file.path} has one row, but {name} has {len(frames)} frames. Scores need more than the first box. "
                "To follow a target from that alone, use `harness track`."
            )
        written = regions.boxes[truth.is_valid]
        if not (file.columns or truth.has_polygons or truth.has_masks) and could_be_corners(written):
            as_corners = np.hstack([written[:, :2], written[:, 2:] - written[:, :2]])
            try:
                size = self._frames(name, lambda: as_corners).size()
            except HarnessError:  # scoring needs no frames
                size = None
            if sign := sign_of_corners(written, size):
                raise HarnessError(
                    f"{file.path} may hold corners: read as x,y,w,h, {sign}. "
                    "Say which it is with a first line x1,y1,x2,y2 or x,y,w,h."
                )
        return truth

    def frames(self, name: str) -> Frames:
        def boxes() -> np.ndarray:
            tool = self._tool_truth(name)
            size = (
                size_of_masks(self.truth_file(name)) if self._found[name].are_masks else tool and tool.annotations.size
            )
            if size:  # its far corner lies within the frame only one way up
                return np.array([[*size, 0, 0]])
            if tool:
                truth = self._placed(name, tool, self._open(self._found[name].pictures[0], self._settings.levels))
            else:
                truth = read_truth_file(self.truth_file(name)).regions
            return truth.boxes[truth.is_valid]

        return self._frames(name, boxes)

    def _frames(self, name: str, boxes: Callable[[], np.ndarray]) -> Frames:
        """`boxes` are asked for only if the images can be taken in two ways, and no setting chooses."""
        place, pictures, *_ = self._found[name]
        path = _only(pictures, f"the video of {name}", HarnessError(f"{place} has no numbered frames and no video."))
        frames = self._open(path, self._settings.levels)
        if not isinstance(frames, ImageFiles):
            return frames
        orientation = self._settings.orientation
        if not orientation and (header := read_header(frames.path(0))).orientation:
            fits_upright, fits_stored = (lie_within(boxes(), header.size(upright)) for upright in (True, False))
            orientation = "stored" if fits_stored and not fits_upright else "upright"
            if (fits_stored or not fits_upright) and not self._has_warned:
                self._has_warned = True
                log.warning(
                    'The images of %s have an EXIF orientation, and are taken %s. To choose, put {"orientation": '
                    '"upright"} or "stored" in %s.',
                    name, _ORIENTATIONS[orientation], self.root / SETTINGS_FILE,
                )  # fmt: skip
        return replace(frames, upright=orientation != "stored")


def _only(paths: list[Path], role: str, if_none: HarnessError) -> Path:
    if len(paths) == 1:
        return paths[0]
    raise HarnessError(f"Both {paths[0]} and {paths[1].name} may be {role}. Keep one.") if paths else if_none
