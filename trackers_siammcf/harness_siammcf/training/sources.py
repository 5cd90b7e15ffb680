"""Training data: ImageNet VID, GOT-10k-style video folders, and COCO-format stills."""

import glob
import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

import harness
from harness import files
from harness.formats.region_files import count_mismatch, read_column

SMALLEST_SIDE = 8
MOST_IMAGES_DIGESTED = 2000


@dataclass(frozen=True)
class Track:
    """One object, in the frames of a video or in one still."""

    group: str
    """The video or image. Validation holds out whole groups."""
    folder: Path
    images: list[str]
    frames: np.ndarray
    boxes: np.ndarray


def find_tracks(root: Path) -> list[Track]:
    """Every track under `root`, in any of the three layouts."""
    readers = {"groundtruth.txt": _video_folder, "*instances*.json": _coco, "000000.xml": _imagenet_vid}
    tracks = []
    for pattern, reader in readers.items():
        # Unlike Path.rglob, this follows links, of which training sets are often put together.
        for name in sorted(glob.glob(f"**/{pattern}", root_dir=root, recursive=True)):  # noqa: PTH207
            path = root.absolute() / name
            try:
                tracks += [track for track in map(_without_tiny_boxes, reader(path)) if track.images]
            except (KeyError, TypeError, ValueError, ElementTree.ParseError) as error:
                raise harness.HarnessError(f"{path} cannot be read ({type(error).__name__}: {error}).") from error
    if not tracks:
        raise harness.UsageError(
            f"{root} holds no training data: no video folder with groundtruth.txt, "
            "no COCO instances*.json and no ImageNet VID annotations."
        )
    return tracks


def fingerprint(tracks: list[Track]) -> str:
    """Changes with the boxes or the images, but not when the data is moved or copied.

    ImageNet VID is too large to read at every start, so all images give their size, and an even spread their bytes.
    """
    checksum = hashlib.sha256()
    for track in tracks:
        checksum.update(f"{track.group}{track.images}".encode() + track.boxes.tobytes())
    images = dict.fromkeys((track.folder, name) for track in tracks for name in track.images)
    gap = math.ceil(len(images) / MOST_IMAGES_DIGESTED)
    for place, (folder, name) in enumerate(images):
        path = folder / name
        if not path.is_file():
            raise harness.HarnessError(f"{path} is missing, though the annotations name it.")
        checksum.update(f"{files.digest(path) if place % gap == 0 else path.stat().st_size},".encode())
    return checksum.hexdigest()


def _without_tiny_boxes(track: Track) -> Track:
    kept = np.flatnonzero(np.isfinite(track.boxes).all(axis=1) & (track.boxes[:, 2:] >= SMALLEST_SIDE).all(axis=1))
    return Track(track.group, track.folder, [track.images[i] for i in kept], track.frames[kept], track.boxes[kept])


def _video_folder(path: Path) -> Iterator[Track]:
    folder = path.parent
    frames = harness.ImageFiles.in_folder(folder / "color" if (folder / "color").is_dir() else folder)
    boxes = harness.read_regions(path).boxes.copy()
    if len(boxes) != len(frames):
        raise count_mismatch(path, len(boxes), len(frames), folder.name)
    if (absence := folder / "absence.label").exists():
        boxes[np.flatnonzero(read_column(absence) > 0)] = np.nan
    yield Track(folder.name, frames.folder, list(frames.names), np.arange(len(boxes)), boxes)


def _coco(path: Path) -> Iterator[Track]:
    index = json.loads(path.read_text(encoding="utf-8-sig"))
    names = {image["id"]: image["file_name"] for image in index["images"]}
    split = path.stem.removeprefix("instances_")
    places = [path.parent / "images", path.parent / split, path.parents[1] / split, path.parent]
    folder = next((place for place in places if (place / next(iter(names.values()), "")).is_file()), None)
    if folder is None:
        raise harness.HarnessError(f"The images of {path} are in none of {', '.join(map(str, places))}.")
    for annotation in index["annotations"]:
        if not annotation.get("iscrowd"):
            name = names[annotation["image_id"]]
            yield Track(name, folder, [name], np.zeros(1, int), np.array([annotation["bbox"]], float))


def _imagenet_vid(first: Path) -> Iterator[Track]:
    folder = Path(*("Data" if part == "Annotations" else part for part in first.parent.parts))
    rows = defaultdict(list)
    for path in sorted(first.parent.glob("[0-9]*.xml")):
        for item in ElementTree.parse(path).iter("object"):
            x, y, right, bottom = (
                float(item.findtext(f"bndbox/{key}", "")) for key in ("xmin", "ymin", "xmax", "ymax")
            )
            rows[item.findtext("trackid")].append((int(path.stem), x, y, right - x, bottom - y))
    for table in map(np.array, rows.values()):
        frames = table[:, 0].astype(int)
        yield Track(folder.name, folder, [f"{frame:06d}.JPEG" for frame in frames], frames, table[:, 1:])
