"""VOT's three overlap rules the slow and obvious way, one pixel at a time, as an independent answer."""

import math

from numpy import float32


def corners(row, inset=0):
    if len(row) > 4:
        return list(zip(row[::2], row[1::2], strict=True))
    x, y, w, h = row
    return [(x, y), (x + w - inset, y), (x + w - inset, y + h - inset), (x, y + h - inset)]


def _edges(points):
    return [(*point, *points[index - 1]) for index, point in enumerate(points)]


def bounds(points):
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _ratio(a, b):
    return len(a & b) / len(a | b) if a | b else 0.0


def paint(points, width, height, year):
    pixels = set()
    for row in range(height):
        found = []
        for x, y, x0, y0 in _edges(points):
            if y == y0:
                found += [int(x)] * (year == 2020 and y == row)
            elif min(y, y0) <= row <= max(y, y0) and not (year == 2013 and row == min(y, y0)):
                found.append(int(x + (type(y)(row) - y) / (y0 - y) * (x0 - x)))
        found.sort()
        while len(found) > 1:
            if year == 2013:
                end = width - 1 if found[1] > width else found[1]
            elif found[0] == found[1] and not (year == 2020 and len(found) == 2):
                del found[0]
                continue
            else:
                end = min(found[1] + 1, width)
            pixels |= {(column, row) for column in range(max(found[0], 0), end)}
            del found[:2]
    return pixels


def legacy(first, second, limit, year):
    polygons = [[(float32(x), float32(y)) for x, y in corners(row)] for row in (first, second)]
    boxes = [bounds(points) for points in polygons]
    if year == 2016:
        boxes = [(math.floor(a), math.floor(b), math.ceil(c), math.ceil(d)) for a, b, c, d in boxes]
    if limit:
        boxes = [(max(a, 0), max(b, 0), min(c, limit[0]), min(d, limit[1])) for a, b, c, d in boxes]
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    left, top = float32(min(lefts)), float32(min(tops))
    width, height = int(max(rights) - left) + 1, int(max(bottoms) - top) + 1
    one, other = (float(c - a) * float(d - b) for a, b, c, d in boxes)
    shared = float(min(rights) - max(lefts)) * float(min(bottoms) - max(tops))
    if min(one, other) <= 0 or shared <= 0:
        return 0.0
    moved = [[(x - left, y - top) for x, y in points] for points in polygons]
    if year == 2016:
        moved = [[[math.copysign(int(abs(float(v)) + 0.5), v) for v in point] for point in points] for points in moved]
    return _ratio(*(paint(points, width, height, year) for points in moved))


def modern(first, second, size):
    rows = [[float(round(float(float32(number)))) for number in row] for row in (first, second)]
    boxes = [(r[0], r[1], r[0] + r[2] - 1, r[1] + r[3] - 1) if len(r) == 4 else bounds(corners(r)) for r in rows]
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    left, top, right, bottom = int(min(lefts)), int(min(tops)), int(max(rights)), int(max(bottoms))
    if left >= right or top >= bottom:
        return 1.0
    left, top, right, bottom = max(left, 0), max(top, 0), min(right, size[0] - 1), min(bottom, size[1] - 1)
    if left >= right or top >= bottom:
        return 0.0
    width, height, masks = right - left + 1, bottom - top + 1, []
    for row, (a, b, c, d) in zip(rows, boxes, strict=True):
        if len(row) == 4:
            masks.append(
                {(x, y) for x in range(width) if a <= x + left <= c for y in range(height) if b <= y + top <= d}
            )
        else:
            masks.append(paint([(x - left, y - top) for x, y in corners(row)], width, height, 2020))
    return _ratio(*masks)
