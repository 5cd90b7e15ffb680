"""Overlap by exact areas."""

import numpy as np

from harness.geometry.regions import Regions

Size = tuple[int, int]
FAR = 1e30
"""Coordinates are cut to this, so that areas stay finite and single precision holds them."""


def exact_overlap(first: Regions, second: Regions, limit: Size | None) -> np.ndarray:
    """Intersection over union, inside [0, X] x [0, Y] if there is a limit. An invalid region gives 0."""
    valid, are_boxes = first.is_valid & second.is_valid, first.is_box & second.is_box
    upright, rotated, overlaps = valid & are_boxes, valid & ~are_boxes, np.zeros(len(first))
    overlaps[upright] = _of_boxes(first.boxes[upright], second.boxes[upright], limit)
    if rotated.any():
        overlaps[rotated] = _of_polygons(first.corners[rotated], second.corners[rotated], limit)
    return overlaps


def ratio_of_union(shared: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    union = first + second - shared
    return np.minimum(np.divide(shared, union, out=np.zeros(len(union)), where=union > 0), 1.0)


def _of_boxes(first: np.ndarray, second: np.ndarray, limit: Size | None) -> np.ndarray:
    boxes = np.stack([first, second])
    low, sides = boxes[..., :2], boxes[..., 2:]
    with np.errstate(over="ignore"):
        high = low + sides
    if limit or np.abs(boxes).max(initial=0) > FAR:
        low, high = (np.clip(corner, *((0, limit) if limit else (-FAR, FAR))) for corner in (low, high))
        sides = high - low
    shared = np.maximum(np.minimum(*high) - np.maximum(*low), 0)
    areas = sides[..., 0] * sides[..., 1]
    return ratio_of_union(shared[:, 0] * shared[:, 1], *areas)


def _of_polygons(first: np.ndarray, second: np.ndarray, limit: Size | None) -> np.ndarray:
    import shapely

    a, b = (shapely.make_valid(shapely.polygons(np.clip(corners, -FAR, FAR))) for corners in (first, second))
    if limit:
        a, b = (shapely.intersection(shapes, shapely.box(0, 0, *limit)) for shapes in (a, b))
    return ratio_of_union(shapely.area(shapely.intersection(a, b)), shapely.area(a), shapely.area(b))
