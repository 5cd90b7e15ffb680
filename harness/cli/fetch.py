"""`harness fetch`."""

from typing import Any

import click

import harness
from harness.cli import options


@click.command("fetch")
@click.option("--dataset", multiple=True, metavar="NAME", help="Download it into the workspace, and print its folder.")
@options.sequences
@click.option("--data", multiple=True, metavar="[NAME=]FOLDER", help="Download nothing, and remember this copy.")
@click.option("--tracker", multiple=True, metavar="SPEC", help="Load it once, which downloads its weights.")
@options.workspace
def command(**arguments: Any) -> None:
    """Download a dataset or a tracker's weights ahead of a run. $HARNESS_MIRROR names a mirror of the datasets."""
    arguments["data"] = options.data_of(arguments["dataset"], arguments["data"])
    for folder in filter(None, harness.fetch(**arguments)):
        click.echo(folder)
