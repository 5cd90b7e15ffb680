"""One step for a fixed number of targets: upload, crop, compute and read back. On CUDA, as one recorded graph."""

import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import torch

from harness.torchkit.crops import Cropper, Window

Memory = tuple[torch.Tensor, ...]
"""What a tracker keeps on the device for one target."""
Compute = Callable[..., tuple[torch.Tensor, Memory]]
"""`compute(crops, numbers, *memory) -> (results, new_memory)`, with one row a target in each.

It must not read tensors into Python, make tensors from Python lists, or write into its arguments,
and its shapes may depend on the number of targets alone. An empty `new_memory` keeps the old.
"""
Numbers = Sequence[Sequence[float]]
Stepped = tuple[list[list[float]], Sequence[Memory]]

_packers = ThreadPoolExecutor(4)


class BatchShape(NamedTuple):
    targets: int
    crops: int
    numbers: int
    memory: Memory
    """Any one target's."""


class Batch:
    def __init__(self, compute: Compute, cropper: Cropper, dtype: torch.dtype, shape: BatchShape) -> None:
        self._compute, self._cropper, self._dtype = compute, cropper, dtype
        (size, crops, numbers, memory), side, pinned = shape, cropper.tile_side, cropper.device.type == "cuda"
        self._tiles = torch.zeros(size, side, side, 3, dtype=torch.uint8, pin_memory=pinned)
        self._floats = torch.ones(size, crops * 8 + numbers, pin_memory=pinned)
        self._host_tiles, floats = self._tiles.numpy(), self._floats.numpy()
        self._placements = [row[: crops * 8].reshape(crops, 2, 4) for row in floats]
        self._numbers: np.ndarray = floats[:, crops * 8 :]
        self._buffers = [torch.stack([tensor] * size) for tensor in memory]

    def run(self, windows: Sequence[Window], numbers: Numbers, memories: Sequence[Memory]) -> Stepped:
        self._load(windows, numbers, memories)
        results, memory = self._step()
        return results.tolist(), _each_target(memory, len(windows)) or memories

    def _load(self, windows: Sequence[Window], numbers: Numbers, memories: Sequence[Memory]) -> None:
        for buffer, tensors in zip(self._buffers, zip(*memories, strict=True), strict=True):
            torch.stack(tensors, out=buffer[: len(windows)])
        self._numbers[: len(windows)] = numbers
        each = _packers.map if len(windows) > 4 else map
        list(each(self._cropper.pack, windows, self._host_tiles, self._placements))

    def _step(self) -> tuple[torch.Tensor, Memory]:
        tiles, floats = (buffer.to(self._cropper.device, non_blocking=True) for buffer in (self._tiles, self._floats))
        split = self._placements[0].size
        crops = self._cropper.cut(tiles, floats[:, :split].unflatten(1, (-1, 2, 4)), self._dtype)
        return self._compute(crops, floats[:, split:], *self._buffers)


class GraphedBatch(Batch):
    """It takes fewer targets than its shape has, too."""

    def __init__(self, compute: Compute, cropper: Cropper, dtype: torch.dtype, shape: BatchShape, pool: Any) -> None:
        """Graphs that never run at the same time may share a `pool` of memory."""
        super().__init__(compute, cropper, dtype, shape)
        self._pool = pool
        self._graph: torch.cuda.CUDAGraph | None = None

    def run(self, windows: Sequence[Window], numbers: Numbers, memories: Sequence[Memory]) -> Stepped:
        self._load(windows, numbers, memories)
        self._graph = self._graph or self._captured()
        self._graph.replay()
        try:
            updated = _each_target(self._new_memory, len(windows))
        finally:
            torch.cuda.synchronize(self._cropper.device)
        return self._results[: len(windows)].tolist(), updated or memories

    def _captured(self) -> torch.cuda.CUDAGraph:
        stream, graph = _capturing_stream(self._cropper.device), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):  # libraries make plans and workspaces for each stream, which a capture forbids
            results = self._step()[0]
        self._results = torch.empty(results.shape, dtype=results.dtype, pin_memory=results.is_cuda)
        with torch.cuda.graph(graph, self._pool, stream, capture_error_mode="thread_local"):
            results, self._new_memory = self._step()
            self._results.copy_(results, non_blocking=True)
        return graph


@functools.cache
def _capturing_stream(device: torch.device) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)


def _each_target(memory: Memory, count: int) -> list[Memory]:
    """Copies, since the next step overwrites the batch's, and a view would keep all of it alive."""
    return list(zip(*(map(torch.clone, tensor[:count]) for tensor in memory), strict=True))
