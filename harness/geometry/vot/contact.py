"""A test for plain overlap that needs no arrays, for live runs, which ask once a frame."""

import math

from harness.geometry.shapes import Box, Polygon, Region

# No rule's rounding moves an outline by more than these allow.
_MARGIN = 1.0
_SHARED_SIDE = 3.0
# Past this, single precision and the toolkit's test of the ratio of areas come into play.
_REACH = 10_000.0


def clearly_overlap(first: Region, second: Region, size: tuple[int, int] | None) -> bool:
    """True only if every rule gives an overlap above 0. False decides nothing."""
    a, b = _core(first), _core(second)
    if a is None or b is None:
        return False
    left, top, right, bottom = max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])
    if size:
        left, top, right, bottom = max(left, 0), max(top, 0), min(right, size[0] - 1), min(bottom, size[1] - 1)
    return right - left > _SHARED_SIDE and bottom - top > _SHARED_SIDE


def _core(region: Region) -> tuple[float, float, float, float] | None:
    """Left, top, right and bottom of a box that lies well inside a box or a convex quadrilateral."""
    if isinstance(region, Box):
        x, y, w, h = region
        is_near = -_REACH < x < x + w < _REACH and -_REACH < y < y + h < _REACH
        return (x, y, x + w, y + h) if is_near else None
    if not isinstance(region, Polygon) or len(region.points) != 4:
        return None
    (x0, y0), (x1, y1), (x2, y2), (x3, y3) = region.points
    if not math.hypot(x0, y0, x1, y1, x2, y2, x3, y3) < _REACH:
        return None
    x, y = (x0 + x1 + x2 + x3) / 4, (y0 + y1 + y2 + y3) / 4
    w, h = abs(x2 - x0) + abs(x3 - x1), abs(y2 - y0) + abs(y3 - y1)
    if (x2 - x0) * (y3 - y1) < (y2 - y0) * (x3 - x1):
        x1, y1, x3, y3 = x3, y3, x1, y1
    edges = (
        (x0, y0, x1 - x0, y1 - y0),
        (x1, y1, x2 - x1, y2 - y1),
        (x2, y2, x3 - x2, y3 - y2),
        (x3, y3, x0 - x3, y0 - y3),
    )
    scale, last_dx, last_dy = math.inf, x0 - x3, y0 - y3
    for start_x, start_y, dx, dy in edges:
        if last_dx * dy <= last_dy * dx:
            return None
        room = dx * (y - start_y) - dy * (x - start_x) - _MARGIN * (abs(dx) + abs(dy))
        scale, last_dx, last_dy = min(scale, room / (abs(dx) * h + abs(dy) * w)), dx, dy
    return x - scale * w, y - scale * h, x + scale * w, y + scale * h
