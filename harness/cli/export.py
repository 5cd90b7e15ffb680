"""`harness export`."""

from pathlib import Path
from typing import Any

import click

import harness
from harness.cli import options


@click.command("export")
@click.option("--tracker", metavar="LABEL", help="Default: the only one in the workspace.")
@click.option("--dataset", multiple=True, metavar="NAME", help="Default: the only one that it has results on.")
@click.option(
    "--format", metavar="NAME", help="otb, lasot, vot, got10k, trackingnet, davis or pytracking. Default: its kit's."
)
@click.option("--protocol", metavar="NAME", help="Default: every experiment for vot, else one pass.")
@click.option(
    "--output", "-o", type=click.Path(path_type=Path), help="A .zip file or a folder. For several datasets, a folder."
)
@click.option("--partial", is_flag=True, help="Allow missing sequences. No server accepts that.")
@click.option("--force", is_flag=True, help="Replace an earlier export.")
@options.workspace
def command(**arguments: Any) -> None:
    """Write results for another toolkit or an evaluation server, and print where."""
    for target in harness.export_results(**arguments):
        click.echo(target)
