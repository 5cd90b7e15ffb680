"""One tracker through a stream of frames, with no dataset and nothing kept."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from harness.execution.driver import first_region
from harness.geometry.shapes import Region, as_region
from harness.tracker import Prediction

Step = tuple[np.ndarray, Prediction]


def follow(tracker: Any, images: Iterable[np.ndarray], region: Region) -> Iterator[Step]:
    """Each image with the target in it, which for the first image is `region`.

    The tracker gets copies, so that what it draws or keeps is its own.
    """
    for index, image in enumerate(images):
        if index == 0:
            tracker.init(image.copy(), first_region(region, getattr(tracker, "first_region", "area")))
            yield image, Prediction(region)
        else:
            yield image, as_prediction(tracker.update(image.copy()))


def as_prediction(output: Any) -> Prediction:
    answer = output if isinstance(output, Prediction) else Prediction(output)
    return Prediction(as_region(answer.region), {name: float(value) for name, value in answer.values.items()})
