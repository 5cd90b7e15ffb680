"""Loads SAM 2, from Hugging Face or from a folder."""

import json
from pathlib import Path

import torch
from transformers import Sam2VideoConfig, Sam2VideoModel

from harness import UsageError
from harness.errors import one_line
from harness.torchkit import weights
from harness_sam2.settings import ModelChoice

_CONFIG, _WEIGHTS = "config.json", "model.safetensors"


def load_model(choice: ModelChoice) -> tuple[Sam2VideoModel, str]:
    """The model in float32, and a digest of its weights and configuration."""
    config_file, weights_file = _files(choice)
    tensors, _ = weights.read(weights_file)
    try:
        text = config_file.read_bytes()
        if (config := json.loads(text)).get("model_type") != Sam2VideoConfig.model_type:
            raise ValueError(f"its model_type is not {Sam2VideoConfig.model_type}")
        if theta := config.pop("memory_attention_rope_theta", None):  # the published files' name for it draws a warning
            config["rope_parameters"] = {"rope_type": "axial", "rope_theta": theta}
        model = Sam2VideoModel._from_config(Sam2VideoConfig.from_dict(config), dtype=torch.float32)
        # Not `from_pretrained`, which leaves random numbers in whatever the file lacks.
        missing, unused = model.load_state_dict(tensors, strict=False, assign=True)
        if missing:
            raise ValueError(f"{_WEIGHTS} lacks {len(missing)} of its tensors, such as {missing[0]}")
        if unused:
            raise ValueError(f"{_CONFIG} has no place for {len(unused)} of the tensors, such as {unused[0]}")
    except Exception as error:  # a configuration's checks raise many kinds
        raise UsageError(f"{config_file.parent} holds no SAM 2 video model ({one_line(error)[:200]}).") from error
    digest = weights.digest(tensors, {_CONFIG: torch.frombuffer(bytearray(text), dtype=torch.uint8)})
    return model.eval().requires_grad_(False), digest


def _files(choice: ModelChoice) -> list[Path]:
    names = _CONFIG, _WEIGHTS
    if not choice.weights:
        advice = f"with {_CONFIG} and {_WEIGHTS} in one folder, add :weights=FOLDER"
        return [weights.fetch(f"facebook/sam2.1-hiera-{choice.model}", name, advice) for name in names]
    files = [Path(choice.weights).expanduser() / name for name in names]
    if not all(file.is_file() for file in files):
        raise UsageError(f"weights={choice.weights} must be a folder with {_CONFIG} and {_WEIGHTS}.")
    return files
