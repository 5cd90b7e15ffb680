"""Trained heads as a file: each level's adapter with its batch norms folded, and its gamma and beta."""

import json
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from harness import UsageError, files
from harness.torchkit import weights
from harness.torchkit.layers import Conv
from harness_siammcf.backbone import DILATIONS, Bottleneck

SHIPPED = Path(__file__).with_name("heads.safetensors")
FORMAT_VERSION = 1
_METADATA_KEY = "siammcf"


@dataclass(frozen=True)
class Heads:
    tensors: weights.Weights
    """`<level>.<reduce|spatial|expand|embed|score>.<weight|bias>`."""
    levels: list[int]
    feature_crop: bool
    residual: bool
    ranges: dict[str, float]
    """Of the whole network's activations, for int8."""
    recipe: dict[str, object]
    """How they were trained."""
    backbone: str = ""
    """The signature of the backbone that they were trained on."""

    def adapter(self, level: int) -> nn.Module:
        """The residual adaptation module of section 3.2."""

        def conv(name: str, dilation: int = 1, relu: bool = True) -> Conv:
            return Conv(self.tensors[f"{level}.{name}.weight"], self.tensors[f"{level}.{name}.bias"], 1, dilation, relu)

        unit = [Bottleneck(conv("reduce"), conv("spatial", DILATIONS[level]), conv("expand"))] if self.residual else []
        return nn.Sequential(*unit, conv("embed", relu=False))

    def gamma_and_beta(self, level: int) -> tuple[float, float]:
        return float(self.tensors[f"{level}.score.weight"]), float(self.tensors[f"{level}.score.bias"])

    def save(self, path: Path) -> None:
        described = {key: value for key, value in vars(self).items() if key != "tensors"} | {"format": FORMAT_VERSION}
        halves = {name: tensor.to("cpu", torch.float16).contiguous() for name, tensor in self.tensors.items()}
        with files.replacing(path) as scratch:
            scratch.write_bytes(safetensors.torch.save(halves, {_METADATA_KEY: json.dumps(described)}))

    @classmethod
    def load(cls, path: Path) -> "Heads":
        tensors, metadata = weights.read(path)
        if _METADATA_KEY not in metadata:
            raise UsageError(f"{path} does not hold heads made by `harness siammcf train`.")
        described = json.loads(metadata[_METADATA_KEY])
        if described.pop("format") > FORMAT_VERSION:
            raise UsageError(f"{path} was made by a newer release. Upgrade tracking-harness-siammcf.")
        return cls(tensors, **described)
