"""The targets that a served tracker follows, in the order in which they were given."""

from collections.abc import Callable
from typing import Any

from harness.geometry.shapes import ABSENT, Region
from harness.trackers.calls import Calls, Following, Shown
from harness.trackers.interface import Prediction


class Targets:
    """A tracker takes no new target on its way, so those that start later get one of their own, as in a run."""

    def __init__(self, tracker: Any, load_another: Callable[[], Any]) -> None:
        self._trackers, self._load_another = [Calls(tracker)], load_another
        self._groups: list[Following] = []
        self._ids: list[str] = []

    def __len__(self) -> int:
        return len(self._ids)

    def clear(self) -> None:
        self._groups, self._ids = [], []

    def add(self, shown: Shown, regions: list[Region]) -> list[Prediction]:
        """One whose region is empty gives the tracker nothing to follow, and stays absent."""
        new = {str(number): region for number, region in enumerate(regions, len(self) + 1)}
        self._ids += new
        if visible := {target: region for target, region in new.items() if region.is_valid}:
            if len(self._groups) == len(self._trackers):
                self._trackers.append(Calls(self._load_another()))
            self._groups.append(self._trackers[len(self._groups)].start(self._own(shown), visible))
        return list(map(Prediction, regions))

    def follow(self, shown: Shown) -> list[Prediction]:
        found: dict[str, Prediction] = {}
        for calls, group in zip(self._trackers, self._groups, strict=False):
            [predictions] = calls.step([group], [self._own(shown)])
            found |= zip(group.given, predictions, strict=True)
        return [found.get(target, Prediction(ABSENT)) for target in self._ids]

    @staticmethod
    def _own(shown: Shown) -> Shown:
        """What one tracker draws on a frame, the next must not see."""
        channels = {name: pixels.copy() for name, pixels in shown.channels.items()}
        return shown._replace(image=shown.image.copy(), channels=channels)
