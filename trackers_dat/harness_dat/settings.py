"""The trackers' parameters. This module imports no torch, so that listing them is quick."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from harness import Range, UsageError
from harness_dat.architectures import DAT_LAYERS, HCF_LAYERS, Backbone, check_layers

Selection = Annotated[str, "Which channels: shipped, none, online, or a file from `harness dat calibrate`"]
Window = Annotated[Literal["even", "hcf"], "The same margin on every side, or HCF's three shapes"]
Padding = Annotated[float, Range(1.4, 3), "What the search window adds to the target, in target sizes"]
LabelSigma = Annotated[float, Range(0.06, 0.2), "The width of the Gaussian label, in target sizes"]
Regularisation = Annotated[float, Range(1e-4, 1, log=True), "Lambda, for features whose mean square is 1"]
WarmUp = Annotated[int, "Learn at 1 / (warm_up + frames seen) while that is faster; 0 never does"]
Root = Annotated[bool, "Filter the square roots of the activations"]
Fusion = Annotated[Literal["sum", "peak"], "peak divides each layer's response by its maximum first"]
ScaleRate = Annotated[float, Range(0, 1), "How far the size moves to its estimate each frame"]
AspectRate = Annotated[float, Range(0, 0.5), "How far the aspect ratio moves to its estimate each frame"]
ColourWeight = Annotated[float, Range(0, 3), "The weight of a colour histogram's score beside the filters' response"]
DoubtBelow = Annotated[float, Range(0, 0.7), "The share of its usual peak below which a target is looked for widely"]


@dataclass(frozen=True)
class DatSettings:
    usual_layers: ClassVar = DAT_LAYERS

    backbone: Backbone = "vgg16"
    layers: Annotated[tuple[str, ...] | None, "Such as conv4_3+conv5_3. Default: the method's three"] = None
    layer_weights: Annotated[tuple[float, ...] | None, "One a layer. Default: 1, 0.5, 0.25... from the deepest"] = None
    selection: Selection = "shipped"
    keep: Annotated[tuple[float, ...] | None, "The share of channels that each layer keeps, or one for all"] = None
    window: Window = "even"
    padding: Padding = 2.0
    label_sigma: LabelSigma = 0.12
    regularisation: Regularisation = 0.05
    learning_rate: Annotated[float, Range(0.003, 0.05, log=True), "Each new frame's share of the filters"] = 0.01
    warm_up: WarmUp = 25
    root: Root = True
    fusion: Fusion = "sum"
    scale_rate: ScaleRate = 0.0
    aspect_rate: AspectRate = 0.0
    colour_weight: ColourWeight = 0.0
    doubt_below: DoubtBelow = 0.0
    backbone_weights: Annotated[Path | None, "The backbone as a safetensors file, for offline use"] = None
    precision: Literal["auto", "float32", "float16", "int8"] = "auto"

    def __post_init__(self) -> None:
        layers, weights = self.chosen_layers, self.chosen_weights
        check_layers(self.backbone, layers)
        if len(set(layers)) != len(layers):
            raise UsageError("layers names a layer twice.")
        if len(weights) != len(layers) or not (min(weights) >= 0 and 0 < sum(weights) < math.inf):
            raise UsageError(f"layer_weights needs a weight for each of {'+'.join(layers)}: none negative, not all 0.")
        if self.keep and self.selection == "none":
            raise UsageError("keep needs a selection: add selection=shipped or selection=online.")
        if len(self.shares) != len(layers) or not all(0 < share <= 1 for share in self.keep or ()):
            raise UsageError(f"keep needs one share above 0 and up to 1, or one for each of {'+'.join(layers)}.")
        if self.doubt_below and self.fusion == "peak":
            raise UsageError("fusion=peak hides how high a peak is, so it needs doubt_below=0.")
        for name, (low, high) in _LIMITS.items():
            if not low <= getattr(self, name) <= high:
                raise UsageError(f"{name} must be from {low:g} to {high:g}.")

    @property
    def chosen_layers(self) -> tuple[str, ...]:
        return self.layers or self.usual_layers[self.backbone]

    @property
    def chosen_weights(self) -> tuple[float, ...]:
        from_deepest = sorted(self.chosen_layers, reverse=True)
        return self.layer_weights or tuple(0.5 ** from_deepest.index(layer) for layer in self.chosen_layers)

    @property
    def shares(self) -> tuple[float | None, ...]:
        """`keep` for each layer, or None where it is not given."""
        given = self.keep or (None,)
        return given * len(self.chosen_layers) if len(given) == 1 else given


_LIMITS = {
    "padding": (0.2, 10),
    "label_sigma": (0.01, 1),
    "regularisation": (1e-9, 1e3),
    "learning_rate": (0, 1),
    "warm_up": (0, 10_000),
    "scale_rate": (0, 1),
    "aspect_rate": (0, 1),
    "colour_weight": (0, 100),
    "doubt_below": (0, 0.8),
}


@dataclass(frozen=True)
class HcfSettings(DatSettings):
    usual_layers: ClassVar = HCF_LAYERS

    selection: Selection = "none"
    window: Window = "hcf"
    padding: Padding = 1.8
    label_sigma: LabelSigma = 0.1
    regularisation: Regularisation = 1e-4
    warm_up: WarmUp = 0
    root: Root = False
    fusion: Fusion = "peak"


@dataclass(frozen=True)
class OnlineSettings(DatSettings):
    selection: Selection = "online"
    scale_rate: ScaleRate = 0.4
    aspect_rate: AspectRate = 0.15
    colour_weight: ColourWeight = 1.5
    doubt_below: DoubtBelow = 0.5


def default_keep(backbone: str, layer: str) -> float:
    """Section 3.3: the shallower the layer, the more of it is pruned."""
    return 0.375 if layer == DAT_LAYERS[backbone][-1] else 0.3125 if layer.startswith("conv5") else 0.25
