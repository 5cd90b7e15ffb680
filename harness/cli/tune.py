"""`harness tune`."""

import json
from typing import Any

import click

import harness
from harness.cli import options, run
from harness.tuning.summary import summary

_AS_IN_RUN = {"max_frames", "repetitions", "seed", "workers", "threads", "batch", "device", "timeout", "cluster"}


@click.command("tune")
@click.option("--tracker", required=True, metavar="SPEC", help="Parameters that the SPEC sets stay fixed.")
@options.dataset
@options.data
@options.protocol
@options.sequences
@click.option("--held-out", metavar="A,B", help="Default: a third of the videos.")
@click.option(
    "--search", multiple=True, metavar="NAME[=VALUES]",
    help="VALUES is LOW..HIGH, LOW..HIGH:log or A,B,C. Default: every parameter that declares a range.",
)  # fmt: skip
@click.option("--trials", type=click.IntRange(min=2), default=30, show_default=True, help="In all, defaults included.")
@click.option("--metric", metavar="NAME", help="Default: the one that ranks trackers.")
@options.workspace
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every trial.")
def command(as_json: bool, **arguments: Any) -> None:
    """Search a tracker's parameters, and check the winner on held-out sequences. Run it again to continue."""
    found = harness.tune(**arguments)
    click.echo(json.dumps(found, indent=2) if as_json else summary(found))


command.params += [option for option in run.command.params if option.name in _AS_IN_RUN]
