"""What a tracker costs: its parameters, its FLOPs a frame and its peak memory. What is in doubt is left out."""

from __future__ import annotations

import re
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Callable, Mapping

from .objects import reachable, replaced
from .software import torch_since

_OTHER_ENGINES = ("onnxruntime", "tensorrt", "openvino", "jax", "tensorflow", "cupy", "flash_attn", "mamba_ssm")
"""They hold weights, or compute, where PyTorch does not see."""
_KNOWN_NAMESPACES = ("aten", "prim", "profiler", "torchvision")
_HEAVY = re.compile(r"(^|_)(conv(olution|\dd)?|[a-z]*mm|matmul|(tri)?linear|attention|transformer|lstm|gru|rnn)(_|$)")


def largest(*costs: Mapping[str, int]) -> dict[str, int]:
    return {name: max(cost.get(name, 0) for cost in costs) for own in costs for name in own}


def host_peak() -> dict[str, int]:
    """`getrusage` would give the peak of whoever started this process, if that is higher."""
    with suppress(OSError):
        return {"host_memory": 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])}
    return {}


def used_cuda() -> Any:
    """`torch.cuda`, if this process has used it."""
    torch = sys.modules.get("torch")
    return torch.cuda if torch and torch.cuda.is_initialized() else None


def gpu_peak(not_its_own: int = 0) -> dict[str, int]:
    cuda = used_cuda()
    peak = cuda.max_memory_allocated() - not_its_own if cuda and not _has_other_engine() else 0
    return {"gpu_memory": peak} if peak > 0 else {}


def _has_other_engine() -> bool:
    return any(name in sys.modules for name in _OTHER_ENGINES)


class Counter:
    """Makes the calls of a run that serves nothing else, since counting slows them."""

    def __init__(self, uncounted_calls: int) -> None:
        self._uncounted_calls = uncounted_calls
        self._flops: list[int] = []
        self._used: dict[int, Any] = {}
        self._is_blind = False
        self._mode = ExitStack()

    def call(self, is_update: bool, method: Callable[..., Any], *arguments: Any) -> Any:
        torch = torch_since(2, 5)
        self._uncounted_calls -= 1
        if torch is None or self._is_blind:
            return method(*arguments)
        graph = torch.cuda.CUDAGraph
        graphs = replaced(graph, **{name: self._blinding(getattr(graph, name)) for name in ("capture_begin", "replay")})
        with graphs, self._mode:
            if is_update and self._uncounted_calls < 0 and not (_has_other_engine() or _has_compiled()):
                self._flops.append(0)
                self._mode.enter_context(self._counting(torch))
            return method(*arguments)

    def _blinding(self, method: Callable[..., Any]) -> Callable[..., Any]:
        """No operator of a CUDA graph is seen, and nothing of ours may run while one is captured."""

        def uncounted(*arguments: Any, **options: Any) -> Any:
            self._is_blind = True
            self._mode.close()
            return method(*arguments, **options)

        return uncounted

    def _counting(self, torch: Any) -> Any:
        """PyTorch's own counter has the formulas, but takes an operator without one to cost nothing."""
        counter = self

        class Counting(torch.utils._python_dispatch.TorchDispatchMode):
            @classmethod
            def _should_skip_dynamo(cls) -> bool:
                return False  # importing it takes seconds

            def __torch_dispatch__(self, operator: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
                options = options or {}
                if operator.namespace == "aten" and not counter._is_blind:
                    with self:  # in inference mode, `linear` and its like arrive whole
                        result = operator.decompose(*arguments, **options)
                    if result is not NotImplemented:
                        return result
                result = operator(*arguments, **options)
                counter._note(torch, operator, arguments, options, result)
                return result

        return Counting()

    def _note(self, torch: Any, operator: Any, arguments: Any, options: Any, result: Any) -> None:
        self._used.update((id(item), item) for item in arguments if isinstance(item, torch.nn.Parameter))
        self._is_blind |= operator.namespace not in _KNOWN_NAMESPACES
        name = operator.overloadpacket.__name__
        if _HEAVY.search(name) and not self._is_blind:
            from torch.utils.flop_counter import flop_registry

            # The CPU's attention has no formula of its own.
            formula = flop_registry.get(getattr(torch.ops.aten, re.sub("_for_cpu$", "", name), None))
            self._is_blind = formula is None
            self._flops[-1] += formula(*arguments, **options, out_val=result) if formula else 0

    def figures(self, tracker: Any) -> dict[str, int]:
        """Once the calls are made, by when it has loaded all that it needs."""
        flops = sorted(self._flops)[(len(self._flops) - 1) // 2] if self._flops and not self._is_blind else 0
        figures = {"parameters": self._parameters(tracker), "flops": flops}
        return {name: int(value) for name, value in figures.items() if value}

    def _parameters(self, tracker: Any) -> int:
        torch = sys.modules.get("torch")
        if torch is None or _has_other_engine():
            return 0
        layers = [item for item in reachable(tracker) if issubclass(type(item), torch.nn.Module)]
        held = {id(weight): weight for layer in layers for weight in layer.parameters()}
        if self._used.keys() - held.keys() or any(map(_hides_weights, layers)):
            return 0
        return sum(weight.numel() for weight in held.values())


def _hides_weights(layer: Any) -> bool:
    """A layer that is folded or quantised has them as something else than parameters."""
    if type(layer).__name__.endswith(("Loss", "BatchNorm2d")) or next(layer.parameters(), None) is not None:
        return False
    names = [*vars(layer), *(name for name, _ in layer.named_buffers(recurse=False))]
    return any(re.search("weight|packed", name) for name in names)


def _has_compiled() -> bool:
    """Counting would have `torch.compile` compile again, or give up."""
    utilities = sys.modules.get("torch._dynamo.utils")
    return bool(utilities and utilities.counters.get("stats"))
