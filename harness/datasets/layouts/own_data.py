"""`folder`: one's own folders of frames and video files, each with a ground-truth file or masks, and no index."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from harness.datasets.benchmark import Rules
from harness.datasets.layout import Layout, MissingTruth
from harness.datasets.layouts.annotations import PROMPT_FILES, read_prompt, read_tags
from harness.datasets.layouts.own_masks import (
    mask_folders,
    parallel_folders,
    read_mask_truth,
    reading_for,
    size_of_masks,
)
from harness.datasets.layouts.own_settings import SETTINGS_FILE, Settings, find_settings
from harness.datasets.sequence import Sequence
from harness.datasets.truth_fit import could_be_corners, lie_within, sign_of_corners
from harness.errors import HarnessError
from harness.folders import entries, subfolders, unnested
from harness.formats.region_files import read_truth_file
from harness.geometry.regions import Regions
from harness.media.frames import Frames, ImageFiles, image_folder
from harness.media.images import read_header
from harness.media.levels import Levels
from harness.media.mask_images import Reading, has_masks
from harness.media.video_frames import VIDEO_SUFFIXES, open_frames
from harness.names import name_key

log = logging.getLogger(__name__)
_ORIENTATIONS = {"upright": "upright, as viewers show them", "stored": "as stored, since the boxes fit only so"}
_TEXT_SUFFIXES = (".txt", ".csv", ".tsv")
_TRUTH_NAME = r"(ground_?truth(_?rect)?|gt|annotations?|boxes)"
_NUMBERED_TARGET = re.compile(r"groundtruth(?:_rect)?\.(\d+)", re.IGNORECASE)


class _Found(NamedTuple):
    """What may be a sequence's files. One of each is right."""

    place: Path
    pictures: list[Path]
    truths: list[Path]
    """Text files, or folders of masks."""


class OwnDataLayout(Layout):
    expects = (
        "<name>/groundtruth.txt or <name>/masks/ beside numbered frames or a video, or <name>.mp4 beside <name>.txt"
    )
    _has_warned = False

    @cached_property
    def _found(self) -> dict[str, _Found]:
        places = defaultdict(list)
        for path in subfolders(self.root):
            places[path.name].append(unnested(path))
        for path in entries(self.root, VIDEO_SUFFIXES):
            places[path.stem].append(path)
        beside = defaultdict(list)
        for path in entries(self.root, _TEXT_SUFFIXES):
            beside[path.stem if path.stem in places else _owner(path)].append(path)
        found: dict[str, _Found] = {}
        for name, paths in sorted(places.items()):
            found |= _sequences(name, paths, beside[name], self._settings)
        if any(item.truths for item in found.values()):
            return found
        if any((parallel := parallel_folders(self.root)).values()):
            return {frames.name: _Found(frames, [frames], masks) for frames, masks in parallel.items()}
        itself = _sequences(self.root.name, [self.root], [], self._settings)
        return itself if any(item.truths for item in itself.values()) else found or itself

    def names(self) -> list[str]:
        return list(self._found)

    @cached_property
    def has_mask_files(self) -> bool:  # type: ignore[override]
        return any(path.is_dir() for item in self._found.values() for path in item.truths)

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
        place, _, truths = self._found[name]
        expected = place / "groundtruth.txt" if place.is_dir() else place.with_suffix(".txt")
        return _only(truths, f"the ground truth of {name}", MissingTruth(f"{expected} is missing."))

    def sequence(self, name: str) -> Sequence:
        place = self._found[name].place
        if self.truth_file(name).is_dir():
            sequence = self._latest_masks(name)
        else:
            truth = self._truth(name)
            sequence = Sequence(name, truth, values={"absent": ~truth.is_valid})
        return replace(sequence, tags=read_tags(place, len(sequence), name), text=read_prompt(place))

    @cached_property
    def _latest_masks(self) -> Callable[[str], Sequence]:
        return lru_cache(1)(self._masks)  # reading a result's masks needs their sequence again

    def _masks(self, name: str) -> Sequence:
        try:
            frames = self.frames(name)
        except HarnessError:  # scoring needs no frames, and a run names their fault itself
            frames = None
        return read_mask_truth(name, self.truth_file(name), frames, self._settings.masks)

    def _truth(self, name: str) -> Regions:
        regions, file = read_truth_file(self.truth_file(name))
        truth = regions.shifted(-self._settings.pixel_base)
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
            if self.truth_file(name).is_dir():  # their far corner lies within the frame only one way up
                return np.array([[*size_of_masks(self.truth_file(name)), 0, 0]])
            truth = read_truth_file(self.truth_file(name)).regions
            return truth.boxes[truth.is_valid]

        return self._frames(name, boxes)

    def _frames(self, name: str, boxes: Callable[[], np.ndarray]) -> Frames:
        """`boxes` are asked for only if the images can be taken in two ways, and no setting chooses."""
        place, pictures, _ = self._found[name]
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


def _sequences(name: str, places: list[Path], truths: list[Path], settings: Settings) -> dict[str, _Found]:
    """From a folder, videos or both of one name. `truths` lie beside them."""
    place = places[0]
    videos = [path for path in places if path.is_file()] + entries(place, VIDEO_SUFFIXES)
    texts = [path for path in entries(place, _TEXT_SUFFIXES) if path.name not in PROMPT_FILES]
    # Frames that were extracted from a video come before it.
    pictures = [images] if (images := image_folder(place)) else videos
    targets = {match[1]: path for path in texts if (match := _NUMBERED_TARGET.fullmatch(path.stem))}
    if targets:
        used = {number: path for number, path in targets.items() if path.stat().st_size}
        return {f"{name}-{number}": _Found(place, pictures, [path]) for number, path in used.items()}
    truths = truths + [path for path in texts if re.fullmatch(_TRUTH_NAME, name_key(path.stem))]
    if masks := list(filter(has_masks, mask_folders(place))):
        if settings.masks or not truths:
            return {name: _Found(place, pictures, masks)}
        log.info('The truth of %s is %s. To use %s, set "masks" in %s.', name, truths[0].name, masks[0], SETTINGS_FILE)
    if not truths and not any(map(Path.is_file, places)) and len(pictures) != 1:
        return {}  # no sequence, though perhaps a folder of them
    if not truths:
        others = [path for path in texts if "readme" not in path.name.lower()]
        truths = [path for path in others if {path.stem, _owner(path)} & {name, pictures[0].stem}] or others
    return {name: _Found(place, pictures, truths)}


def _owner(path: Path) -> str:
    """`clip` for `clip_gt.txt`."""
    return re.sub(rf"[\W_]+{_TRUTH_NAME}$", "", path.stem, flags=re.IGNORECASE)


def _only(paths: list[Path], role: str, if_none: HarnessError) -> Path:
    if len(paths) == 1:
        return paths[0]
    raise HarnessError(f"Both {paths[0]} and {paths[1].name} may be {role}. Keep one.") if paths else if_none
