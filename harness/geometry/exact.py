"""Overlap by exact areas."""

import numpy as np

from harness.geometry.regions import Regions


def exact_overlap(first: Regions, second: Regions, limit: tuple[int, int] | None) -> np.ndarray:
    """Intersection over union of valid regions, clipped to [0, X] x [0, Y] if there is a limit."""
    upright = first.is_box & second.is_box
    overlaps = np.empty(len(first))
    overlaps[upright] = _of_boxes(first.boxes[upright], second.boxes[upright], limit)
    if not upright.all():
        overlaps[~upright] = _of_polygons(first.corners[~upright], second.corners[~upright], limit)
    return overlaps


def ratio_of_union(shared: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    union = first + second - shared
    return np.minimum(np.divide(shared, union, out=np.zeros(len(union)), where=union > 0), 1.0)


def _of_boxes(first: np.ndarray, second: np.ndarray, limit: tuple[int, int] | None) -> np.ndarray:
    boxes = np.stack([first, second])
    low, sides = boxes[..., :2], boxes[..., 2:]
    high = low + sides
    if limit:
        low, high = np.clip(low, 0, limit), np.clip(high, 0, limit)
        sides = high - low
    shared = np.maximum(np.minimum(*high) - np.maximum(*low), 0)
    areas = sides[..., 0] * sides[..., 1]
    return ratio_of_union(shared[:, 0] * shared[:, 1], *areas)


def _of_polygons(first: np.ndarray, second: np.ndarray, limit: tuple[int, int] | None) -> np.ndarray:
    import shapely

    a, b = (shapely.make_valid(shapely.polygons(corners)) for corners in (first, second))
    if limit:
        a, b = (shapely.intersection(shapes, shapely.box(0, 0, *limit)) for shapes in (a, b))
    return ratio_of_union(shapely.area(shapely.intersection(a, b)), shapely.area(a), shapely.area(b))
