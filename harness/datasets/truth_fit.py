"""What the boxes, set against the frame, show about how one's own ground truth is meant."""

import numpy as np

Size = tuple[int, int]
_SLACK = 2
"""Pixels by which an annotation may overshoot the frame."""
_LEAST_TRAVEL = 16


def lie_within(boxes: np.ndarray, size: Size) -> bool:
    """Going by their centres, since a target may be partly out of view."""
    return bool((boxes[:, :2] + boxes[:, 2:] / 2 <= size).all())


def could_be_corners(boxes: np.ndarray) -> bool:
    return bool(len(boxes) and (boxes[:, 2:] > boxes[:, :2]).all())


def sign_of_corners(boxes: np.ndarray, size: Size | None) -> str | None:
    """Why x,y,w,h rows that could be x1,y1,x2,y2 seem to be so, if they do."""
    near, far = boxes[:, :2], boxes[:, 2:]
    if size:
        edge = np.add(size, _SLACK)
        leaving, as_corners = (np.count_nonzero((ends > edge).any(axis=1)) for ends in (near + far, far))
        if leaving > 2 * as_corners:
            return f"{leaving} of {len(boxes)} boxes leave the {size[0]} x {size[1]} frame"
    # A far corner travels with the near one. A size does not.
    is_moving = np.ptp(near, axis=0) >= _LEAST_TRAVEL
    travels_along = 2 * np.ptp(far - near, axis=0) < np.ptp(far, axis=0)
    if is_moving.any() and travels_along[is_moving].all():
        return "the box grows by as much as it moves"
    return None


def miss_the_frame(boxes: np.ndarray, size: Size) -> bool:
    """Most lie wholly outside it."""
    return bool(2 * (boxes[:, :2] >= size).any(axis=1).sum() > len(boxes))
