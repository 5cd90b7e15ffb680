"""A training's state between steps, so that a killed one goes on where it was."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import safetensors.torch

from harness import UsageError, files
from harness.torchkit import weights
from harness_siammcf.training.trainer import Trainer


@dataclass
class History:
    losses: list[float] = field(default_factory=list)
    """One for each finished step."""
    validations: list[tuple[int, float, float]] = field(default_factory=list)
    """Step, loss and score."""


def save(path: Path, identity: str, trainer: Trainer, history: History) -> None:
    tensors = trainer.model.state_dict()
    for name, parameter in trainer.model.named_parameters():
        if (momentum := trainer.optimiser.state[parameter].get("momentum_buffer")) is not None:
            tensors[f"momentum.{name}"] = momentum
    metadata = {"identity": identity, "history": json.dumps(asdict(history))}
    with files.replacing(path) as scratch:
        safetensors.torch.save_file({name: x.contiguous() for name, x in tensors.items()}, scratch, metadata)


def restore(path: Path, identity: str, trainer: Trainer) -> History:
    tensors, metadata = weights.read(path)
    if metadata.get("identity") != identity:
        raise UsageError(f"{path} is from a training with other settings or data. Delete it, or choose another --out.")
    for name, parameter in trainer.model.named_parameters():
        if (momentum := tensors.pop(f"momentum.{name}", None)) is not None:
            trainer.optimiser.state[parameter]["momentum_buffer"] = parameter.detach().clone().copy_(momentum)
    trainer.model.load_state_dict(tensors)
    return History(**json.loads(metadata["history"]))
