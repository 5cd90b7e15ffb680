"""`harness check`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import harness
from harness.checking.summary import summary
from harness.cli import options


@click.command("check")
@options.dataset
@options.data
@options.sequences
@click.option("--every-frame", is_flag=True, help="Decode all frames, not only each sequence's first and last.")
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path),
    help="The contact sheet, .jpg or .png. Default: checks/<dataset>.jpg in the workspace.",
)  # fmt: skip
@options.workspace
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every sequence.")
def command(as_json: bool, **arguments: Any) -> None:
    """Say what a copy of a dataset holds, how it is read and what is wrong, and draw each sequence's first region."""
    findings = harness.check(**arguments)
    click.echo(json.dumps(asdict(findings), indent=2) if as_json else summary(findings))
    if findings.problems:
        click.get_current_context().exit(1)
