"""CVAT's XML: "for video", which lists tracks, and "for images", which lists frames."""

import re
from xml.etree.ElementTree import Element

from harness.formats.annotations.reader import AnnotationFile
from harness.formats.annotations.tracks import (
    Annotations,
    Frame,
    Shape,
    Size,
    Track,
    from_corners,
    image_key,
    tracks_of,
    turn_the_short_way,
    turned,
)

_SHAPES = ("box", "polygon")


def read_video(file: AnnotationFile) -> list[Annotations]:
    root = file.xml
    if root.tag != "annotations" or root.find("track") is None:
        return []
    if len(root.findall("meta/project/tasks/task")) > 1:
        raise ValueError("it holds a project of several tasks. Export each task by itself")
    tracks = {item.attrib["id"]: track for item in root.iterfind("track") if (track := _track(item)).shapes}
    if len(tracks) != sum(any(shape.tag in _SHAPES for shape in item) for item in root.iterfind("track")):
        raise ValueError("two tracks have one id")
    span = _span(root)
    if len(tracks) > 1 and all(_is_one_frame(track, span) for track in tracks.values()):
        tracks = _joined_by_label(root)
    size = next((_size({side.tag: side.text or "" for side in item}) for item in root.iter("original_size")), None)
    shown = span or range(max((int(frame) for track in tracks.values() for frame in track.shapes), default=0) + 1)
    video = image_key(root.findtext("meta//source") or "")
    return [Annotations(tracks, shown, 0, span, size=size, video=video, to_region=_region)]


def read_images(file: AnnotationFile) -> list[Annotations]:
    root = file.xml
    if root.tag != "annotations" or root.find("track") is not None or not (images := root.findall("image")):
        return []
    frames: list[Frame] = [image_key(image.attrib["name"]) for image in images]
    tracks = tracks_of(
        (frame, _identity(shape), _shape(shape))
        for frame, image in zip(frames, images, strict=True)
        for shape in image
        if shape.tag in _SHAPES
    )
    size = _size(images[0].attrib) if "width" in images[0].attrib else None
    # It names a video's frames itself, counting from 0.
    first_number = 0 if re.fullmatch(r"frame_\d{6}", str(frames[0])) and root.find("meta//source") is not None else None
    return [Annotations(tracks, dict.fromkeys(frames), first_number, size=size, to_region=_region)]


def _track(element: Element) -> Track:
    shapes = [(int(shape.attrib["frame"]), shape) for shape in element if shape.tag in _SHAPES]
    track = tracks_of((frame, "", _shape(shape)) for frame, shape in shapes).get("", Track())
    track.hidden = {frame for frame, shape in shapes if shape.get("outside") == "1"}
    if element.find("polygon") is None:  # an export has a polygon for every frame
        track.moves_on = {frame for frame, _ in shapes} - track.hidden
        turn_the_short_way(track)
    return track


def _is_one_frame(track: Track, span: range | None) -> bool:
    first = min(map(int, track.shapes))
    is_ended = first + (span.step if span else 1) in track.hidden or (span is not None and first in span[-1:])
    return is_ended and len(track.shapes) - len(track.hidden) == 1


def _joined_by_label(root: Element) -> dict[str, Track]:
    """Shapes that were drawn frame by frame are exported as tracks of one frame each."""
    return tracks_of(
        (int(shape.attrib["frame"]), track.get("label", ""), _shape(shape))
        for track in root.iterfind("track")
        for shape in track
        if shape.tag in _SHAPES and shape.get("outside") != "1"
    )


def _span(root: Element) -> range | None:
    start, stop = (root.findtext(f"meta//{end}_frame") for end in ("start", "stop"))
    step = re.search(r"step\s*=\s*(\d+)", root.findtext("meta//frame_filter") or "")
    return range(int(start), int(stop) + 1, int(step[1]) if step else 1) if start and stop else None


def _size(sides: dict[str, str]) -> Size:
    return int(sides["width"]), int(sides["height"])


def _identity(shape: Element) -> str:
    ids = (item.text for item in shape.iterfind("attribute") if item.get("name") in ("track_id", "id"))
    return shape.get("track_id") or next(ids, None) or "-".join(filter(None, map(shape.get, ("label", "group_id"))))


def _shape(shape: Element) -> Shape:
    """A polygon's corners, or a box and its angle."""
    if shape.tag == "polygon":
        return tuple(map(float, re.split("[,;]", shape.attrib["points"])))
    corners = (float(shape.attrib[name]) for name in ("xtl", "ytl", "xbr", "ybr"))
    return *from_corners(*corners), float(shape.get("rotation", 0))


def _region(shape: Shape) -> Shape:
    return turned(shape[:4], shape[4], pivot=0.5) if len(shape) == 5 else shape
