"""`harness new-plugin`."""

import click

from harness.scaffold.api import new_plugin


@click.command("new-plugin")
@click.argument("name")
def command(name: str) -> None:
    """Write the folder NAME: an installable package with a working tracker called NAME, and its tests."""
    folder = new_plugin(name)
    click.echo(folder)
    # Without "./", pip would fetch whatever has that name on PyPI.
    click.echo(
        f'Next:\n  python -m pip install -e "./{name}[test]"\n  python -m pytest {name}\n'
        f"  harness run --tracker {name} --dataset smoke\n  harness report",
        err=True,
    )
