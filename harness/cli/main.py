"""The `harness` command. Subcommands come from plugins and are imported only when called."""

import logging
import sys

import click

from harness import registry
from harness.cli.repeats import handle_repeats
from harness.errors import HarnessError
from harness.version import VERSION


class PluginGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [command.name for command in registry.described("command")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        return handle_repeats(registry.find("command", cmd_name))

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(command.name, command.summary) for command in registry.described("command")])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this one
        except (HarnessError, OSError) as error:
            click.echo(f"Error: {error}", err=True)
            sys.exit(error.exit_status if isinstance(error, HarnessError) else 1)


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(self.format(record), err=True)


@click.group("harness", cls=PluginGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="tracking-harness")
def main() -> None:
    """Run single-object trackers on benchmarks, and score them as published."""
    log = logging.getLogger("harness")
    log.handlers = [_StandardError()]
    log.setLevel(logging.INFO)
