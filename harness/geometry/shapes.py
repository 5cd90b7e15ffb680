"""Single regions, in 0-based pixels. A box's far corner is (x + w, y + h)."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Union

if TYPE_CHECKING:
    from harness.geometry.mask import Mask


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


Region = Union[Box, Polygon, "Mask"]  # by name, since a mask needs NumPy and listing trackers must not
ABSENT = Box(0.0, 0.0, 0.0, 0.0)


def region_from_numbers(numbers: list[float]) -> Box | Polygon:
    if len(numbers) == 4:
        return Box(*numbers)
    if len(numbers) < 6 or len(numbers) % 2:
        raise ValueError(f"{len(numbers)} numbers are neither a box nor a polygon")
    return Polygon(tuple(zip(numbers[::2], numbers[1::2], strict=True)))


def as_region(answer: Any) -> Region:
    """A tracker's answer: four numbers, corners (flat or in pairs), a shapely polygon, a mask, or None for absent."""
    if isinstance(answer, tuple | list) and len(answer) == 4 and all(isinstance(n, float | int) for n in answer):
        return Box(*map(float, answer))
    if answer is None:
        return ABSENT

    import numpy as np

    from harness.geometry.mask import Mask

    if isinstance(answer, Mask):
        return answer
    if len(sides := [side for side in getattr(answer, "shape", ()) if side != 1]) == 2 and min(sides) > 4:
        if hasattr(answer, "detach"):  # NumPy has no bfloat16
            answer = answer.detach().cpu().float() if answer.is_floating_point() else answer.cpu()
        pixels = np.asarray(answer).reshape(sides)
        if pixels.dtype != bool and (
            pixels.max() not in (0, 1, 255) or ((pixels != 0) & (pixels != pixels.max())).any()
        ):
            raise TypeError(
                "A mask must be bool, or 0 and 1, or 0 and 255. Threshold scores first, as in `logits > 0`."
            )
        return Mask.of(pixels)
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
        raise TypeError(
            f"A tracker must return x, y, w, h, a polygon, an H x W mask or None, not {answer!r}."
        ) from error
