"""Overlap by exact areas."""

import numpy as np

from harness.geometry.regions import Regions

Size = tuple[int, int]
FAR = 1e30
"""Coordinates are cut to this, so that areas stay finite and single precision holds them."""
_FAR_CORNER = 1e8
"""Polygons are cut sooner, as GEOS cannot untangle one whose corners differ by many more digits."""


def exact_overlap(first: Regions, second: Regions, limit: Size | None) -> np.ndarray:
    """Intersection over union, inside [0, X] x [0, Y] if there is a limit. An invalid region gives 0."""
    valid, are_boxes = first.is_valid & second.is_valid, first.is_box & second.is_box
    if (upright := valid & are_boxes).all():
        return _of_boxes(first.boxes, second.boxes, limit)
    rotated, overlaps = valid & ~are_boxes, np.zeros(len(first))
    overlaps[upright] = _of_boxes(first.boxes.compress(upright, 0), second.boxes.compress(upright, 0), limit)
    if rotated.any():
        overlaps[rotated] = _of_polygons(first.corners[rotated], second.corners[rotated], limit)
    return overlaps


def ratio_of_union(shared: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    union = first + second - shared
    return np.minimum(np.divide(shared, union, out=np.zeros(len(union)), where=union > 0), 1.0)


def _of_boxes(first: np.ndarray, second: np.ndarray, limit: Size | None) -> np.ndarray:
    boxes = np.array([first.T, second.T], order="C")
    low, sides = boxes[:, :2], boxes[:, 2:]
    with np.errstate(over="ignore"):
        high = low + sides
    if limit or np.abs(boxes).max(initial=0) > FAR:
        bounds = (0, np.array(limit)[:, None]) if limit else (-FAR, FAR)
        low, high = (np.clip(corner, *bounds) for corner in (low, high))
        sides = high - low
    shared, areas = np.maximum(np.minimum(high[0], high[1]) - np.maximum(low[0], low[1]), 0), sides[:, 0] * sides[:, 1]
    return ratio_of_union(shared[0] * shared[1], areas[0], areas[1])


def _of_polygons(first: np.ndarray, second: np.ndarray, limit: Size | None) -> np.ndarray:
    import shapely

    def only_areas(shapes: np.ndarray) -> np.ndarray:
        """Untangling and clipping can leave stray lines beside an area, and GEOS fails on some such mixtures."""
        is_mixed = shapely.get_type_id(shapes) == shapely.GeometryType.GEOMETRYCOLLECTION
        shapes[is_mixed] = shapely.buffer(shapes[is_mixed], 0)
        return shapes

    outlines = (shapely.polygons(np.clip(corners, -_FAR_CORNER, _FAR_CORNER)) for corners in (first, second))
    a, b = (only_areas(shapely.make_valid(shapes)) for shapes in outlines)
    if limit:
        a, b = (only_areas(shapely.intersection(shapes, shapely.box(0, 0, *limit))) for shapes in (a, b))
    return ratio_of_union(shapely.area(shapely.intersection(a, b)), shapely.area(a), shapely.area(b))
