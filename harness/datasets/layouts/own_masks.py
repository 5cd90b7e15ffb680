"""One's own ground truth as a folder of PNG masks."""

import logging
import re
from pathlib import Path

import numpy as np

from harness.datasets.layouts.own_settings import SETTINGS_FILE
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError, SequenceFault
from harness.folders import entries, subfolders
from harness.formats.frame_names import ordered_images
from harness.geometry.label_images import Labels
from harness.geometry.mask import Mask
from harness.geometry.regions import Code, Regions
from harness.media.frames import Frames, ImageFiles
from harness.media.mask_images import (
    COLOURED,
    PLAIN_INDICES,
    VOID,
    Reading,
    brightness,
    numbered_masks,
    read_masks,
    shades,
)
from harness.names import name_key
from harness.wording import listed

log = logging.getLogger(__name__)
_MASKS_NAME = re.compile(r"(gt_?)?masks?|annotations?|labels?|segmentations?|ground_?truth|gt")
_FRAMES_NAME = re.compile(r"(jpeg_?)?images|frames|imgs?")


def mask_folders(folder: Path) -> list[Path]:
    """Going by their names."""
    return [path for path in subfolders(folder) if _MASKS_NAME.fullmatch(name_key(path.name))]


def parallel_folders(root: Path) -> dict[Path, list[Path]]:
    """Each sequence's masks by its frames, where they lie as in DAVIS: `images/<name>/` and `masks/<name>/`."""
    frames = [path for path in subfolders(root) if _FRAMES_NAME.fullmatch(name_key(path.name))]
    masks = mask_folders(root)
    return {
        own: [folder / own.name for folder in masks if (folder / own.name).is_dir()]
        for folder in frames
        for own in subfolders(folder)
    }


def reading_for(setting: str | None) -> Reading:
    return brightness if setting == "binary" else shades


def size_of_masks(folder: Path) -> tuple[int, int]:
    return next(read_masks(entries(folder, (".png",)), reading=shades)).size


def read_mask_truth(name: str, folder: Path, frames: Frames | None, setting: str | None) -> Sequence:
    """`frames` is None if they cannot be opened."""
    first_frame, files = _lined_up(folder, frames)
    paths = list(filter(None, files))
    images = dict(zip(paths, read_masks(paths, frames.size() if frames else None, reading_for(setting)), strict=True))
    targets = {
        str(value): Regions.of(images[path].mask(value) if path else Code.SKIPPED for path in files)
        for value in _objects(images, setting)
    }
    truth, size = next(iter(targets.values())), images[paths[0]].size
    if len(targets) > 1:
        return Sequence(name, truth, size, first_frame=first_frame, targets=targets)
    if truth.is_valid[0] and _fills_the_corners(truth.masks.mask(0), size):
        log.warning("%s is set in all four corners. White is the object: are the masks inverted?", paths[0])
    return Sequence(name, truth, size, first_frame=first_frame, values={"absent": ~truth.is_valid})


def _lined_up(folder: Path, frames: Frames | None) -> tuple[int, list[Path | None]]:
    """The number of the first frame, and each frame's mask if it has one."""
    try:
        ordered = ordered_images(folder)
        if frames is None or len(frames) == len(ordered):
            return _number(ordered[0]), [folder / name for name in ordered]
    except HarnessError as error:
        if frames is None:
            raise SequenceFault(str(error)) from None
    masks = numbered_masks(folder)
    if isinstance(frames, ImageFiles):
        numbers = list(map(_number, frames.names))
    elif 0 in masks:
        numbers = list(range(len(frames)))
    else:
        raise SequenceFault(
            f"{folder} has masks for {len(masks)} of the video's {len(frames)} frames, and their numbers may count "
            "from 0 or from 1. Number them from 0, beginning with the first frame's."
        )
    if strangers := sorted(masks.keys() - set(numbers)):
        raise SequenceFault(f"{masks[strangers[0]]} has the number of none of the {len(frames)} frames.")
    log.warning("%s has masks for %d of %d frames. The others are not scored.", folder, len(masks), len(frames))
    return numbers[0], list(map(masks.get, numbers))


def _number(name: str) -> int:
    return int(re.findall(r"\d+", name)[-1])


def _objects(images: dict[Path, Labels], setting: str | None) -> list[int]:
    """The values that stand for objects."""
    first_with: dict[int, Path] = {}
    for path, labels in images.items():
        for value in np.unique(labels.values).tolist():
            first_with.setdefault(value, path)
    values = sorted(first_with)
    if not values:
        raise SequenceFault(f"All the masks in {next(iter(images)).parent} are blank.")
    if len(values) == 1:
        return values
    as_one = f'put {{"masks": "binary"}} in {SETTINGS_FILE}'
    if values[-1] >= COLOURED:
        raise SequenceFault(
            f"{first_with[values[-1]]} and the masks beside it have {len(values)} colours and no palette. "
            f"If those are objects, save them as palette indices. If all that is bright is one object, {as_one}."
        )
    if len(values) > VOID:
        raise SequenceFault(
            f"{first_with[values[-1]].parent} has over {VOID} values. If they are one object, {as_one}."
        )
    if setting == "objects":
        return values
    indices = [value for value in values if value != VOID]
    if indices[-1] < PLAIN_INDICES and not _is_mostly_white(images):
        return indices
    raise SequenceFault(
        f"{first_with[indices[-1]]} and the masks beside it hold the values {listed(list(map(str, values)))}, which "
        f'may be objects or the shades of one. For one object, {as_one}. For an object each, put "objects".'
    )


def _is_mostly_white(images: dict[Path, Labels]) -> bool:
    """Void pixels are few. Where most that are set are white, white is likely an object."""
    white = sum(labels.mask(VOID).area for labels in images.values())
    return 2 * white > sum(Mask(labels.spans).area for labels in images.values())


def _fills_the_corners(mask: Mask, size: tuple[int, int]) -> bool:
    return bool(np.asarray(mask.in_frame(size))[np.ix_([0, -1], [0, -1])].all())
