"""`harness siammcf`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from harness_siammcf.training.recipes import RECIPES

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.group("siammcf")
def command() -> None:
    """Train SiamMCF's heads."""


@command.command()
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    multiple=True,
    required=True,
    help="Holds ImageNet VID, GOT-10k-style video folders or COCO-format stills.",
)
@click.option("--out", type=_FILE, default="heads.safetensors", show_default=True)
@click.option("--recipe", type=click.Choice(list(RECIPES)), default="short", show_default=True)
@click.option("--steps", type=click.IntRange(min=1), help="Default: the recipe's.")
@click.option("--feature-crop/--no-feature-crop", default=True, help="Off: a 120 px exemplar, used whole.")
@click.option("--residual/--no-residual", default=True, help="Off: adapters of one convolution.")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option("--backbone-weights", type=_FILE, help="ResNet-50 as a safetensors file, for offline use.")
@click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda or cuda:N.")
def train(
    data: tuple[Path, ...], out: Path, recipe: str, device: str, backbone_weights: Path | None, **changes: Any
) -> None:
    """Train heads for `siammcf:weights=FILE`. The same command continues a killed one."""
    from harness_siammcf.training import api

    chosen = replace(RECIPES[recipe], **{name: value for name, value in changes.items() if value is not None})
    history = api.train(data, out, chosen, device, backbone_weights)
    click.echo(f"{out}: validation score {history.validations[-1][2]:.3f}")
