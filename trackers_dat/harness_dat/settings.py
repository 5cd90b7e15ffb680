"""The trackers' parameters. This module imports no torch, so that listing them is quick."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from harness_dat.architectures import Backbone


@dataclass(frozen=True)
class DatSettings:
    backbone: Backbone = "vgg16"
    layers: tuple[str, ...] = ("conv4_3", "conv5_1", "conv5_3")
    layer_weights: tuple[float, ...] = (0.25, 0.5, 1.0)
    selection: str = "shipped"
    keep: tuple[float, ...] = (0.25, 0.375, 0.5)
    side: int = 224
    cells: int = 28
    window: str = "hcf"
    padding: float = 1.8
    min_window: float = 0.0
    sigma: tuple[float, ...] = (0.1,)
    regularisation: float = 1e-4
    learning_rate: float = 0.01
    update: str = "kcf"
    recentre: str = "ramp"
    taper: float = 1.0
    search_taper: float = 1.0
    power: float = 1.0
    local_norm: float = 0.0
    demean: float = 0.0
    fuse: str = "max"
    prior: float = 0.0
    momentum: float = 0.0
    warm: float = 0.0
    gate: float = 0.0
    level: float = 1.0
    select_rate: float = 0.01
    soft: float = 0.0
    flip: float = 0.0
    scale_layer: str = "off"
    scale_step: float = 1.03
    scale_count: int = 17
    scale_cells: int = 8
    scale_context: float = 1.0
    scale_sigma: float = 1.0
    scale_lr: float = 0.025
    scale_reg: float = 1e-2
    scale_rate: float = 1.0
    aspect_rate: float = 0.0
    backbone_weights: Path | None = None
    precision: Literal["auto", "float32", "float16", "int8"] = "auto"


@dataclass(frozen=True)
class HcfSettings(DatSettings):
    layers: tuple[str, ...] = ("conv3_3", "conv4_3", "conv5_3")
    selection: str = "none"
    cells: int = 56


@dataclass(frozen=True)
class OnlineSettings(DatSettings):
    selection: str = "online"
    window: str = "even"
    padding: float = 2.2
    update: str = "mosse"
    scale_layer: str = "conv3_1"
