"""For a process that cannot fork: each run gets a deep copy of the tracker, or one that is built again."""

import sys

from harness.errors import HarnessError
from harness.execution.driver import Driver
from harness.execution.job import PlannedRun
from harness.trackers.loading import LoadedTracker
from harness.trackers.state.copies import Snapshot
from harness.trackers.state.imports import forget_all_but


class CopyingDriver(Driver):
    """The first run gets the tracker itself, so that a replay can show whether the copies are true."""

    def __init__(self, loaded: LoadedTracker) -> None:
        super().__init__(loaded)
        self._modules, self._is_used = set(sys.modules), False
        self._rebuilds = loaded.build is not None and not loaded.memory.is_copyable
        try:
            self._built = self._snapshot()
        except HarnessError:
            self._rebuilds = loaded.build is not None
            self._built = self._snapshot()

    def _snapshot(self) -> Snapshot:
        return Snapshot.of(self.loaded.memory, None if self._rebuilds else self.loaded.tracker).copy()

    def add(self, run: PlannedRun) -> None:
        if self._is_used:
            if self._rebuilds:
                self.loaded.close()
            self.loaded.tracker = self._calls.tracker = None  # its memory is needed for the next
            forget_all_but(self._modules)
            copy = self._built.copy().install()
            self.loaded.tracker = self.loaded.build() if self._rebuilds and self.loaded.build else copy
        self._is_used = True
        self.calls_by_width.clear()
        super().add(run)
