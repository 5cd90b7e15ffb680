"""`harness dat`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from harness import UsageError, written
from harness.arguments import sequence_names
from harness.cli import options
from harness_dat.architectures import DAT_LAYERS, HCF_LAYERS, Backbone, check_layers

if TYPE_CHECKING:
    from harness_dat.survey import Survey

_FILE = click.Path(dir_okay=False, path_type=Path)
_SURVEY_OPTIONS = [
    options.dataset,
    options.data,
    options.sequences,
    click.option("--frames", type=click.IntRange(min=1), default=10, show_default=True, help="Of each sequence."),
    click.option("--backbone", type=click.Choice(get_args(Backbone)), default="vgg16", show_default=True),
    click.option("--backbone-weights", type=_FILE, help="The backbone as a safetensors file, for offline use."),
    click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda or cuda:N."),
    options.workspace,
]


def _survey_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SURVEY_OPTIONS):
        function = option(function)
    return function


def _survey(dataset: str, data: Path | None, workspace: Path | None, **arguments: Any) -> "Survey":
    from harness.workspace.dataset_copies import find_dataset
    from harness.workspace.store import Workspace
    from harness_dat.survey import survey

    names = sequence_names(arguments.pop("sequences"))
    found = find_dataset(Workspace(workspace), dataset, data, sequences=names, download=True)
    return survey(found, names, **arguments)


@click.group("dat")
def command() -> None:
    """Measure VGG's channels for DAT."""


@command.command()
@_survey_options
@click.option(
    "--keep",
    type=(str, click.FloatRange(0, 1, min_open=True)),
    multiple=True,
    metavar="LAYER SHARE",
    help="Set a layer's threshold so that it keeps this share of its channels.",
)
@click.option("--out", type=_FILE, default="selection.json", show_default=True)
def calibrate(keep: tuple[tuple[str, float], ...], out: Path, **arguments: Any) -> None:
    """Rank the channels by average activation ratio, for `dat:selection=FILE`."""
    backbone = arguments["backbone"]
    check_layers(backbone, dict(keep))
    if torn := [layer for layer, share in keep if dict(keep)[layer] != share]:
        raise UsageError(f"--keep gives {torn[0]} two shares. Keep one.")
    written.check_replaceable(out)
    selection = _survey(**arguments).selection(dict(keep))
    with written.replacing(out) as scratch:
        selection.save(scratch)
    click.echo(f"{out}: {backbone} on {selection.source}")
    for layer in sorted({*DAT_LAYERS[backbone], *dict(keep)}):
        kept, channels = len(selection.channels(layer)), len(selection.ratios[layer])
        click.echo(f"{layer}: {kept} of {channels} channels reach {selection.thresholds[layer]}")


@command.command()
@_survey_options
@click.option("--layers", metavar="A,B", help="Default: the last of blocks 3, 4 and 5, as in the paper.")
@click.option("--out", type=options.FOLDER, default="dat-analysis", show_default=True)
def analyze(layers: str | None, out: Path, **arguments: Any) -> None:
    """Print how sparse each layer is, and draw SPoZ histograms and the best and worst channels."""
    backbone = arguments["backbone"]
    chosen = (layers or "").replace(",", " ").replace("+", " ").split() or HCF_LAYERS[backbone]
    check_layers(backbone, chosen)
    from harness_dat.analysis import FILES, summary, write_analysis

    written.check_replaceable(*(out / name for name in FILES))
    measured = _survey(**arguments)
    paths = write_analysis(measured, chosen, out)
    click.echo(summary(measured, chosen))
    click.echo(f"Measured on {measured.source}. Wrote {', '.join(map(str, paths))}.", err=True)
