"""LabelMe's JSON, a file for each frame. An object is known by its label and its group id."""

from typing import Any

from harness.formats.annotations.reader import AnnotationFile
from harness.formats.annotations.tracks import Annotations, Shape, from_corners, tracks_of

_OUTLINES = ("rectangle", "polygon", "rotation", "oriented_rectangle")


def read(file: AnnotationFile) -> list[Annotations]:
    if not (isinstance(file.json, dict) and isinstance(shapes := file.json.get("shapes"), list)):
        return []
    outlines = [shape for shape in shapes if (shape.get("shape_type") or "polygon") in _OUTLINES]
    if shapes and not outlines:
        raise ValueError(f"it has a {shapes[0]['shape_type']}, and only rectangles and polygons are read")
    tracks = tracks_of((file.path.stem, _identity(shape), _shape(shape)) for shape in outlines)
    width, height = file.json.get("imageWidth"), file.json.get("imageHeight")
    return [Annotations(tracks, size=(int(width), int(height)) if width and height else None)]


def _identity(shape: dict[str, Any]) -> str:
    return "-".join(str(part) for part in (shape["label"], shape.get("group_id")) if part is not None)


def _shape(shape: dict[str, Any]) -> Shape:
    points = [(float(x), float(y)) for x, y in shape["points"]]
    if shape.get("shape_type") == "rectangle":  # its corners come in the order of drawing
        xs, ys = zip(*points, strict=True)
        return from_corners(min(xs), min(ys), max(xs), max(ys))
    if len(points) < 3:
        raise ValueError("a polygon has fewer than three corners")
    return tuple(number for point in points for number in point)
