"""A tracker that is called directly, on frames with no dataset, and with nothing stored."""

import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from harness import registry
from harness.arguments import checked_device
from harness.errors import HarnessError
from harness.geometry.shapes import Region
from harness.media.frames import Frames
from harness.trackers.calls import Calls
from harness.trackers.failures import failure_line
from harness.trackers.guest import as_guest
from harness.trackers.interface import Prediction
from harness.trackers.loading import load_tracker
from harness.trackers.spec import TrackerSpec

Step = tuple[np.ndarray, dict[str, Prediction]]
"""An image, and each target in it."""


@contextmanager
def contained(complaint: str) -> Iterator[None]:
    """Around a tracker's own code: what it prints is no result, and what it raises becomes one line."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except HarnessError:
        raise
    except (Exception, SystemExit) as error:
        raise HarnessError(f"{complaint}: {failure_line(error)}") from error


@contextmanager
def opened(spec: TrackerSpec, device: str, seed: int = 0) -> Iterator[Any]:
    registry.described("tracker")  # plugins imported as a guest would be forgotten, while the registry kept them
    with as_guest(spec) as own:
        with contained(f"{spec.text} cannot be loaded"):
            loaded = load_tracker(own, checked_device(device).split(",")[0], seed)
        try:
            yield loaded.tracker
        finally:
            if loaded.can_close:
                with contained(f"{spec.text} failed to close"):
                    loaded.tracker.close()


def follow(tracker: Any, frames: Frames, regions: Mapping[str, Region], text: str = "") -> Iterator[Step]:
    """Each image with the targets in it, which for the first image are `regions`. Several only for a `multi_target`.

    The tracker gets copies, so that what it draws or keeps is its own.
    """
    calls = Calls(tracker)
    with tempfile.TemporaryDirectory(prefix="harness-frames-") as scratch:
        for index, image in enumerate(frames):
            shown = calls.shown(image.copy(), frames, index, lambda: Path(scratch))
            with contained(f"The tracker failed on frame {index + 1}"):
                if index == 0:
                    following = calls.start(shown, regions, text)
                answers = calls.step([following], [shown])[0] if index else map(Prediction, regions.values())
            yield image, dict(zip(regions, answers, strict=True))
