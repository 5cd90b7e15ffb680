"""`folder`: one's own folders of frames and video files, each with a ground-truth file, and no index."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from harness.datasets.annotations import read_tags
from harness.datasets.benchmark import Rules
from harness.datasets.folders import entries, subfolders, unnested
from harness.datasets.frames import Frames, image_folder
from harness.datasets.layout import Layout
from harness.datasets.region_files import read_truth
from harness.datasets.sequence import Sequence, name_key
from harness.datasets.video import VIDEO_SUFFIXES, open_frames
from harness.errors import HarnessError, unknown
from harness.files import read_text

SETTINGS_FILE = "harness.json"
_TEXT_SUFFIXES = (".txt", ".csv", ".tsv")
_TRUTH_NAME = r"(ground_?truth(_?rect)?|gt|annotations?|boxes)"
_NUMBERED_TARGET = re.compile(r"groundtruth(?:_rect)?\.(\d+)", re.IGNORECASE)


class _Found(NamedTuple):
    """What may be a sequence's files. One of each is right."""

    place: Path
    pictures: list[Path]
    truths: list[Path]


class OwnDataLayout(Layout):
    expects = "<name>/groundtruth.txt beside numbered frames or a video, or <name>.mp4 beside <name>.txt"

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
            found |= _sequences(name, paths, beside[name])
        if any(item.truths for item in found.values()):
            return found
        itself = _sequences(self.root.name, [self.root], [])
        return itself if any(item.truths for item in itself.values()) else found or itself

    def names(self) -> list[str]:
        return list(self._found)

    def rules(self) -> Rules:
        return replace(self.benchmark.rules, pixel_base=self._pixel_base)

    @cached_property
    def _pixel_base(self) -> int:
        # Also above, so that a part of a dataset is read as the whole is.
        folders = [self.root, *self.root.parents[:2]]
        path = next((folder / SETTINGS_FILE for folder in folders if (folder / SETTINGS_FILE).exists()), None)
        return _read_pixel_base(path) if path else 0

    def truth_file(self, name: str) -> Path:
        place, _, truths = self._found[name]
        expected = place / "groundtruth.txt" if place.is_dir() else place.with_suffix(".txt")
        return _only(truths, f"the ground truth of {name}", f"{expected} is missing.")

    def sequence(self, name: str) -> Sequence:
        truth = read_truth(self.truth_file(name)).shifted(-self._pixel_base)
        tags = read_tags(self._found[name].place, len(truth), name)
        return Sequence(name, truth, tags=tags, values={"absent": ~truth.is_valid})

    def frames(self, name: str) -> Frames:
        place, pictures, _ = self._found[name]
        return open_frames(_only(pictures, f"the video of {name}", f"{place} has no numbered frames and no video."))


def _sequences(name: str, places: list[Path], truths: list[Path]) -> dict[str, _Found]:
    """From a folder, videos or both of one name. `truths` lie beside them."""
    place = places[0]
    videos = [path for path in places if path.is_file()] + entries(place, VIDEO_SUFFIXES)
    texts = entries(place, _TEXT_SUFFIXES)
    # Frames that were extracted from a video come before it.
    pictures = [images] if (images := image_folder(place)) else videos
    targets = {match[1]: path for path in texts if (match := _NUMBERED_TARGET.fullmatch(path.stem))}
    if targets:
        used = {number: path for number, path in targets.items() if path.stat().st_size}
        return {f"{name}-{number}": _Found(place, pictures, [path]) for number, path in used.items()}
    truths = truths + [path for path in texts if re.fullmatch(_TRUTH_NAME, name_key(path.stem))]
    if not truths and not any(map(Path.is_file, places)) and len(pictures) != 1:
        return {}  # no sequence, though perhaps a folder of them
    if not truths:
        others = [path for path in texts if "readme" not in path.name.lower()]
        truths = [path for path in others if {path.stem, _owner(path)} & {name, pictures[0].stem}] or others
    return {name: _Found(place, pictures, truths)}


def _owner(path: Path) -> str:
    """`clip` for `clip_gt.txt`."""
    return re.sub(rf"[\W_]+{_TRUTH_NAME}$", "", path.stem, flags=re.IGNORECASE)


def _only(paths: list[Path], role: str, if_none: str) -> Path:
    if len(paths) == 1:
        return paths[0]
    raise HarnessError(f"Both {paths[0]} and {paths[1].name} may be {role}. Keep one." if paths else if_none)


def _read_pixel_base(path: Path) -> int:
    try:
        settings = dict(json.loads(read_text(path)))
    except (ValueError, TypeError) as error:
        raise HarnessError(f'{path} must be JSON such as {{"pixel_base": 1}} ({error}).') from None
    for key in settings.keys() - {"pixel_base"}:
        raise unknown(f"setting in {path}", key, ["pixel_base"])
    if settings.get("pixel_base", 0) not in (0, 1):
        raise HarnessError(f"{path}: pixel_base must be 0 or 1.")
    return int(settings.get("pixel_base", 0))
