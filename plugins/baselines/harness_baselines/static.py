from typing import Any

import harness


class Static(harness.Tracker):
    """Never moves: the floor that any tracker must beat."""

    deterministic = True

    def init(self, image: Any, box: harness.Box) -> None:
        self.box = box

    def update(self, image: Any) -> harness.Box:
        return self.box
