"""`harness fetch`."""

from typing import Any

import click

import harness
from harness.cli import options


@click.command("fetch")
@options.datasets_and_data("Download it into the workspace, and print its folder.", "Only remember this copy of it.")
@options.sequences
@click.option("--tracker", multiple=True, metavar="SPEC", help="Load it once, which downloads its weights.")
@options.workspace
def command(**arguments: Any) -> None:
    """Download a dataset or a tracker's weights ahead of a run. $HARNESS_MIRROR names a mirror of the datasets."""
    for folder in filter(None, harness.fetch(**arguments)):
        click.echo(folder)
