"""Whether a tracker's fast path finds the target where float32 on a CPU does, crop by crop."""

import copy
from collections.abc import Iterator
from typing import Any
from unittest import mock

import numpy as np
import torch

from harness.datasets.dataset import Dataset
from harness.geometry.shapes import Box, as_region
from harness.torchkit.crops import Cropper
from harness.trackers.loading import load_tracker
from harness.trackers.spec import TrackerSpec

LATER_FRAMES = (1, 2, 3, 4)
PIXELS = 3

Opening = tuple[np.ndarray, Box, list[np.ndarray]]
"""A frame, its true box, and the frames that follow."""


def agreement(spec: str, dataset: Dataset, device: str, starts: int, precision: str = "auto") -> dict[str, Any]:
    """Each frame is searched from a state fresh from the ground truth, so that both see the same crops."""
    exact, fast = _load(f"{spec}:precision=float32", "cpu"), _load(f"{spec}:precision={precision}", device)
    openings, largest = list(_openings(dataset, starts)), [0.0]
    for layer in exact.network.modules():
        layer.register_forward_hook(lambda _, __, output: largest.append(_magnitude(output)))
    expected, zooms = _centres(exact, openings, 1)
    found = {"alone": _centres(fast, openings, 1)[0]}
    if fast.batch_size > 1:
        found["batched"] = _centres(fast, openings, fast.batch_size)[0]

    def near(centres: np.ndarray) -> int:
        with np.errstate(invalid="ignore"):
            return int(((np.hypot(*((centres - expected) * zooms).T) <= PIXELS) | (centres == expected).all(1)).sum())

    return {
        "precision": fast.precision,
        "crops": len(expected),
        **{f"within_{PIXELS}_px_{name}": near(centres) for name, centres in found.items()},
        "not_a_number": sum(int(np.isnan(centres).any(1).sum()) for centres in found.values()),
        "largest_float32_activation": round(max(largest), 1),
    }


def _load(spec: str, device: str) -> Any:
    return load_tracker(TrackerSpec.parse(spec), device).tracker


def _magnitude(output: object) -> float:
    return float(output.abs().max()) if isinstance(output, torch.Tensor) else 0.0


def _openings(dataset: Dataset, starts: int) -> Iterator[Opening]:
    for sequence, frames in map(dataset.load, dataset.names):
        for first in np.linspace(0, len(sequence) - 1 - max(LATER_FRAMES), starts, dtype=int).tolist():
            box = sequence.truth.region(first).area_preserving_box()
            yield frames.read(first), box, [frames.read(first + later) for later in LATER_FRAMES]


def _centres(tracker: Any, openings: list[Opening], batch: int) -> tuple[np.ndarray, np.ndarray]:
    """Where it finds the target in each later frame, and the pixels of that crop to one of the frame."""
    states, images, centres, zooms = [], [], list[tuple[float, float]](), []
    for image, box, later in openings:
        state = tracker.start(image, box)
        states += [copy.deepcopy(state) for _ in later]
        images += later
    for first in range(0, len(states), batch):
        with mock.patch.object(Cropper, "pack", autospec=True, side_effect=Cropper.pack) as pack:
            centres += map(_centre, tracker.step(states[first : first + batch], images[first : first + batch]))
        cropper, window, *_ = pack.call_args_list[0].args
        zooms.append(cropper.side / np.array(window.boxes[0][2:]))
    return np.array(centres), np.array(zooms)


def _centre(answer: Any) -> tuple[float, float]:
    """Infinite for a target that is said to be absent, and not a number after an overflow."""
    if not np.isfinite(list(answer.values.values())).all():
        return np.nan, np.nan
    box = as_region(answer.region).enclosing_box()
    return box.centre if box.is_valid else (np.inf, np.inf)
