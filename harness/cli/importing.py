"""`harness import`."""

from pathlib import Path
from typing import Any

import click

import harness
from harness.cli import options


@click.command("import")
@click.argument("source", type=click.Path(path_type=Path))
@options.dataset
@options.data
@options.protocol
@click.option("--tracker", multiple=True, metavar="NAME", help="Only these of the trackers in SOURCE.")
@click.option("--name", metavar="LABEL", help="What reports call the tracker. Default: its folder's name.")
@options.sequences
@options.workspace
def command(**arguments: Any) -> None:
    """Take another toolkit's results into the workspace.

    SOURCE is a folder or a .zip with the results of one tracker or several, as the VOT, OTB, got10k,
    pysot or pytracking toolkit writes them.
    """
    for results in harness.import_results(**arguments):
        manifest = results.manifest
        coverage = f"{len(results.finished())} of {manifest.total_sequences} sequences"
        click.echo(f"{manifest.label}: {manifest.dataset}, {manifest.protocol}, {coverage}")
