"""Typed tracker parameters, read from a signature and parsed from the command line."""

import inspect
import math
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Union

from harness.errors import UsageError, unknown

REQUIRED = inspect.Parameter.empty
_SWITCHES = {"true": True, "yes": True, "on": True, "1": True}
_SWITCHES |= {"false": False, "no": False, "off": False, "0": False}


@dataclass(frozen=True)
class Range:
    """Where `harness tune` searches: `rate: Annotated[float, Range(0.01, 1, log=True)] = 0.1`."""

    low: float
    high: float
    log: bool = False


@dataclass(frozen=True)
class Parameter:
    name: str
    default: Any
    kind: type | None
    """The type of the value, or of each item of a list. None if the signature does not tell."""
    is_list: bool = False
    choices: tuple[Any, ...] = ()
    search: Range | None = None
    help: str = ""

    def parse(self, text: str) -> Any:
        if self.default is None and text.lower() == "none":
            return None
        if self.is_list:
            return tuple(self._parse_item(item) for item in text.split("+"))
        return self._parse_item(text)

    def _parse_item(self, text: str) -> Any:
        if self.choices:
            by_text = {format_value(choice): choice for choice in self.choices}
            if text not in by_text:
                raise unknown(f"value of {self.name}", text, by_text)
            return by_text[text]
        for kind in [self.kind] if self.kind else [int, float, bool, str]:
            try:
                value = _SWITCHES[text.lower()] if kind is bool else kind(text)
            except (KeyError, ValueError):
                continue
            if kind is not float or not math.isnan(value):
                return value
        wanted = {bool: "true or false", int: "a whole number"}.get(self.kind or float, "a number")
        raise UsageError(f"Parameter {self.name} takes {wanted}, not {text!r}.")


def format_value(value: Any) -> str:
    """A value as it is written in a tracker SPEC."""
    if isinstance(value, list | tuple):
        return "+".join(map(format_value, value))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def parameters_of(factory: Callable[..., Any]) -> tuple[Parameter, ...]:
    """The parameters in the signature of a class, dataclass or function, except `device`.

    `Annotated` adds a help text and a `Range`; `Literal` lists the choices.
    """
    try:
        signature = inspect.signature(factory, eval_str=True)
    except NameError:  # annotations that only a type checker can see
        signature = inspect.signature(factory)
    return tuple(
        _describe(argument)
        for argument in signature.parameters.values()
        if argument.name != "device" and argument.kind not in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD)
    )


def _describe(argument: inspect.Parameter) -> Parameter:
    hint, default, extras = argument.annotation, argument.default, []
    if typing.get_origin(hint) is Annotated:
        hint, *extras = typing.get_args(hint)
    if typing.get_origin(hint) in (Union, types.UnionType):
        hint = next(option for option in typing.get_args(hint) if option is not type(None))
    is_list = typing.get_origin(hint) in (list, tuple) or isinstance(default, list | tuple)
    if is_list:
        hint = next(iter(typing.get_args(hint)), None)
        default = next(iter(default), None) if isinstance(default, list | tuple) else None
    choices = typing.get_args(hint) if typing.get_origin(hint) is Literal else ()
    # An unannotated `rate=1` may well be given 0.5, so a whole default does not fix the type.
    implied = Path if isinstance(default, Path) else None if type(default) is int else type(default)
    return Parameter(
        name=argument.name,
        default=argument.default,
        kind=next((kind for kind in (hint, implied) if kind in (bool, int, float, str, Path)), None),
        is_list=is_list,
        choices=choices,
        search=next((extra for extra in extras if isinstance(extra, Range)), None),
        help=next((extra for extra in extras if isinstance(extra, str)), ""),
    )


def resolve_values(parameters: Iterable[Parameter], given: Mapping[str, str]) -> dict[str, Any]:
    """Every parameter's value: the parsed text where one is given, else the default."""
    by_name = {parameter.name: parameter for parameter in parameters}
    values = {name: parameter.default for name, parameter in by_name.items()}
    for name, text in given.items():
        if name not in by_name:
            raise unknown("parameter", name, by_name)
        values[name] = by_name[name].parse(text)
    for name, value in values.items():
        if value is REQUIRED:
            raise UsageError(f"Parameter {name} has no default. Add :{name}=VALUE to the tracker.")
    return values
