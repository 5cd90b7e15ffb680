"""Pretrained weights, from Hugging Face or from a file."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open

from harness.errors import HarnessError, UsageError

Weights = dict[str, torch.Tensor]


def fetch(repository: str, name: str = "model.safetensors", advice: str = "add :backbone_weights=FILE") -> Path:
    """A file of a Hugging Face repository. A cached one needs no network. `advice` says how to use a copy."""
    import huggingface_hub

    cached = huggingface_hub.try_to_load_from_cache(repository, name)
    try:
        return Path(cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(repository, name))
    except Exception as error:  # the hub's client raises its HTTP library's errors as they are
        raise HarnessError(
            f"Could not download the backbone ({type(error).__name__}). Get "
            f"https://huggingface.co/{repository}/resolve/main/{name} and {advice}."
        ) from error


def read(path: Path, prefix: str | tuple[str, ...] = "") -> tuple[Weights, dict[str, str]]:
    """The tensors whose names start with `prefix`, as float32, and the file's metadata."""
    try:
        with safe_open(path.expanduser(), "pt") as file:
            names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
            return {name: file.get_tensor(name).float() for name in names}, file.metadata() or {}
    except (SafetensorError, OSError) as error:
        raise UsageError(f"{path} cannot be read as a safetensors file ({error}).") from error


def digest(*groups: Mapping[str, torch.Tensor]) -> str:
    """Of the values, so that a copy of a file under another name is the same weights."""
    checksum = hashlib.sha256()
    for group in groups:
        for name in sorted(group):
            checksum.update(name.encode())
            checksum.update(group[name].contiguous().numpy().data)
    return checksum.hexdigest()
