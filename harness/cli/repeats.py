"""What an option that is given several times means, in every command. Left to itself, click keeps the last value."""

from collections.abc import Mapping
from typing import Any

import click

LIST_METAVARS = ("A,B", "N,N")
"""An option that `--help` shows with one of these takes a list with commas, and its values add up."""
_OVERRIDABLE = ("data", "workers")
"""They say where frames lie and how to share out work, not what to run. Wrapper scripts preset them."""


def handle_repeats(command: click.Command) -> click.Command:
    """Change the options of a command and its subcommands in place, since plugins declare theirs with plain click."""
    for option in command.params:
        if isinstance(option, click.Option) and not (option.multiple or option.count or isinstance(option, _Repeated)):
            option.__class__ = type(type(option).__name__, (_Repeated, type(option)), {})
    for subcommand in command.commands.values() if isinstance(command, click.Group) else ():
        handle_repeats(subcommand)
    return command


class _Repeated(click.Option):
    """Has the parser collect every value, and makes one of them before click converts it."""

    def add_to_parser(self, parser: Any, ctx: click.Context) -> None:
        self.multiple = True
        try:
            super().add_to_parser(parser, ctx)
        finally:
            self.multiple = False

    def handle_parse_result(self, ctx: click.Context, opts: Mapping[str, Any], args: list[str]) -> Any:
        if self.name and isinstance(given := opts.get(self.name), list):
            opts = {**opts, self.name: self._as_one(given, ctx)}
        return super().handle_parse_result(ctx, opts, args)

    def _as_one(self, given: list[Any], ctx: click.Context) -> Any:
        first, last = given[0], given[-1]
        others = [value for value in given if value != first]
        if not others or ctx.resilient_parsing:
            return first
        if self.metavar in LIST_METAVARS:
            return ",".join(dict.fromkeys(given))
        option = max(self.opts, key=len)
        if self.name in _OVERRIDABLE:
            click.echo(f"{option} is given more than once. Using the last: {last}.", err=True)
            return last
        if self.secondary_opts:
            raise click.UsageError(f"{option} and {self.secondary_opts[0]} are both given. Keep one.", ctx)
        raise click.UsageError(f"{option} takes one value, but is given {first!r} and {others[0]!r}. Keep one.", ctx)
