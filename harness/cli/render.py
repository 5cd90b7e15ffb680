"""`harness render`."""

from pathlib import Path
from typing import Any

import click

import harness
from harness.cli import options


def _numbers(text: str) -> list[int]:
    try:
        return [int(number) for number in text.split(",")]
    except ValueError:
        raise ValueError(f"write whole numbers, such as 10,50,90, not {text!r}.") from None


@click.command("render")
@options.dataset
@options.sequences
@click.option("--tracker", multiple=True, metavar="NAME", help="Only these trackers.")
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path),
    help=".mp4 or .gif for a video; .png, .jpg or .pdf for a strip. Default: new files in the workspace's videos/.",
)  # fmt: skip
@click.option("--frames", type=_numbers, metavar="N,N", help="A strip's columns, from 1. Default: five, evenly spaced.")
@click.option("--fps", type=float, help="Default: the sequence's own.")
@options.data
@options.protocol
@click.option("--results", type=options.FOLDER, multiple=True, help="Also draw each subfolder of this as a tracker.")
@options.workspace
def command(**arguments: Any) -> None:
    """Draw stored results and the ground truth on their frames, as a video for each sequence or as one strip."""
    for path in harness.render(**arguments):
        click.echo(path)
