"""`harness list`."""

import textwrap
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from harness import registry
from harness.cli import options
from harness.descriptions import Lazy
from harness.errors import HarnessError
from harness.trackers.description import TrackerInfo
from harness.trackers.parameters import ANY_OTHER, REQUIRED, Parameter, format_value
from harness.workspace.store import Workspace

_KINDS: dict[str, registry.Kind] = {
    "trackers": "tracker",
    "adapters": "adapter",
    "datasets": "dataset",
    "protocols": "protocol",
    "metrics": "metric",
}
Row = tuple[str, str]


@click.command("list")
@click.argument("what", type=click.Choice([*_KINDS, "results"]), required=False)
@click.option("--check", is_flag=True, help="Really load every tracker, and exit with 1 if any plugin is broken.")
@click.option("--names", is_flag=True, help="Print only names, one a line.")
@options.workspace
def command(what: str | None, check: bool, names: bool, workspace: Path | None) -> None:
    """Show trackers, datasets, protocols and stored results. Metrics are shown when asked for."""
    sections = [what] if what else ["trackers", "adapters", "datasets", "protocols", "results"]
    for section in sections:
        rows = list(_results(Workspace(workspace)) if section == "results" else _registered(_KINDS[section]))
        if names:
            click.echo("".join(f"{name}\n" for name in dict(rows) if name), nl=False)
        else:
            _print_section(section.capitalize(), rows)

    failures = _load_failures() if check and "trackers" in sections else {}
    failures |= _import_failures() if check else {}
    problems = {f"The plugin {name} is broken": why for name, why in registry.broken_plugins.items()} | failures
    for subject, reason in problems.items():
        click.echo(f"{subject}: {reason}", err=names)
    if check and problems:
        raise HarnessError(f"{len(problems)} did not load.")
    if check:
        click.echo("All loaded.", err=True)


def _print_section(title: str, rows: Iterable[Row]) -> None:
    width = min(max((len(name) for name, _ in rows), default=0), 40)
    lines = "\n".join(f"{name:{width}}  {text}".rstrip() for name, text in rows)
    click.secho(title, bold=True)
    click.echo(textwrap.indent(lines or "none", "  ") + "\n")


def _registered(kind: registry.Kind) -> Iterator[Row]:
    for item in registry.described(kind):
        aliases = getattr(item, "aliases", ())
        yield item.name, item.summary + (f" (also {', '.join(aliases)})" if aliases else "")
        for parameter in getattr(item, "parameters", ()):
            if parameter != ANY_OTHER:
                yield "", f"  {_setting(parameter):24} {_explanation(parameter)}"


def _setting(parameter: Parameter) -> str:
    return f"{parameter.name}={'(required)' if parameter.default is REQUIRED else format_value(parameter.default)}"


def _explanation(parameter: Parameter) -> str:
    choices = f" [{'|'.join(map(format_value, parameter.choices))}]" if parameter.choices else ""
    return (parameter.help + choices).strip()


def _results(workspace: Workspace) -> Iterator[Row]:
    shown = {results.folder for results in workspace.shown()}
    for results in workspace.result_sets():
        manifest, finished, unfinished = results.manifest, results.finished(), results.unfinished()
        facts: list[Any] = [
            f"{manifest.dataset} {manifest.protocol}",
            f"{len(finished)} of {manifest.total_sequences} sequences",
            manifest.max_frames and f"first {manifest.max_frames} frames",
            unfinished and f"{len(unfinished)} failed or unfinished",
            time.strftime("%Y-%m-%d %H:%M", time.localtime(manifest.last_used)),
            finished and results.folder not in shown and "superseded",
        ]
        yield results.address, ", ".join(filter(None, facts))


def _import_failures() -> dict[str, str]:
    failures = {}
    kinds: list[registry.Kind] = ["protocol", "metric", "executor", "command"]
    for kind, item in [(each, item) for each in kinds for item in registry.described(each)]:
        try:
            if isinstance(item, Lazy):
                registry.find(kind, item.name)
        except HarnessError as error:
            failures[f"The {kind} {item.name} does not load"] = str(error.__cause__ or error)
    return failures


def _load_failures() -> dict[str, str]:
    """Each tracker is built in a process of its own, as a run would build it."""
    from harness.execution.executor import Setup
    from harness.execution.workers.local import LocalWorkers
    from harness.trackers.spec import TrackerSpec

    failures = {}
    info: TrackerInfo
    for info in registry.described("tracker"):
        if any(parameter.default is REQUIRED for parameter in info.parameters):
            click.echo(f"{info.name} was not loaded: it has a parameter with no default.", err=True)
            continue
        try:
            with LocalWorkers(Setup(TrackerSpec.parse(info.name).checked(), "cpu")) as executor:
                executor.facts()
        except HarnessError as error:
            failures[f"The tracker {info.name} does not load"] = str(error)
    return failures
