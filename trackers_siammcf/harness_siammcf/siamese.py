"""What the trackers share: the loaded network, and how it matches an exemplar."""

import torch

from harness import UsageError
from harness.torchkit import weights
from harness.torchkit.tracker import TorchTracker
from harness.trackers.interface import State
from harness_siammcf.backbone import load_backbone_weights, signature
from harness_siammcf.heads import SHIPPED, Heads
from harness_siammcf.matching import centred
from harness_siammcf.network import Network
from harness_siammcf.settings import SharedSettings


class Siamese(TorchTracker[State]):
    def __init__(self, device: str, settings: SharedSettings, feature_crop: bool) -> None:
        heads = _load_heads(settings, feature_crop)
        backbone = load_backbone_weights(settings.backbone_weights)
        if signature(backbone) != heads.backbone:
            raise UsageError(
                "These heads were trained on other ResNet-50 weights. Use those, or run "
                "`harness siammcf train --data DIR --backbone-weights FILE --out HEADS` and add weights=HEADS."
            )
        network = Network(backbone, heads, settings.levels)
        super().__init__(network, weights.digest(backbone, heads.tensors), heads.ranges, device, settings.precision)

        gammas, betas = zip(*map(heads.gamma_and_beta, settings.levels), strict=True)
        self.gammas, self.beta = torch.tensor(gammas, device=self.device), sum(betas) / len(betas)
        self._is_centred = settings.centre and feature_crop  # without the crop, an exemplar has no surroundings

    def features(self, crops: torch.Tensor) -> torch.Tensor:
        """N x levels x 64 x cells x cells."""
        features = self.network(crops)
        return centred(features) if self._is_centred else features


def _load_heads(settings: SharedSettings, feature_crop: bool) -> Heads:
    heads = Heads.load(settings.weights or SHIPPED)
    is_alike = (heads.feature_crop, heads.residual) == (feature_crop, settings.residual)
    if not is_alike or not set(settings.levels) <= set(heads.levels):
        flags = " --no-feature-crop" * (not feature_crop) + " --no-residual" * (not settings.residual)
        raise UsageError(
            f"These heads have levels={'+'.join(map(str, heads.levels))}, feature_crop={heads.feature_crop} and "
            f"residual={heads.residual}. For other settings, run `harness siammcf train --data DIR{flags} --out FILE` "
            "and add weights=FILE."
        )
    return heads
