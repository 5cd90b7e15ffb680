"""Drivers that leave the caller's tracker, networks and generators as they were."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from harness.evaluation.networks import Networks
from harness.execution.driver import Driver
from harness.execution.job import PlannedRun
from harness.execution.workers.copying_driver import CopyingDriver
from harness.trackers.adapters.wrapping import adapted
from harness.trackers.guest import as_guest, autograd_restorer, process_kept
from harness.trackers.inputs.watch import Unwatched
from harness.trackers.interface import BatchTracker
from harness.trackers.loading import BuiltTracker, check_declarations, load_tracker
from harness.trackers.spec import TrackerSpec, check_is_tracker
from harness.trackers.state.copies import Snapshot
from harness.trackers.state.memory import Memory


@contextmanager
def driver_for(tracker: Any, device: str, seed: int) -> Iterator[Driver]:
    with ExitStack() as stack:
        if isinstance(tracker, str | TrackerSpec) or inspect.isclass(tracker):
            loaded = load_tracker(stack.enter_context(as_guest(TrackerSpec.of(tracker).checked())), device, seed)
            driver = Driver(loaded) if loaded.keeps_own_state else CopyingDriver(loaded)
        else:
            stack.enter_context(process_kept())
            driver = _LiveDriver(tracker)
        yield stack.enter_context(closing(driver))


class _LiveDriver(Driver):
    """Each run gets a copy of the caller's instance, with its networks in evaluation mode."""

    def __init__(self, instance: Any) -> None:
        check_is_tracker(instance)
        package = type(instance).__module__.partition(".")[0]
        check_declarations(tracker := adapted(instance))
        super().__init__(BuiltTracker(tracker, Unwatched(), None, package, isinstance(tracker, BatchTracker)))
        self._networks = networks = Networks(tracker)
        root = tracker, networks.attributes, list(dict.fromkeys(map(type, networks.in_place)))
        memory = Memory(root, package, networks.in_place)
        self._modes = [(layer, layer.training) for top in memory.layers for layer in top.modules()]
        switched = [layer for layer in [*networks.layers, *memory.layers] if _has_own_switch(layer) and layer.training]
        self._original = Snapshot.of(memory, (tracker, networks.attributes, switched))
        self._restore_autograd = autograd_restorer()
        self._has_copy = False

    def add(self, run: PlannedRun) -> None:
        if not (self._has_copy and self.loaded.keeps_own_state):
            self.loaded.tracker = self._calls.tracker = None  # its memory is needed for the next
            for layer, _ in self._modes:  # before they are copied, since some cannot be
                layer.training = False
            self.loaded.tracker, attributes, switched = self._original.copy().install()
            self._networks.prepare(attributes)
            for layer in switched:
                layer.train(False)
            self._restore_autograd()
            self._has_copy = True
            self.calls_by_width.clear()
        super().add(run)

    def close(self) -> None:
        self._networks.rewind()
        self._original.install()
        for layer, was_training in self._modes:
            layer.training = was_training
        super().close()


def _has_own_switch(layer: Any) -> bool:
    """As LeViT's attention has, which prepares a table for evaluation. Another's `train` may be its training loop."""
    train = type(layer).train
    return train is not sys.modules["torch"].nn.Module.train and "mode" in inspect.signature(train).parameters
