"""A live tracker's networks, which stay in place and are rewound.

A copy for each run would take longer than a short sequence does, and a compiled network would compile again.
"""

import sys
from typing import Any

from harness.trackers.portable.objects import reachable

_REGISTERS = ("_parameters", "_buffers", "_modules")
_PLAIN = {type(None), bool, int, float, str}


class Networks:
    def __init__(self, tracker: Any) -> None:
        """It holds none if any of them cannot be rewound, and they are then copied with the rest of the tracker."""
        torch: Any = sys.modules.get("torch")
        layers = [item for item in reachable(tracker) if issubclass(type(item), torch.nn.Module)] if torch else []
        held = [item for layer in layers for name in _REGISTERS[:2] for item in getattr(layer, name).values()]
        tensors = list({id(item): item for item in held if item is not None}.values())
        is_scripted = any(isinstance(layer, torch.jit.ScriptModule) for layer in layers)
        can_write = hasattr(torch, "_foreach_copy_") and all(_is_writable(item, torch) for item in tensors)
        if is_scripted or not can_write:
            layers = tensors = []
        self.layers, self._torch = layers, torch
        self.in_place: list[Any] = [*layers, *tensors]
        self.attributes: dict[int, dict[str, Any]] = {}
        """Whatever else each layer holds, such as a template or a hook, for the tracker's copy to include."""
        self._containers: list[tuple[Any, Any]] = []
        self._empty: list[Any] = []
        """Most of a layer's tables of hooks."""
        usual = vars(torch.nn.Module()) if layers else {}
        for number, state in enumerate(map(vars, layers)):
            self._containers.append((state, state.copy()))
            for name, value in state.items():
                if _is_plain(value):
                    continue
                if name in usual and not value:
                    self._empty.append(value)
                elif name in _REGISTERS:
                    self._containers.append((value, value.copy()))
                else:
                    self.attributes.setdefault(number, {})[name] = value
        self._tensors = [(tensor, tensor.data, tensor.grad, tensor.requires_grad) for tensor in tensors]
        self._values = [tensor.data.clone() for tensor in tensors]

    def prepare(self, attributes: dict[int, dict[str, Any]]) -> None:
        """For a run, with a copy of `attributes`."""
        self.rewind()
        for number, layer in enumerate(self.layers):
            vars(layer).update(attributes.get(number, ()), training=False)
        for tensor, _, gradient, _ in self._tensors:
            if gradient is not None:
                tensor.grad = None

    def rewind(self) -> None:
        """Writing through `data` leaves a graph that the caller has yet to differentiate intact."""
        for container, contents in self._containers:
            container.clear()
            container.update(contents)
        for container in filter(None, self._empty):
            container.clear()
        for tensor, data, gradient, requires_grad in self._tensors:
            if tensor.data_ptr() != data.data_ptr():
                tensor.data = data
            tensor.grad, tensor.requires_grad = gradient, requires_grad
        if self._values:
            self._torch._foreach_copy_([data for _, data, _, _ in self._tensors], self._values)


def _is_plain(value: Any) -> bool:
    return type(value) in _PLAIN or (type(value) is tuple and all(map(_is_plain, value)))


def _is_writable(tensor: Any, torch: Any) -> bool:
    is_dense = type(tensor) in (torch.Tensor, torch.nn.Parameter) and tensor.layout is torch.strided
    return is_dense and tensor.is_leaf and not (tensor.is_quantized or tensor.is_inference() or 0 in tensor.stride())
