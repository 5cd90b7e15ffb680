"""A benchmark harness for single-object visual trackers."""

import importlib
from typing import TYPE_CHECKING, Any

from harness.descriptions import AnnotationFormat, Caveat, Lazy, Paper
from harness.errors import HarnessError, UsageError
from harness.geometry.shapes import Box, Polygon
from harness.hookspecs import hookimpl
from harness.trackers.description import TrackerInfo
from harness.trackers.interface import BatchTracker, Prediction, Tracker
from harness.trackers.parameters import Range, parameters_of
from harness.version import VERSION as __version__

if TYPE_CHECKING:
    from harness.checking.api import check
    from harness.datasets.benchmark import Benchmark, Rules
    from harness.datasets.dataset import open_dataset
    from harness.datasets.layout import Layout
    from harness.datasets.sequence import Sequence
    from harness.execution.api import run
    from harness.fetching import fetch
    from harness.formats.annotations.tracks import Annotations, tracks_of
    from harness.formats.region_files import read_regions
    from harness.geometry.mask import Mask
    from harness.geometry.regions import Regions
    from harness.interchange.exporting import export_results
    from harness.interchange.importing import import_results
    from harness.media.frames import ImageFiles
    from harness.media.video_frames import open_frames
    from harness.metrics.metric import Metric
    from harness.protocols.protocol import Init, Protocol, Start, Update
    from harness.reporting.api import report
    from harness.scaffold.api import new_plugin
    from harness.tuning.api import tune
    from harness.video.render import render
    from harness.video.track import track

# Imported on first use, so that `harness --help` and `harness list` need no numpy.
_HEAVY = {
    "checking.api": ["check"],
    "datasets.benchmark": ["Benchmark", "Rules"],
    "datasets.dataset": ["open_dataset"],
    "media.frames": ["ImageFiles"],
    "datasets.layout": ["Layout"],
    "formats.annotations.tracks": ["Annotations", "tracks_of"],
    "formats.region_files": ["read_regions"],
    "datasets.sequence": ["Sequence"],
    "media.video_frames": ["open_frames"],
    "execution.api": ["run"],
    "fetching": ["fetch"],
    "geometry.mask": ["Mask"],
    "geometry.regions": ["Regions"],
    "interchange.exporting": ["export_results"],
    "interchange.importing": ["import_results"],
    "metrics.metric": ["Metric"],
    "protocols.protocol": ["Init", "Protocol", "Start", "Update"],
    "reporting.api": ["report"],
    "scaffold.api": ["new_plugin"],
    "tuning.api": ["tune"],
    "video.render": ["render"],
    "video.track": ["track"],
}

__all__ = [
    "AnnotationFormat", "Annotations", "BatchTracker", "Benchmark", "Box", "Caveat",
    "HarnessError", "ImageFiles", "Init", "Layout", "Lazy", "Mask", "Metric",
    "Paper", "Polygon", "Prediction", "Protocol", "Range", "Regions", "Rules", "Sequence", "Start", "Tracker",
    "TrackerInfo", "Update", "UsageError", "__version__", "check", "export_results", "fetch", "hookimpl",
    "import_results", "new_plugin", "open_dataset", "open_frames", "parameters_of", "read_regions", "render",
    "report", "run", "track", "tracks_of", "tune",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for module, names in _HEAVY.items():
        if name in names:
            return getattr(importlib.import_module(f"harness.{module}"), name)
    raise AttributeError(f"module 'harness' has no attribute {name!r}")
