"""`harness remove`."""

from pathlib import Path

import click

from harness.cli import options
from harness.errors import UsageError
from harness.results.workspace import Workspace


@click.command("remove")
@click.argument("labels", nargs=-1, metavar="[LABEL[@ID]]...")
@click.option("--tracker", multiple=True, metavar="LABEL[@ID]", help="The same as naming it as an argument.")
@click.option("--dataset", metavar="NAME", help="Only results on this dataset.")
@click.option("--protocol", metavar="NAME", help="Only results under this protocol.")
@click.option("--superseded", is_flag=True, help="Only results that newer ones have replaced in reports.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@options.workspace
def command(
    labels: tuple[str, ...],
    tracker: tuple[str, ...],
    dataset: str | None,
    protocol: str | None,
    superseded: bool,
    yes: bool,
    workspace: Path | None,
) -> None:
    """Delete stored results. `harness list results` shows their labels and ids."""
    if not (labels or tracker or dataset or superseded):
        raise UsageError("Say what to remove: a LABEL, --dataset or --superseded. See `harness list results`.")
    store = Workspace(workspace)
    chosen = store.select(labels + tracker, dataset, protocol, superseded)
    if not chosen:
        if labels or tracker or dataset:
            raise UsageError("No stored results match. See `harness list results`.")
        click.echo("Nothing is superseded.", err=True)
        return
    for results in chosen:
        manifest = results.manifest
        click.echo(f"{results.address}  {manifest.dataset} {manifest.protocol}, {len(results.finished())} sequences")
    if not yes:
        click.confirm("Delete these for good? (--yes does not ask)", abort=True, err=True)
    for results in chosen:
        results.remove()
    click.echo(f"Removed {len(chosen)}.", err=True)
