"""`harness track`."""

from pathlib import Path
from typing import Any

import click

import harness
from harness.cli import options


@click.command("track")
@click.argument("video", type=click.Path(exists=True, path_type=Path))
@click.option("--box", required=True, metavar="X,Y,W,H", help="The target in the first frame, in pixels from 0.")
@click.option("--tracker", required=True, metavar="SPEC", help="name or file.py:Class, then :key=value.")
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path),
    help="An .mp4 or .gif. The boxes go beside it, as .txt. Default: a new name in the workspace's videos/.",
)  # fmt: skip
@click.option("--overwrite", is_flag=True, help="Replace those two files if the harness wrote them.")
@click.option("--max-frames", type=click.IntRange(min=1), help="Stop after this many frames.")
@click.option("--fps", type=float, help="Default: the video's own, or 30 for a folder.")
@click.option("--seed", type=int, default=0, show_default=True)
@options.device
@options.workspace
def command(**arguments: Any) -> None:
    """Track one object through VIDEO, a video file or a folder of frames, and write its boxes and an overlay video."""
    for path in harness.track(**arguments):
        click.echo(path)
