"""The hooks. A plugin is a module, named in the entry-point group `harness`, that implements some.

Each returns a list of things with a `name`, and mostly a `summary`. A `Lazy` may stand in for a protocol,
an executor or a command.
"""

from collections.abc import Iterable
from typing import Any

import pluggy

hookspec = pluggy.HookspecMarker("harness")
hookimpl = pluggy.HookimplMarker("harness")


@hookspec
def harness_trackers() -> Iterable[Any] | None:
    """Return `TrackerInfo` descriptions."""


@hookspec
def harness_adapters() -> Iterable[Any] | None:
    """Return an `Adapter` for each toolkit whose trackers run as they are."""


@hookspec
def harness_datasets() -> Iterable[Any] | None:
    """Return `Benchmark` descriptions."""


@hookspec
def harness_annotation_formats() -> Iterable[Any] | None:
    """Return an `AnnotationFormat` for each tool whose files `--dataset folder` reads."""


@hookspec
def harness_protocols() -> Iterable[Any] | None:
    """Return `Protocol` instances."""


@hookspec
def harness_metrics() -> Iterable[Any] | None:
    """Return `Metric` descriptions."""


@hookspec
def harness_papers() -> Iterable[Any] | None:
    """Return a `Paper` for each table of scores to quote."""


@hookspec
def harness_executors() -> Iterable[Any] | None:
    """Return `Executor` classes."""


@hookspec
def harness_commands() -> Iterable[Any] | None:
    """Return a `Lazy` for each click command or group."""
