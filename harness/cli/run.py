"""`harness run`."""

import os
from typing import Any

import click

import harness
from harness.cli import options
from harness.execution.executor import FRAME_TIMEOUT, LOAD_TIMEOUT


@click.command("run")
@click.option(
    "--tracker",
    multiple=True,
    required=True,
    metavar="SPEC",
    help="A name, file.py:Class or module:Class, then :key=value.",
)
@click.option("--name", metavar="LABEL", help="What reports call the tracker. Default: its SPEC.")
@click.option("--grid", multiple=True, metavar="KEY=VALUES", help="Run each of A,B or of a pattern's files.")
@options.datasets_and_data("See `harness list`.", "A copy of a dataset on disk. It is never written to.", required=True)
@options.protocol
@options.sequences
@click.option("--max-frames", type=click.IntRange(min=2), help="Shorten each sequence, for a smoke test.")
@click.option("--repetitions", type=click.IntRange(min=1), help="Default: the protocol's rule.")
@click.option("--seed", type=int, default=0, show_default=True)
@click.option("--workers", type=click.IntRange(min=0), help="Default: all that fit. 0 runs in this process, to debug.")
@click.option("--threads", type=click.IntRange(min=1), default=1, show_default=True, help="For computing, a worker.")
@click.option("--batch", type=click.IntRange(min=1), help="Sequences a call, if the tracker can. 1 times one stream.")
@options.device
@click.option("--timeout", type=float, default=FRAME_TIMEOUT, show_default=True, help="Seconds a frame.")
@click.option("--load-timeout", type=float, default=LOAD_TIMEOUT, show_default=True, help="Seconds to load.")
@click.option("--shard", metavar="I/N", help="Run the Ith of N shares, from 1, as one job of an array.")
@click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler's address or scheduler file.")
@click.option("--force", is_flag=True, help="Run again, whatever is stored. The earlier results stay, superseded.")
@options.workspace
def command(**arguments: Any) -> None:
    """Run trackers on datasets, continuing where the same run left off."""
    if arguments["workers"] != 0:  # else NumPy starts a thread for each core here, and they spin while a worker loads
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    harness.run(**arguments)
