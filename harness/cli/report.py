"""`harness report`."""

import json
from typing import Any

import click

from harness.cli import options


@click.command("report")
@click.option("--config", type=click.Path(dir_okay=False), help="A TOML file with a paper's rows, columns and style.")
@options.datasets_and_data("Default: all that the workspace holds.", "A copy on disk. It is never written to.")
@options.protocol
@click.option("--results", type=options.FOLDER, multiple=True, help="Also score each subfolder of this as a tracker.")
@click.option("--tracker", multiple=True, metavar="NAME", help="Only these trackers.")
@options.sequences
@click.option("--common", is_flag=True, help="Score all trackers on the sequences that they share.")
@click.option("--overlap", metavar="RULE", help="Such as exact. Default: the benchmark's own.")
@click.option("--rules", metavar="TOOLKIT", help="pytracking, to score as it does. Default: the benchmark's own kit.")
@click.option("--baseline", metavar="NAME", help="Test the others against this tracker. Default: the leader.")
@click.option(
    "--quoted/--no-quoted", default=None, help="Put plugins' quoted scores in table files too, or quote nothing."
)
@click.option("--fail-under", multiple=True, metavar="METRIC=N", help="Exit with 1 if a tracker scores less.")
@click.option("--fail-over", multiple=True, metavar="METRIC=N", help="The same where lower is better: failures=3.")
@click.option("--pictures/--no-pictures", default=True, help="Whether the page holds frames of the datasets.")
@options.workspace
@click.option("--json", is_flag=True, help="Print JSON, and draw nothing.")
@click.option("--breakdown", is_flag=True, help="Add scores by sequence, attribute and tag to the JSON.")
@click.option("--statistics", is_flag=True, help="Add intervals, comparisons and spread to the JSON.")
@click.option("--curves", is_flag=True, help="Add the values of every curve to the JSON.")
def command(**arguments: Any) -> None:
    """Score results, and write tables, plots and a page."""
    from harness.reporting.api import ReportFailed, report

    failure = None
    try:
        rows = report(**arguments)
    except ReportFailed as error:
        failure, rows = error, error.rows
    if arguments["json"]:
        click.echo(json.dumps(rows, indent=2))
    if failure:
        raise failure
