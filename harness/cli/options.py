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

datasets_data = click.option(
    "--data", multiple=True, metavar="[NAME=]FOLDER", help="A copy of a dataset on disk. It is never written to."
)


def data_of(datasets: tuple[str, ...], given: tuple[str, ...]) -> tuple[str, ...]:
    """For one dataset the last folder counts, since wrapper scripts preset one."""
    if len(set(datasets)) == 1 < len(set(given)):
        click.echo(f"--data is given more than once. Using the last: {given[-1]}.", err=True)
    return given[-1:] if len(set(datasets)) == 1 else given
