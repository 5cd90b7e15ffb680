"""The interface that a tracker implements."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

if TYPE_CHECKING:
    from pathlib import Path

    import numpy as np

FirstRegion = Literal["area", "enclosing", "polygon", "mask", "annotated"]
State = TypeVar("State")


@dataclass(frozen=True)
class Prediction:
    """A region with named numbers, such as a confidence, that are stored beside it."""

    region: Any
    values: Mapping[str, float] = field(default_factory=dict)
    mask: Any = None
    """The target's pixels, where the region is a box around them. `harness track` draws it; it is not scored."""


class Tracker(ABC):
    """Follows one object through a video.

    The keyword arguments of `__init__` are the tracker's parameters. One named `device` is given
    the device that `--device` chose instead. Each run starts from the tracker as `__init__` left it,
    so load models there. `init` may be called again within a run, and must start all state afresh.
    """

    deterministic: bool = False
    """True if the same frames always give the same boxes, so that one repetition is enough."""

    first_region: FirstRegion = "area"
    """What `init` gets for a rotated box: the upright box of the same centre and area, the
    enclosing box, or the `Polygon` itself. Or a `Mask`, or whichever of them was `annotated`."""

    multi_target: bool = False
    """True to follow a video's targets together. `init` then gets, and `update` returns, a dictionary by target."""

    needs: Collection[str] = ()
    """Any of `text`, `depth` and `infrared`. A dataset that lacks one is refused."""

    text: str
    """The target in words, if it `needs` that."""

    channels: Mapping[str, np.ndarray]
    """Those that it `needs`, of the image that is being given. `depth` is H x W, in its files' own numbers."""

    channel_paths: Mapping[str, Path | None]
    """Their files, if it `needs_paths`."""

    needs_paths: bool = False
    """True to find each frame's file in `frame_path`, as a program outside Python may need."""

    frame_path: Path | None = None
    """The file of the image that is being given. None if it has no file of its own, and in a batch."""

    @abstractmethod
    def init(self, image: np.ndarray, box: Any) -> None:
        """Start on `image` (H x W x 3, uint8, RGB) with the target at `box` (0-based `Box`)."""

    @abstractmethod
    def update(self, image: np.ndarray) -> Any:
        """Return the target in the next frame: four numbers, a polygon, a mask, None for absent, or a `Prediction`."""

    def fingerprint(self) -> Mapping[str, str]:
        """What decides the boxes besides source and parameters: `device`, `precision`, `weights`.

        Stored results are continued only while this stays the same.
        """
        return {}

    def close(self) -> None:  # noqa: B027
        """Release what the tracker holds, after a worker's last run.

        A tracker that has this method and starts a program in `__init__` is not copied, and so
        serves many runs.
        """


def has_interface(tracker: object) -> bool:
    """A tracker need not inherit from `Tracker`."""
    return hasattr(tracker, "init") and hasattr(tracker, "update")


class BatchTracker(Tracker, Generic[State]):
    """A tracker that keeps each target in a state object, and so can advance many in one call."""

    batch_size: int = 1
    """How many sequences to advance side by side. At 1 the tracker is run, and timed, as one stream."""

    @abstractmethod
    def start(self, image: np.ndarray, box: Any) -> State:
        """Return the state of a new target."""

    @abstractmethod
    def step(self, states: Sequence[State], images: Sequence[np.ndarray]) -> Sequence[Any]:
        """Advance each state by its image, in place, and return what `update` would for each."""

    def init(self, image: np.ndarray, box: Any) -> None:
        self._state = self.start(image, box)

    def update(self, image: np.ndarray) -> Any:
        return self.step([self._state], [image])[0]


def batch_width(tracker: object) -> int:
    """How many videos it is given at once. What it `needs` comes as attributes, which hold one video's."""
    return max(int(tracker.batch_size), 1) if isinstance(tracker, BatchTracker) and not tracker.needs else 1
