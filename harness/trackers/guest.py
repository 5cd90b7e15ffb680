"""Runs a tracker in the caller's own process, and leaves that process as it was."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from harness.trackers.seeding import generators_kept
from harness.trackers.spec import TrackerSpec
from harness.trackers.state.copies import borrowed
from harness.trackers.state.imports import fresh_imports


@contextmanager
def as_guest(spec: TrackerSpec) -> Iterator[TrackerSpec]:
    """Yield the SPEC to load, which holds a copy of whatever the caller gave."""
    with ExitStack() as stack:
        stack.enter_context(process_kept())
        stack.enter_context(fresh_imports())
        if given := spec.given:
            copy = stack.enter_context(borrowed(given.tracker, given.package))
            spec = replace(spec, given=replace(given, tracker=copy))
        yield spec


@contextmanager
def process_kept() -> Iterator[None]:
    """Afterwards the working directory, the environment, the generators and autograd's switch are as they were."""
    with ExitStack() as stack:
        stack.callback(os.chdir, Path.cwd())
        stack.callback(_restore_environment, dict(os.environ))
        stack.enter_context(generators_kept())
        stack.callback(autograd_restorer())
        yield


def autograd_restorer() -> Callable[[], None]:
    """Trackers call `torch.set_grad_enabled(False)`, and leave it so."""
    was_on = "torch" not in sys.modules or sys.modules["torch"].is_grad_enabled()

    def restore() -> None:
        if torch := sys.modules.get("torch"):
            torch.set_grad_enabled(was_on)

    return restore


def _restore_environment(before: dict[str, str]) -> None:
    for name in os.environ.keys() - before.keys():
        del os.environ[name]
    os.environ.update(before.items() - os.environ.items())


@contextmanager
def limited_threads(threads: int) -> Iterator[None]:
    """As in a new worker, since the number of threads can change sums in their last digit."""
    import cv2
    import threadpoolctl

    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
        stack.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(threads)
        stack.enter_context(threadpoolctl.threadpool_limits(threads))
        yield
