"""`harness siammcf train` as a function."""

import hashlib
import logging
import math
import time
from collections.abc import Iterable
from pathlib import Path

from harness import HarnessError, UsageError, written
from harness.progress_bar import with_progress
from harness.torchkit import weights
from harness.torchkit.device import choose_device
from harness_siammcf.backbone import load_backbone_weights
from harness_siammcf.training import checkpoint
from harness_siammcf.training.plot import plot_losses
from harness_siammcf.training.recipes import Recipe
from harness_siammcf.training.sources import Track, find_tracks, fingerprint
from harness_siammcf.training.trainer import Trainer

log = logging.getLogger("harness.siammcf")

SECONDS_BETWEEN_CHECKPOINTS = 60.0
VALIDATIONS = 4
FEWEST_STEPS_BETWEEN_VALIDATIONS = 100


def train(
    data: Iterable[Path], out: Path, recipe: Recipe, device: str = "auto", backbone_weights: Path | None = None
) -> checkpoint.History:
    """Write heads to `out`, and a loss plot beside it. The same call continues a killed one."""
    plot = out.with_name(f"{out.stem}-loss.png")
    _check_free(out, plot)
    tracks = [track for root in data for track in find_tracks(root)]
    backbone = load_backbone_weights(backbone_weights)
    saved, identity = out.with_name(f"{out.name}.checkpoint"), _identity(recipe, tracks, backbone)
    trainer = Trainer(recipe, tracks, backbone, choose_device(device))
    log.info("Training on %s in %s, with %d tracks.", trainer.device, trainer.dtype, len(tracks))

    if saved.exists():
        history = checkpoint.restore(saved, identity, trainer)
        log.info("Going on from step %d.", len(history.losses))
    else:
        history = checkpoint.History()
        for _ in with_progress(trainer.start_heads(), recipe.start_steps, "Starting the heads"):
            pass
        checkpoint.save(saved, identity, trainer, history)
    validation_gap = max(math.ceil(recipe.steps / VALIDATIONS), FEWEST_STEPS_BETWEEN_VALIDATIONS)
    done, last_saved = len(history.losses), time.monotonic()
    for loss in with_progress(trainer.train(done), recipe.steps - done, "Training"):
        if not loss.isfinite():
            raise HarnessError(f"The loss is {float(loss)} at step {len(history.losses) + 1}: training diverged.")
        history.losses.append(float(loss))
        if (recipe.steps - len(history.losses)) % validation_gap == 0:
            history.validations.append((len(history.losses), *trainer.validate()))
            log.info("Step %d: validation loss %.3f, score %.3f.", *history.validations[-1])
        if time.monotonic() - last_saved >= SECONDS_BETWEEN_CHECKPOINTS:
            checkpoint.save(saved, identity, trainer, history)
            last_saved = time.monotonic()

    checkpoint.save(saved, identity, trainer, history)  # so that a refusal here loses no training
    _check_free(out, plot)
    with written.replacing(plot) as scratch:
        plot_losses(history, scratch)
    trainer.heads().save(out)
    saved.unlink()
    return history


def _check_free(out: Path, plot: Path) -> None:
    if out.exists() or out.is_symlink():
        raise UsageError(f"{out} exists. Delete it, or choose another --out.")
    written.check_replaceable(plot)


def _identity(recipe: Recipe, tracks: list[Track], backbone: weights.Weights) -> str:
    return hashlib.sha256(f"{recipe}{weights.digest(backbone)}{fingerprint(tracks)}".encode()).hexdigest()
