"""One step for a fixed number of targets: upload, crop, compute and read back. On CUDA, as recorded graphs."""

import functools
import operator
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
import torch

from harness.torchkit.crops import Cropper, Window

Memory = tuple[torch.Tensor, ...]
"""What a tracker keeps on the device for one target."""
Learning = Callable[[], Memory]
Compute = Callable[..., tuple[torch.Tensor, Memory | Learning]]
"""`compute(crops, numbers, *memory) -> (results, new_memory)`, with one row a target in each.

It must not read tensors into Python, make tensors from Python lists, or write into its arguments,
and its shapes may depend on the number of targets alone. An empty `new_memory` keeps the old.
It may be given as a function, whose work a GPU then does while the host goes on with the results.
"""
Numbers = Sequence[Sequence[float]]
Stepped = tuple[list[list[float]], Sequence[Memory]]

_packers = ThreadPoolExecutor(4)


class Layout(NamedTuple):
    targets: int
    crops: int
    numbers: int
    memory: Memory
    """Any one target's."""


class Batch:
    def __init__(self, compute: Compute, cropper: Cropper, dtype: torch.dtype, layout: Layout) -> None:
        self._compute, self._cropper, self._dtype = compute, cropper, dtype
        (size, crops, numbers, memory), side, pinned = layout, cropper.tile_side, cropper.device.type == "cuda"
        self._tiles = torch.zeros(size, side, side, 3, dtype=torch.uint8, pin_memory=pinned)
        self._floats = torch.ones(size, crops * 8 + numbers, pin_memory=pinned)
        self._host_tiles, floats = self._tiles.numpy(), self._floats.numpy()
        self._placements = [row[: crops * 8].reshape(crops, 2, 4) for row in floats]
        self._numbers: np.ndarray = floats[:, crops * 8 :]
        self._buffers = [torch.stack([tensor] * size) for tensor in memory]
        self._buffered: Sequence[Memory] = ()

    def run(self, windows: Sequence[Window], numbers: Numbers, memories: Sequence[Memory]) -> Stepped:
        self._load(windows, numbers, memories)
        results, memory = self._search()
        return results.tolist(), _each_target(_learnt(memory), len(windows)) or memories

    def _load(self, windows: Sequence[Window], numbers: Numbers, memories: Sequence[Memory]) -> None:
        self._buffer(memories)
        self._numbers[: len(windows)] = numbers
        each = _packers.map if len(windows) > 4 else map
        list(each(self._cropper.pack, windows, self._host_tiles, self._placements))

    def _buffer(self, memories: Sequence[Memory]) -> None:
        if len(memories) != len(self._buffered) or not all(map(operator.is_, memories, self._buffered)):
            self._buffered = ()
            for buffer, tensors in zip(self._buffers, zip(*memories, strict=True), strict=True):
                torch.stack(tensors, out=buffer[: len(memories)])
            self._buffered = memories

    def _search(self) -> tuple[torch.Tensor, Memory | Learning]:
        tiles, floats = (buffer.to(self._cropper.device, non_blocking=True) for buffer in (self._tiles, self._floats))
        split = self._placements[0].size
        crops = self._cropper.cut(tiles, floats[:, :split].unflatten(1, (-1, 2, 4)), self._dtype)
        return self._compute(crops, floats[:, split:], *self._buffers)


class GraphedBatch(Batch):
    """It takes fewer targets than its layout has, too."""

    def __init__(self, compute: Compute, cropper: Cropper, dtype: torch.dtype, layout: Layout, pool: Any) -> None:
        """Graphs that never run at the same time may share a `pool` of memory."""
        super().__init__(compute, cropper, dtype, layout)
        self._pool, self._found = pool, torch.cuda.Event()
        self._graphs: list[torch.cuda.CUDAGraph] = []

    def run(self, windows: Sequence[Window], numbers: Numbers, memories: Sequence[Memory]) -> Stepped:
        self._load(windows, numbers, memories)
        searching, *learning = self._graphs = self._graphs or self._captured()
        searching.replay()
        self._found.record()
        try:
            for graph in learning:
                graph.replay()
            updated = _each_target(self._new_memory, len(windows))
            if updated and self._feeds_itself:  # the host is idle now, and would keep the GPU waiting later
                self._buffer(updated)
        finally:
            self._found.synchronize()
        return self._results[: len(windows)].tolist(), updated or memories

    def _captured(self) -> list[torch.cuda.CUDAGraph]:
        stream, graphs = _capturing_stream(self._cropper.device), []

        def capturing() -> torch.cuda.graph:
            graphs.append(torch.cuda.CUDAGraph())
            return torch.cuda.graph(graphs[-1], self._pool, stream, capture_error_mode="thread_local")

        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):  # libraries make plans and workspaces for each stream, which a capture forbids
            results, memory = self._search()
            shapes = [tensor.shape for tensor in _learnt(memory)]
        self._feeds_itself = shapes == [buffer.shape for buffer in self._buffers]
        self._results = torch.empty(results.shape, dtype=results.dtype, pin_memory=True)
        del results, memory
        with capturing():
            results, memory = self._search()
            self._results.copy_(results, non_blocking=True)
        with capturing() if callable(memory) else nullcontext():
            self._new_memory = _learnt(memory)
        return graphs


@functools.cache
def _capturing_stream(device: torch.device) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)


def _learnt(memory: Memory | Learning) -> Memory:
    return memory() if callable(memory) else memory


def _each_target(memory: Memory, count: int) -> list[Memory]:
    """Copies, since the next step overwrites the batch's, and a view would keep all of it alive."""
    return list(zip(*(map(torch.clone, tensor[:count]) for tensor in memory), strict=True))
