"""`harness tune`."""

import json
from typing import Any

import click

import harness
from harness.cli import options
from harness.tuning.summary import summary


@click.command("tune")
@click.option("--tracker", required=True, metavar="SPEC", help="Parameters that the SPEC sets stay fixed.")
@options.dataset
@options.data
@options.protocol
@options.sequences
@click.option("--held-out", callback=options._names, metavar="A,B", help="Default: a third of the videos.")
@click.option(
    "--search", multiple=True, metavar="NAME[=VALUES]",
    help="VALUES is LOW..HIGH, LOW..HIGH:log or A,B,C. Default: every parameter that declares a range.",
)  # fmt: skip
@click.option("--trials", type=click.IntRange(min=2), default=30, show_default=True, help="In all, defaults included.")
@click.option("--metric", metavar="NAME", help="Default: the one that ranks trackers.")
@click.option("--max-frames", type=click.IntRange(min=2), help="Shorten each sequence.")
@click.option("--repetitions", type=click.IntRange(min=1), help="Default: the protocol's rule.")
@click.option("--seed", type=int, default=0, show_default=True)
@click.option("--workers", type=click.IntRange(min=0), help="0 runs in this process, so libraries load only once.")
@options.device
@click.option("--timeout", type=click.FloatRange(min=0, min_open=True), metavar="SECONDS", help="For one frame.")
@options.workspace
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every trial.")
def command(as_json: bool, **arguments: Any) -> None:
    """Search a tracker's parameters, and check the winner on held-out sequences. Run it again to continue."""
    found = harness.tune(**arguments)
    click.echo(json.dumps(found, indent=2) if as_json else summary(found))
