"""`harness track`."""

from pathlib import Path
from typing import Any

import click

import harness
from harness.cli import options


@click.command("track")
@click.argument("video", type=click.Path(exists=True, path_type=Path))
@click.option("--box", metavar="X,Y,W,H", help="The target in the first frame, in pixels from 0.")
@click.option(
    "--mask", type=click.Path(exists=True, dir_okay=False, path_type=Path), metavar="PNG",
    help="In place of --box: the first frame's mask, with a number for each target.",
)  # fmt: skip
@click.option("--text", default="", help="The target in words, for a tracker that needs that.")
@click.option("--tracker", required=True, metavar="SPEC", help="name or file.py:Class, then :key=value.")
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path),
    help="An .mp4 or .gif. The regions go beside it, as .txt. Default: a new name in the workspace's videos/.",
)  # fmt: skip
@click.option("--overwrite", is_flag=True, help="Replace those files if the harness wrote them.")
@click.option("--max-frames", type=click.IntRange(min=1), help="Stop after this many frames.")
@click.option("--fps", type=float, help="Default: the video's own, or 30 for a folder.")
@click.option("--seed", type=int, default=0, show_default=True)
@options.device
@options.workspace
def command(box: str | None, mask: Path | None, **arguments: Any) -> None:
    """Track through VIDEO, a video file or a folder of frames, and write the regions and an overlay video."""
    if (box is None) == (mask is None):
        raise click.UsageError("Give the target as either --box or --mask.")
    texts, video = harness.track(box=mask or box, **arguments)
    for path in [*(texts.values() if isinstance(texts, dict) else [texts]), video]:
        click.echo(path)
