"""A benchmark harness for single-object visual trackers."""

import importlib
from typing import TYPE_CHECKING, Any

from harness.descriptions import Lazy, TrackerInfo
from harness.errors import HarnessError, UsageError
from harness.geometry.shapes import Box, Polygon
from harness.hookspecs import hookimpl
from harness.parameters import Range, parameters_of
from harness.tracker import BatchTracker, Prediction, Tracker
from harness.version import VERSION as __version__

if TYPE_CHECKING:
    from harness.datasets.benchmark import Benchmark, Rules
    from harness.datasets.dataset import Layout, open_dataset
    from harness.datasets.frames import ImageFiles
    from harness.datasets.region_files import read_regions
    from harness.datasets.sequence import Sequence
    from harness.execution.api import run
    from harness.geometry.regions import Regions
    from harness.metrics.metric import Metric
    from harness.protocols.protocol import Init, Protocol, Start, Update
    from harness.reporting.api import report

# Imported on first use, so that `harness --help` and `harness list` need no numpy.
_HEAVY = {
    "Benchmark": "datasets.benchmark",
    "Rules": "datasets.benchmark",
    "Layout": "datasets.dataset",
    "open_dataset": "datasets.dataset",
    "ImageFiles": "datasets.frames",
    "read_regions": "datasets.region_files",
    "Sequence": "datasets.sequence",
    "run": "execution.api",
    "Regions": "geometry.regions",
    "Metric": "metrics.metric",
    "Init": "protocols.protocol",
    "Protocol": "protocols.protocol",
    "Start": "protocols.protocol",
    "Update": "protocols.protocol",
    "report": "reporting.api",
}

__all__ = [
    "BatchTracker", "Benchmark", "Box", "HarnessError", "ImageFiles", "Init", "Layout", "Lazy", "Metric",
    "Polygon", "Prediction", "Protocol", "Range", "Regions", "Rules", "Sequence", "Start", "Tracker",
    "TrackerInfo", "Update", "UsageError", "__version__", "hookimpl", "open_dataset", "parameters_of",
    "read_regions", "report", "run",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _HEAVY:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    return getattr(importlib.import_module(f"harness.{_HEAVY[name]}"), name)
