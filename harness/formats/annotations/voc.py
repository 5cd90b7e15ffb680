"""Pascal VOC's XML, a file for each frame, as LabelImg, DarkLabel and ImageNet VID have it."""

from xml.etree.ElementTree import Element

from harness.formats.annotations.reader import AnnotationFile
from harness.formats.annotations.tracks import Annotations, Shape, from_corners, tracks_of


def read(file: AnnotationFile) -> list[Annotations]:
    if file.xml.tag != "annotation":
        return []
    tracks = tracks_of((file.path.stem, _identity(item), _box(item)) for item in file.xml.iterfind("object"))
    width, height = (int(float(file.xml.findtext(f"size/{side}") or 0)) for side in ("width", "height"))
    return [Annotations(tracks, size=(width, height) if width and height else None)]


def _identity(item: Element) -> str:
    return "-".join(text.strip() for tag in ("name", "trackid", "id") if (text := item.findtext(tag)))


def _box(item: Element) -> Shape:
    sides = {side.tag: side.text or "" for side in item.iterfind("bndbox/*")}
    return from_corners(*(float(sides[name]) for name in ("xmin", "ymin", "xmax", "ymax")))
