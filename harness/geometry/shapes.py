"""Single regions, in 0-based pixels. A box's far corner is (x + w, y + h)."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple


class Box(NamedTuple):
    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, centre_x: float, centre_y: float, w: float, h: float) -> "Box":
        return cls(centre_x - w / 2, centre_y - h / 2, w, h)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def points(self) -> tuple[tuple[float, float], ...]:
        x, y, w, h = self
        return (x, y), (x + w, y), (x + w, y + h), (x, y + h)

    @property
    def numbers(self) -> tuple[float, ...]:
        return tuple(self)

    @property
    def is_valid(self) -> bool:
        return all(map(math.isfinite, self)) and self.w > 0 and self.h > 0

    def enclosing_box(self) -> "Box":
        return self

    def area_preserving_box(self) -> "Box":
        return self


@dataclass(frozen=True)
class Polygon:
    """A rotated box, or any other outline, by its corners in order."""

    points: tuple[tuple[float, float], ...]

    @property
    def centre(self) -> tuple[float, float]:
        xs, ys = zip(*self.points, strict=True)
        return sum(xs) / len(xs), sum(ys) / len(ys)

    @property
    def numbers(self) -> tuple[float, ...]:
        return tuple(value for point in self.points for value in point)

    @property
    def is_valid(self) -> bool:
        return all(map(math.isfinite, self.numbers)) and self.enclosing_box().is_valid

    def enclosing_box(self) -> Box:
        xs, ys = zip(*self.points, strict=True)
        return Box(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))

    def area_preserving_box(self) -> Box:
        """The upright box with this centre and area, and the enclosing box's aspect ratio."""
        import shapely

        outer = self.enclosing_box()
        shrink = math.sqrt(shapely.make_valid(shapely.Polygon(self.points)).area / (outer.w * outer.h))
        return Box.around(*self.centre, outer.w * shrink, outer.h * shrink)


Region = Box | Polygon


def region_from_numbers(numbers: list[float]) -> Region:
    if len(numbers) == 4:
        return Box(*numbers)
    if len(numbers) < 6 or len(numbers) % 2:
        raise ValueError(f"{len(numbers)} numbers are neither a box nor a polygon")
    return Polygon(tuple(zip(numbers[::2], numbers[1::2], strict=True)))


def as_region(answer: Any) -> Region:
    """A tracker's answer as a region: four numbers, corners (flat or in pairs), or a shapely polygon."""
    if isinstance(answer, tuple | list) and len(answer) == 4 and all(isinstance(n, float | int) for n in answer):
        return Box(*map(float, answer))

    import numpy as np

    try:
        if hasattr(answer, "exterior"):
            corners = answer.exterior.coords[:-1] or [math.nan] * 4
        else:
            corners = answer.points if isinstance(answer, Polygon) else answer
        numbers = np.asarray(corners.tolist() if hasattr(corners, "tolist") else corners, dtype=float)
        numbers = numbers.squeeze()
        if numbers.ndim != 1 and (numbers.shape[1:] != (2,) or len(numbers) < 3):
            raise ValueError("neither a row of numbers nor three points or more")
        return region_from_numbers(numbers.ravel().tolist())
    except (TypeError, ValueError) as error:
        raise TypeError(f"A tracker must return x, y, w, h or a polygon, not {answer!r}.") from error
