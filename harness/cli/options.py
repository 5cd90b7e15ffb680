"""Options that several commands share."""

from pathlib import Path

import click

FOLDER = click.Path(file_okay=False, path_type=Path)

dataset = click.option("--dataset", required=True, metavar="NAME", help="See `harness list`.")
data = click.option("--data", type=FOLDER, help="A copy of the dataset on disk. It is never written to.")
protocol = click.option("--protocol", metavar="NAME", help="Default: the benchmark's own.")
sequences = click.option("--sequences", metavar="A,B", help="Only these sequences.")
device = click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda or cuda:0,cuda:1.")
workspace = click.option("--workspace", type=FOLDER, help="Default: $HARNESS_WORKSPACE, else ./workspace.")
