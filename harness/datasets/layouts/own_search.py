"""Finds the sequences in a folder of one's own, which has no index."""

import logging
import re
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from harness.datasets.layouts.annotations import PROMPT_FILES
from harness.datasets.layouts.own_masks import mask_folders, parallel_folders
from harness.datasets.layouts.own_settings import SETTINGS_FILE, Settings
from harness.datasets.layouts.own_tracks import ToolFiles, ToolTruth
from harness.errors import HarnessError
from harness.folders import entries, subfolders, unnested
from harness.formats.annotations.reader import DOCUMENT_SUFFIXES, TEXT_SUFFIXES, AnnotationFile
from harness.formats.cells import is_number
from harness.media.frames import image_folder
from harness.media.mask_images import has_masks
from harness.media.video_frames import VIDEO_SUFFIXES
from harness.names import name_key

log = logging.getLogger(__name__)
ABSENCE_FILES = ("full_occlusion.txt", "out_of_view.txt", "absent.txt")
_NO_TRUTH = (*PROMPT_FILES, *ABSENCE_FILES, SETTINGS_FILE)
_TRUTH_NAME = r"(ground_?truth(_?rect)?|gt|annotations?|boxes)"
_TRUTH_SUFFIX = rf"[\W_]+{_TRUTH_NAME}$"
_TRUTH_WORD = r"(ground_?truth(_?rect)?|gt|annos?|annotations?|boxes|labels?)"
_TRUTH_FOLDER = re.compile(rf"{_TRUTH_WORD}|anns?|jsons?|xmls?|yolo|labelme|objtraindata")
_NUMBERED_TARGET = re.compile(r"groundtruth(?:_rect)?\.(\d+)", re.IGNORECASE)


class Found(NamedTuple):
    """What may be a sequence's files. One of each is right."""

    place: Path
    pictures: list[Path]
    truths: list[Path]
    """Files, or folders with a file for each frame."""
    are_masks: bool = False
    track: str | None = None
    """Its id, where the file holds several."""


Sequences = dict[str, Found]


class Search:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._tools = ToolFiles(settings.boxes)

    def sequences(self, root: Path) -> Sequences:
        """One for each track."""
        found = self._in_folder(root)
        if not _has_truth(found):
            groups = self._groups(root)
            loose = [] if found or groups else self._truth_files(root)
            is_flat = loose and not any(map(self._groups, subfolders(root)))
            found = _flat(loose) if is_flat else _merged(groups) or found
        tracks: Sequences = {}
        for name, item in found.items():
            for own_name, own in self._each_track(name, item).items():
                if own_name in tracks or (own_name != name and own_name in found):
                    raise HarnessError(f"A track in {item.truths[0]} and another sequence are both named {own_name}.")
                tracks[own_name] = own
        return tracks

    def tool_truth(self, item: Found) -> ToolTruth | None:
        if item.are_masks or len(item.truths) != 1:
            return None
        return self._tools.truth(item.truths[0], _video_names(item))

    def _each_track(self, name: str, item: Found) -> Sequences:
        with suppress(HarnessError):  # raised again when the sequence is asked for
            if (truth := self.tool_truth(item)) and len(ids := truth.annotations.tracks) > 1:
                names = [re.sub(r"[^\w.-]+", "_", track) for track in ids]
                names = names if len(set(names)) == len(ids) else [str(place + 1) for place in range(len(ids))]
                return {f"{name}-{own}": item._replace(track=track) for own, track in zip(names, ids, strict=True)}
        return {name: item}

    def _in_folder(self, root: Path) -> Sequences:
        places, beside = _places(root), defaultdict(list)
        for path in entries(root, TEXT_SUFFIXES):
            beside[path.stem if path.stem in places else _owner(path.stem, _TRUTH_SUFFIX)].append(path)
        found: Sequences = {}
        for name, paths in sorted(places.items()):
            found |= self._sequences(name, paths, beside[name])
        # MOT's gt/ and YOLO's labels/ are parts of a sequence.
        if any(item.truths and (item.pictures or not _is_truth_folder(item.place)) for item in found.values()):
            return self._with_files_beside(root, found)
        if any(map(_holds_masks, (parallel := parallel_folders(root)).values())):
            return {frames.name: Found(frames, [frames], masks, True) for frames, masks in parallel.items()}
        if _has_plain_truth(itself := self._sequences(root.name, [root], [])):
            return itself
        named = self._with_files_beside(root, found)
        if any(item.truths and item.pictures for item in named.values()):
            return named
        return self._apart(root) or (itself if _has_truth(itself) else found or itself)

    def _with_files_beside(self, root: Path, found: Sequences) -> Sequences:
        """Those with no truth get a file that bears their name, or else an export that names their video."""
        if all(item.truths for item in found.values()):
            return found
        files, documents = _by_owner(self._truth_files(root), set(found)), self._documents(root)

        def truths(name: str, item: Found) -> list[Path]:
            return item.truths or files.get(name) or [path for path in documents if self._names_video(path, item)]

        return {name: item._replace(truths=truths(name, item)) for name, item in found.items()}

    def _names_video(self, path: Path, item: Found) -> bool:
        try:
            return bool(self._tools.named(path, _video_names(item)))
        except HarnessError:  # it may well be theirs
            return True

    def _apart(self, root: Path) -> Sequences:
        """Annotations in a folder of their own, named after frames or videos that lie in or below `root`."""
        folders = list(filter(_is_truth_folder, subfolders(root)))
        truths = [path for folder in folders for path in self._truth_files(folder) + self._frame_folders(folder)]
        level = [root]
        for _ in range(3 if truths else 0):
            found: Sequences = {}
            for folder in level:
                pictured = {name: Found(paths[0], _pictures(paths), []) for name, paths in _places(folder).items()}
                pictured = {name: item for name, item in pictured.items() if item.pictures}
                if (files := _by_owner(truths, set(pictured))).keys() & pictured.keys():
                    if twice := sorted(found.keys() & pictured.keys()):
                        both = f"{found[twice[0]].place} and {pictured[twice[0]].place}"
                        raise HarnessError(f"Both {both} may be the video of {twice[0]}. Keep one.")
                    found |= {name: item._replace(truths=files.get(name, [])) for name, item in pictured.items()}
            if found:
                used = {path for item in found.values() for path in item.truths}
                return _flat([path for path in truths if path not in used]) | found
            level = [inner for folder in level for inner in subfolders(folder) if inner not in folders]
        return {}

    def _groups(self, root: Path) -> dict[Path, Sequences]:
        """The subfolders that hold sequences, as a class's folder does."""
        return {folder: found for folder in subfolders(root) if _has_truth(found := self._in_folder(folder))}

    def _sequences(self, name: str, places: list[Path], truths: list[Path]) -> Sequences:
        """From a folder, videos or both of one name. `truths` lie beside them."""
        place, pictures = places[0], _pictures(places)
        texts = [path for path in entries(place, TEXT_SUFFIXES) if path.name not in _NO_TRUTH]
        targets = {match[1]: path for path in texts if (match := _NUMBERED_TARGET.fullmatch(path.stem))}
        if targets:
            used = {number: path for number, path in targets.items() if path.stat().st_size}
            return {f"{name}-{number}": Found(place, pictures, [path]) for number, path in used.items()}
        truths = truths + _named_truths(texts)
        if masks := list(filter(has_masks, mask_folders(place))):
            if self._settings.masks or not truths:
                return {name: Found(place, pictures, masks, are_masks=True)}
            log.info(
                'The truth of %s is %s. To use %s, set "masks" in %s.', name, truths[0].name, masks[0], SETTINGS_FILE
            )
        if truths or any(map(Path.is_file, places)) or len(pictures) == 1:
            return {name: Found(place, pictures, truths or self._other_truths(name, place, pictures, texts))}
        # With no frames, only a name that says so tells a sequence from a folder of them.
        documents = [path for path in self._documents(place) if re.fullmatch(f"(ir_)?{_TRUTH_WORD}", path.stem.lower())]
        truths = [] if pictures else documents or _named_truths(entries(place / "gt", TEXT_SUFFIXES))
        return {name: Found(place, [], truths)} if truths and not subfolders(place)[1:] else {}

    def _other_truths(self, name: str, place: Path, pictures: list[Path], texts: list[Path]) -> list[Path]:
        others = [path for path in texts if "readme" not in path.name.lower()]
        own = [path for path in others if {path.stem, _owner(path.stem, _TRUTH_SUFFIX)} & {name, pictures[0].stem}]
        if own or (len(others) == 1 and _holds_boxes(others[0]) and not self._tools.may_hold_truth(place)):
            return own or others
        folders = list(filter(_is_truth_folder, subfolders(place)))
        per_frame = [path for path in dict.fromkeys([*folders, place, pictures[0]]) if path.is_dir()]
        return (
            list(filter(self._tools.may_hold_truth, per_frame))
            or self._documents(place)
            or [path for folder in folders for path in _named_truths(entries(folder, TEXT_SUFFIXES))]
            or [path for folder in folders for path in self._documents(folder)]
            or list(filter(_holds_boxes, others))
            or others
        )

    def _documents(self, folder: Path) -> list[Path]:
        paths = [path for path in entries(folder, DOCUMENT_SUFFIXES) if path.name not in _NO_TRUTH]
        return list(filter(self._tools.may_hold_truth, paths))

    def _truth_files(self, folder: Path) -> list[Path]:
        texts = [path for path in entries(folder, TEXT_SUFFIXES) if path.name not in _NO_TRUTH]
        return list(filter(_holds_boxes, texts)) + self._documents(folder)

    def _frame_folders(self, folder: Path) -> list[Path]:
        return list(filter(self._tools.may_hold_truth, subfolders(folder)))


def _places(root: Path) -> dict[str, list[Path]]:
    places = defaultdict(list)
    for path in subfolders(root):
        places[path.name].append(unnested(path))
    for path in entries(root, VIDEO_SUFFIXES):
        places[path.stem].append(path)
    return places


def _pictures(places: list[Path]) -> list[Path]:
    """Frames that were extracted from a video come before it."""
    if images := image_folder(places[0]):
        return [images]
    return [path for path in places if path.is_file()] + entries(places[0], VIDEO_SUFFIXES)


def _video_names(item: Found) -> list[str]:
    return [_name(path) for path in (item.place, *item.pictures)]


def _name(path: Path) -> str:
    return path.name if path.is_dir() else path.stem


def _has_truth(found: Sequences) -> bool:
    return any(item.truths for item in found.values())


def _has_plain_truth(found: Sequences) -> bool:
    return any(item.are_masks or _named_truths(item.truths) for item in found.values())


def _holds_masks(folders: list[Path]) -> bool:
    return any(entries(folder, (".png",)) or not entries(folder) for folder in folders)


def _holds_boxes(path: Path) -> bool:
    return sum(map(is_number, AnnotationFile(path).first_cells)) >= 4


def _is_truth_folder(path: Path) -> bool:
    return bool(_TRUTH_FOLDER.fullmatch(name_key(path.name)))


def _named_truths(paths: list[Path]) -> list[Path]:
    texts = (path for path in paths if path.suffix.lower() in TEXT_SUFFIXES)
    return [path for path in texts if re.fullmatch(_TRUTH_NAME, name_key(path.stem))]


def _owner(stem: str, affix: str = rf"[\W_]+{_TRUTH_WORD}$|^{_TRUTH_WORD}[\W_]+") -> str:
    """`clip` for `clip_gt` and `gt_clip`."""
    return re.sub(affix, "", stem, flags=re.IGNORECASE)


def _by_owner(paths: list[Path], names: set[str]) -> dict[str, list[Path]]:
    owned = defaultdict(list)
    for path in paths:
        owned[_name(path) if _name(path) in names else _owner(_name(path))].append(path)
    return owned


def _flat(truths: list[Path]) -> Sequences:
    """Annotations with no frames, which are enough to score."""
    return {name: Found(paths[0], [], paths) for name, paths in _by_owner(truths, set()).items()}


def _merged(groups: dict[Path, Sequences]) -> Sequences:
    """Nothing if a group is a dataset by itself: the only one, or one with its own settings."""
    if len(groups) < 2 or any((folder / SETTINGS_FILE).exists() for folder in groups):
        return {}
    uses = Counter(name_key(name) for found in groups.values() for name in found)
    is_ambiguous = max(uses.values()) > 1
    return {
        f"{folder.name}-{name}" if is_ambiguous else name: item
        for folder, found in groups.items()
        for name, item in found.items()
    }
