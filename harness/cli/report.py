"""`harness report`."""

import json
from typing import Any

import click

import harness
from harness.cli import options


@click.command("report")
@click.option("--dataset", metavar="NAME", help="Default: all that the workspace holds.")
@options.data
@options.protocol
@click.option("--results", type=options.FOLDER, multiple=True, help="Also score each subfolder of this as a tracker.")
@click.option("--tracker", multiple=True, metavar="NAME", help="Only these trackers.")
@options.sequences
@click.option("--common", is_flag=True, help="Score all trackers on the sequences that they share.")
@click.option("--overlap", metavar="RULE", help="Such as exact. Default: the benchmark's own.")
@options.workspace
@click.option("--json", is_flag=True, help="Print JSON, and draw nothing.")
@click.option("--breakdown", is_flag=True, help="Add scores by sequence, attribute and tag to the JSON.")
def command(**arguments: Any) -> None:
    """Score results, and write tables, plots and a page."""
    rows = harness.report(**arguments)
    if arguments["json"]:
        click.echo(json.dumps(rows, indent=2))
