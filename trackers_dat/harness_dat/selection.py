"""The file that `harness dat calibrate` writes: each channel's average activation ratio, and the thresholds."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path

from harness import UsageError, files
from harness_dat.architectures import layers_of

SHIPPED = Path(__file__).with_name("vgg16.json")
FORMAT = 1


@dataclass(frozen=True)
class Selection:
    backbone: str
    weights: str
    """The digest of the backbone's weights. With any others, a channel's number means something else."""
    source: str
    """What it was measured on."""
    thresholds: dict[str, float]
    ranges: dict[str, float]
    """How large each layer's activations get, which int8 needs."""
    ratios: dict[str, list[float]]

    def channels(self, layer: str, keep: float | None = None) -> list[int]:
        """Those whose ratio reaches the layer's threshold, or else the best share `keep` of them."""
        ratios = self.ratios[layer]
        threshold = self.thresholds[layer] if keep is None else threshold_for(ratios, keep)
        kept = [channel for channel, ratio in enumerate(ratios) if ratio >= threshold]
        if not kept:
            raise UsageError(f"No channel of {layer} reaches its threshold of {threshold}: the best has {max(ratios)}.")
        return kept

    def save(self, path: Path) -> None:
        fields = (
            f" {json.dumps(key)}: {json.dumps(value)}" for key, value in {"format": FORMAT, **asdict(self)}.items()
        )
        files.write_text(path, "{\n" + ",\n".join(fields) + "\n}\n")

    @classmethod
    def load(cls, path: Path) -> "Selection":
        try:
            stored = json.loads(path.expanduser().read_bytes())
            if stored.pop("format") != FORMAT:
                raise ValueError(f"its format is not {FORMAT}")
            selection = cls(**stored)
            selection._check()
        except OSError as error:
            raise UsageError(
                f"Cannot read the selection {path}: {error.strerror}. Give a file, none or online."
            ) from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            reason = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise UsageError(f"{path} is not a selection from `harness dat calibrate` ({reason}).") from error
        return selection

    def _check(self) -> None:
        for name, layer in layers_of(self.backbone).items():
            numbers = [self.thresholds[name], self.ranges[name], *self.ratios[name]]
            if not all(type(number) in (int, float) and math.isfinite(number) for number in numbers):
                raise ValueError(f"{name} has a value that is not a number")
            if len(self.ratios[name]) != layer.channels or self.ranges[name] <= 0:
                raise ValueError(f"{name} needs {layer.channels} ratios and a positive range")


def kept_count(channels: int, keep: float) -> int:
    return max(round(channels * keep), 1)


def threshold_for(ratios: list[float], keep: float) -> float:
    """The threshold that the best share `keep` of the channels reach."""
    return sorted(ratios)[-kept_count(len(ratios), keep)]
