"""`harness remove`."""

from pathlib import Path

import click

from harness.cli import options
from harness.errors import HarnessError, UsageError
from harness.wording import listed
from harness.workspace.removal import plan_removal, remove
from harness.workspace.store import Workspace


@click.command("remove")
@click.argument("labels", nargs=-1, metavar="[LABEL[@ID]]...")
@click.option("--tracker", multiple=True, metavar="LABEL[@ID]", help="The same as naming it as an argument.")
@click.option("--dataset", metavar="NAME", help="Only results on this dataset.")
@click.option("--protocol", metavar="NAME", help="Only results under this protocol.")
@click.option("--superseded", is_flag=True, help="Only results that a newer set has replaced in full.")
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
    conditions = Workspace(workspace), labels + tracker, dataset, protocol, superseded
    plan = plan_removal(*conditions)
    if not (plan.doomed or plan.kept):
        if labels or tracker or dataset:
            raise UsageError("No stored results match. See `harness list results`.")
        click.echo("Nothing is superseded.", err=True)
        return
    for results in plan.doomed:
        manifest = results.manifest
        click.echo(f"{results.address}  {manifest.dataset} {manifest.protocol}, {len(results.finished())} sequences")
    if plan.doomed and not yes:
        click.confirm("Delete these for good? (--yes does not ask)", abort=True, err=True)
        # A run may have gone back to one of them while the question stood.
        confirmed, plan = {results.folder for results in plan.doomed}, plan_removal(*conditions)
        plan.doomed = [results for results in plan.doomed if results.folder in confirmed]
    for results in plan.doomed:
        if left := remove(results):
            click.echo(f"Left, since the harness did not write them: {listed(list(map(str, left)))}", err=True)
    click.echo(f"Removed {len(plan.doomed)}.", err=True)
    kept = "\n".join(f"Kept {address}: {reason}" for address, reason in plan.kept.items())
    if kept and not superseded:
        raise HarnessError(kept)
    if kept:
        click.echo(kept, err=True)
