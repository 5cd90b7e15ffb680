"""`harness run`."""

from typing import Any

import click

import harness
from harness.cli import options


@click.command("run")
@click.option("--tracker", multiple=True, required=True, metavar="SPEC", help="name or file.py:Class, then :key=value.")
@click.option("--name", metavar="LABEL", help="What reports call the tracker. Default: its SPEC.")
@options.dataset
@options.data
@options.protocol
@options.sequences
@click.option("--max-frames", type=click.IntRange(min=2), help="Shorten each sequence, for a smoke test.")
@click.option("--repetitions", type=click.IntRange(min=1), help="Default: the protocol's rule.")
@click.option("--seed", type=int, default=0, show_default=True)
@click.option("--workers", type=click.IntRange(min=0), help="0 runs in this process, for a debugger.")
@options.device
@options.workspace
def command(**arguments: Any) -> None:
    """Run trackers on a dataset, continuing where the same run left off."""
    harness.run(**arguments)
