"""Runs a tracker's tensor code on many targets at once, with as little waiting for Python as can be.

On CUDA in float16 a step is one graph launch: upload from pinned memory, crop, compute, and read back.
"""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

from harness.torchkit.crops import Cropper, Window

log = logging.getLogger(__name__)

Memory = tuple[torch.Tensor, ...]
"""What a tracker keeps on the device for one target."""
Compute = Callable[..., tuple[torch.Tensor, Memory]]
"""`compute(crops, numbers, *memory) -> (results, new_memory)`, with one row a target in each.

It must not read tensors into Python, make tensors from Python lists, or write into its arguments,
and its shapes may depend on the number of targets alone. An empty `new_memory` keeps the old.
"""

_BATCH_SIZES = (1, 4, 8, 16, 32)
"""Each size costs a graph capture, so graphed batches are padded up to one of these."""
_packers = ThreadPoolExecutor(4)


class Stepper:
    def __init__(self, compute: Compute, cropper: Cropper, device: torch.device, dtype: torch.dtype) -> None:
        self.compute, self.cropper, self.device, self.dtype = compute, cropper, device, dtype
        self.largest_batch = _BATCH_SIZES[-1]
        self._batches: dict[int, _Batch] = {}
        self._graph_pool: object = None

    @torch.inference_mode()
    def __call__(
        self, windows: Sequence[Window], numbers: Sequence[Sequence[float]] = (), memories: Sequence[Memory] = ()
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

    def _run(
        self, windows: Sequence[Window], numbers: Sequence[Sequence[float]], memories: Sequence[Memory]
    ) -> tuple[list[list[float]], Sequence[Memory]]:
        count, graphed = len(windows), self.device.type == "cuda" and self.dtype == torch.float16
        size = next(size for size in _BATCH_SIZES if size >= count) if graphed else count
        if size not in self._batches:
            if not graphed:  # a draining batch passes through every size, and only graphs are worth keeping
                self._batches.clear()
            self._batches[size] = _Batch(self, size, len(windows[0].boxes), len(numbers[0]), memories[0])
        batch = self._batches[size]
        batch.load(windows, numbers, memories)
        if graphed and batch.graph is None:
            self._graph_pool = batch.capture(self._graph_pool)
        results, memory = batch.replay() if graphed else batch.compute()
        memory = tuple(tensor.clone() for tensor in memory)  # it may lie in buffers that the next call overwrites
        updated = [tuple(tensor[row] for tensor in memory) for row in range(count)] if memory else memories
        if graphed:
            torch.cuda.synchronize(self.device)
        return results.tolist()[:count], updated


class _Batch:
    """The buffers, and on CUDA the graph, for one number of targets."""

    def __init__(self, stepper: Stepper, size: int, crops: int, numbers: int, memory: Memory) -> None:
        self._compute, self._cropper, self._dtype = stepper.compute, stepper.cropper, stepper.dtype
        self._device, side = stepper.device, stepper.cropper.tile_side
        pinned = self._device.type == "cuda"
        self._tiles = torch.zeros(size, side, side, 3, dtype=torch.uint8, pin_memory=pinned)
        self._floats = torch.ones(size, crops * 8 + numbers, pin_memory=pinned)
        self._host_tiles, floats = self._tiles.numpy(), self._floats.numpy()
        self._placements = [row[: crops * 8].reshape(crops, 2, 4) for row in floats]
        self._numbers: np.ndarray = floats[:, crops * 8 :]
        self._memory = [torch.stack([tensor] * size) for tensor in memory]
        self.graph: torch.cuda.CUDAGraph | None = None

    def load(self, windows: Sequence[Window], numbers: Sequence[Sequence[float]], memories: Sequence[Memory]) -> None:
        for buffer, tensors in zip(self._memory, zip(*memories, strict=True), strict=True):
            torch.stack(tensors, out=buffer[: len(windows)])
        self._numbers[: len(windows)] = numbers
        each = _packers.map if len(windows) > 4 else map
        list(each(self._cropper.pack, windows, self._host_tiles, self._placements))

    def compute(self) -> tuple[torch.Tensor, Memory]:
        tiles, floats = (buffer.to(self._device, non_blocking=True) for buffer in (self._tiles, self._floats))
        split = self._placements[0].size
        crops = self._cropper.cut(tiles, floats[:, :split].unflatten(1, (-1, 2, 4)), self._dtype)
        return self._compute(crops, floats[:, split:], *self._memory)

    def capture(self, pool: object) -> object:
        """Record the step as a graph, and return the memory pool that the next one may share."""
        results, _ = self.compute()  # lets cuDNN and cuFFT make their plans, which a capture forbids
        self._results = torch.empty(results.shape, dtype=results.dtype, pin_memory=True)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, pool, capture_error_mode="thread_local"):  # type: ignore[arg-type]
            results, self._new_memory = self.compute()
            self._results.copy_(results, non_blocking=True)
        self.graph = graph
        return graph.pool()

    def replay(self) -> tuple[torch.Tensor, Memory]:
        """The results are there once the device has been waited for."""
        assert self.graph
        self.graph.replay()
        return self._results, self._new_memory
