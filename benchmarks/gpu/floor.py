"""The time that a tracker's arithmetic alone would take, at the best rate that the device shows."""

import time

import torch
from torch.utils.flop_counter import FlopCounterMode

from harness.datasets.dataset import Dataset
from harness.trackers.loading import load_tracker
from harness.trackers.spec import TrackerSpec


def operations_a_frame(spec: str, dataset: Dataset) -> int:
    """Of its convolutions and matrix products. They are counted on a CPU, where none is fused."""
    tracker = load_tracker(TrackerSpec.parse(f"{spec}:precision=float32"), "cpu").tracker
    sequence, frames = dataset.load(dataset.names[0])
    tracker.init(frames.read(0), sequence.truth.region(0).area_preserving_box())
    with FlopCounterMode(display=False) as counter:
        tracker.update(frames.read(1))
    return counter.get_total_flops()


def operations_a_second(device: str, products: int = 20) -> float:
    """Of large matrix products, on a GPU in float16."""
    side, dtype = (1024, torch.float32) if device == "cpu" else (8192, torch.float16)
    matrix = torch.randn(side, side, dtype=dtype, device=device)
    float((matrix @ matrix)[0, 0])
    began = time.perf_counter()
    for _ in range(products):
        product = matrix @ matrix
    float(product[0, 0])  # waits for the device
    return products * 2 * side**3 / (time.perf_counter() - began)
