"""The base of trackers that run a frozen network on crops."""

from collections.abc import Mapping

import torch
from torch import nn

from harness.torchkit import int8
from harness.torchkit.crops import Cropper
from harness.torchkit.device import choose_device, choose_precision
from harness.torchkit.stepper import Compute, Stepper
from harness.trackers.interface import BatchTracker, State

GPU_BATCH_SIZE = 32


class TorchTracker(BatchTracker[State]):
    deterministic = True
    takes_bfloat16 = False
    """True if the network is accurate enough in it."""
    tried_on_gpu = True
    """False for a step that has never run as a CUDA graph. It then gets float16 only by name."""

    def __init__(
        self, network: nn.Module, weights: str, ranges: Mapping[str, float] | None, device: str, precision: str
    ) -> None:
        """`network` is converted in place for the device and precision. For int8 it is made of `layers.Conv`.

        `weights` is a digest of what it was loaded from, and `ranges` come from `int8.measure_ranges`.
        """
        self.device = choose_device(device)
        self.precision = choose_precision(precision, self.device, bool(ranges), self.takes_bfloat16, self.tried_on_gpu)
        self.dtype = torch.float32 if self.precision == "int8" else getattr(torch, self.precision)
        self.batch_size = GPU_BATCH_SIZE if self.device.type == "cuda" else 1
        self._weights = weights
        if ranges and self.precision == "int8":
            int8.quantise(network, ranges)
        self.network = network.to(self.device, self.dtype)

    def fingerprint(self) -> Mapping[str, str]:
        return {"device": self.device.type, "precision": self.precision, "weights": self._weights}

    def stepper(self, compute: Compute, side: int, pad_with_mean: bool) -> Stepper:
        """What runs `compute` on crops of `side` pixels."""
        return Stepper(compute, Cropper(side, self.device, pad_with_mean), self.dtype)
