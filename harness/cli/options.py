"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

FOLDER = click.Path(file_okay=False, path_type=Path)

dataset = click.option("--dataset", required=True, metavar="NAME", help="See `harness list`.")
data = click.option("--data", type=FOLDER, help="A copy of the dataset on disk. It is never written to.")
protocol = click.option("--protocol", metavar="NAME", help="Default: the benchmark's own.")
sequences = click.option("--sequences", metavar="A,B", help="Only these sequences.")
device = click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda or cuda:0,cuda:1.")
workspace = click.option("--workspace", type=FOLDER, help="Default: $HARNESS_WORKSPACE, else ./workspace.")


def datasets_and_data(dataset_help: str, data_help: str, required: bool = False) -> Callable[[Any], Any]:
    """For a command that takes several datasets, and a folder for each."""
    datasets = click.option(
        "--dataset", multiple=True, required=required, is_eager=True, metavar="NAME", help=dataset_help
    )
    folders = click.option(
        "--data", multiple=True, type=FOLDER, callback=_folders, metavar="[NAME=]FOLDER", help=data_help
    )
    return lambda command: datasets(folders(command))


def _folders(context: click.Context, option: click.Parameter, given: tuple[Path, ...]) -> Path | tuple[Path, ...]:
    if not given or len(set(context.params.get("dataset", ()))) != 1:
        return given
    if len(set(given)) > 1:  # wrapper scripts preset one
        click.echo(f"--data is given more than once. Using the last: {given[-1]}.", err=True)
    return given[-1]
