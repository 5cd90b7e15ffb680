"""Runs a tracker's tensor code on many targets at once, with as little waiting for Python as can be."""

import logging
from collections.abc import Sequence

import torch

from harness.torchkit.batches import Batch, BatchShape, Compute, GraphedBatch, Memory, Numbers, Stepped
from harness.torchkit.crops import Cropper, Window

__all__ = ["Compute", "Memory", "Stepper"]

log = logging.getLogger(__name__)

_BATCH_SIZES = (1, 4, 8, 16, 32)
"""Each size costs a graph capture, so graphed batches are padded up to one of these."""


def is_graphed(device: torch.device, dtype: torch.dtype) -> bool:
    """float32 stays plain PyTorch, for comparison and as a way out."""
    return device.type == "cuda" and dtype != torch.float32


class Stepper:
    def __init__(self, compute: Compute, cropper: Cropper, dtype: torch.dtype) -> None:
        self.compute, self.cropper, self.dtype = compute, cropper, dtype
        self.largest_batch = _BATCH_SIZES[-1]
        self._is_graphed = is_graphed(cropper.device, dtype)
        self._batches: dict[int, Batch] = {}
        self._graph_pool: object = None

    @torch.inference_mode()
    def __call__(
        self, windows: Sequence[Window], numbers: Numbers = (), memories: Sequence[Memory] = ()
    ) -> tuple[list[list[float]], list[Memory]]:
        """Each target's results and memory. `numbers` has a row for each target, or is left out."""
        numbers, memories = numbers or [()] * len(windows), memories or [()] * len(windows)
        results: list[list[float]] = []
        updated: list[Memory] = []
        while len(results) < len(windows):
            part = slice(len(results), len(results) + self.largest_batch)
            try:
                rows, memory = self._run(windows[part], numbers[part], memories[part])
            except torch.OutOfMemoryError:
                if len(windows[part]) == 1:
                    raise
                self.largest_batch = max(size for size in _BATCH_SIZES if size < len(windows[part]))
                self._batches, self._graph_pool = {}, None
                log.warning("Out of GPU memory: going on with batches of %d.", self.largest_batch)
                continue
            results += rows
            updated += memory
        return results, updated

    def _run(self, windows: Sequence[Window], numbers: Numbers, memories: Sequence[Memory]) -> Stepped:
        size = next(size for size in _BATCH_SIZES if size >= len(windows)) if self._is_graphed else len(windows)
        if size not in self._batches:
            shape = BatchShape(size, len(windows[0].boxes), len(numbers[0]), memories[0])
            if self._is_graphed:
                self._graph_pool = self._graph_pool or torch.cuda.graph_pool_handle()
                self._batches[size] = GraphedBatch(self.compute, self.cropper, self.dtype, shape, self._graph_pool)
            else:  # a draining batch passes through every size, and only graphs are worth keeping
                self._batches = {size: Batch(self.compute, self.cropper, self.dtype, shape)}
        return self._batches[size].run(windows, numbers, memories)
