"""For a process that cannot fork: each run gets a deep copy of the tracker, or one that is built again."""

import sys

from harness.errors import HarnessError
from harness.execution.driver import Driver
from harness.execution.job import PlannedRun
from harness.trackers.loading import BuiltTracker
from harness.trackers.portable import costs
from harness.trackers.state.copies import Snapshot
from harness.trackers.state.imports import forget_all_but


class CopyingDriver(Driver):
    """The first run gets the tracker itself, so that a replay can show whether the copies are true."""

    def __init__(self, loaded: BuiltTracker) -> None:
        super().__init__(loaded)
        self._gpu_bytes_built, self._gpu_bytes_spare = _gpu_bytes(), 0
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
        if self.loaded.has_own_process and (cuda := costs.used_cuda()):
            self._gpu_bytes_spare = _gpu_bytes() - self._gpu_bytes_built
            cuda.reset_peak_memory_stats()
        self.calls_by_width.clear()
        super().add(run)

    def peaks(self) -> dict[str, int]:
        """Without the spare copies, which cannot be told apart in the host's memory."""
        on_host = costs.host_peak() if self._rebuilds or self._gpu_bytes_built else {}
        return on_host | costs.gpu_peak(self._gpu_bytes_spare)


def _gpu_bytes() -> int:
    cuda = costs.used_cuda()
    return cuda.memory_allocated() if cuda else 0
