"""CUDA graphs imitated on a CPU. A replay repeats the recorded operations on the same memory, and runs no Python."""

from contextlib import contextmanager
from unittest import mock

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from harness.torchkit import batches, stepper

FORBIDDEN = {"item", "_local_scalar_dense", "is_nonzero", "nonzero", "masked_select", "equal", "lift_fresh"}
"""They wait for the device, or upload from memory that is not pinned."""


class Graph(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        name = operator.overloadpacket.__name__
        has_mask = name.startswith("index") and any(
            getattr(one, "dtype", 0) == torch.bool for one in tree_leaves(args[1:])
        )
        assert name not in FORBIDDEN and not has_mask, f"{name} cannot be captured"
        self.calls.append((operator, args, kwargs or {}, operator(*args, **kwargs or {})))
        return self.calls[-1][-1]

    def replay(self):
        for operator, args, kwargs, outputs in self.calls:
            for old, new in zip(tree_leaves(outputs), tree_leaves(operator(*args, **kwargs)), strict=True):
                if isinstance(old, torch.Tensor) and old.data_ptr() != new.data_ptr():
                    old.copy_(new)


def imitate_graphs(monkeypatch):
    """For the steppers that are made from now on."""
    warmed_up = []

    @contextmanager
    def on_stream(stream):
        yield warmed_up.append(stream)

    def capturing(graph, pool, stream, capture_error_mode):
        assert stream is warmed_up.pop()
        return graph

    stand_ins = dict.fromkeys(["synchronize", "current_stream", "graph_pool_handle"], mock.Mock)
    for name, stand_in in (stand_ins | {"CUDAGraph": Graph, "graph": capturing, "stream": on_stream}).items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    monkeypatch.setattr(batches, "_capturing_stream", lambda device: mock.Mock())
    monkeypatch.setattr(stepper, "is_graphed", lambda device, dtype: True)
