"""Typed tracker parameters, read from a signature and parsed from the command line."""

import dataclasses
import difflib
import inspect
import math
import re
import types
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, EnumMeta
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, Literal, Union

from harness.errors import UsageError, unknown

REQUIRED = inspect.Parameter.empty
_SWITCHES = {"true": True, "yes": True, "on": True, "1": True}
_SWITCHES |= {"false": False, "no": False, "off": False, "0": False}
_LIST_SEPARATOR = re.compile(r"(?<![\d.][eE])\+|\+(?!\d)")  # not the sign in 1e+3
_KINDS: dict[type, list[type]] = {
    bool: [bool], int: [int], float: [float], Real: [int, float, Real], str: [str], Path: [Path, str],
}  # fmt: skip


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
    """The type of the value, or of each item of a list: `Real` for any number, None if nothing tells."""
    is_list: bool = False
    choices: tuple[Any, ...] = ()
    search: Range | None = None
    help: str = ""
    is_optional: bool = False

    def parse(self, text: str) -> Any:
        if (self.is_optional or self.default is None) and text.lower() == "none":
            return None
        if not self.is_list:
            return self._parse_item(text)
        items = [self._parse_item(item.strip()) for item in _LIST_SEPARATOR.split(text)] if text else []
        return items if isinstance(self.default, list) else tuple(items)

    def _parse_item(self, text: str) -> Any:
        if self.choices:
            by_text = {format_value(choice): choice for choice in self.choices}
            if text not in by_text:
                raise unknown(f"value of {self.name}", text, by_text)
            return by_text[text]
        if self.kind is Path:
            return Path(text).expanduser()
        kinds: list[type] = [int, float] if self.kind is Real else [self.kind] if self.kind else [int, float, bool, str]
        for kind in kinds:
            try:
                value = _SWITCHES[text.lower()] if kind is bool else kind(text)
            except (KeyError, ValueError):
                continue
            if kind is not float or not math.isnan(value):
                return value
        wanted = {bool: "true or false", int: "a whole number"}.get(self.kind or float, "a number")
        hint = " Join a list's items with +." if self.is_list else ""
        raise UsageError(f"Parameter {self.name} takes {wanted}, not {text!r}.{hint}")


ANY_OTHER = Parameter("**", None, None)
"""Stands for `**kwargs`. Values are read as numbers or switches where they look so."""


def format_value(value: Any) -> str:
    """A value as it is written in a tracker SPEC."""
    if isinstance(value, list | tuple):
        return "+".join(map(format_value, value))
    if isinstance(value, Enum):
        return value.name.lower()
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def parameters_of(factory: Callable[..., Any]) -> tuple[Parameter, ...]:
    """The parameters in the signature of a class, dataclass or function, except `device`.

    `Annotated` adds a help text and a `Range`; `Literal` or an `Enum` lists the choices.
    """
    fields = dataclasses.fields(factory) if dataclasses.is_dataclass(factory) else ()
    made = {field.name: field.default_factory() for field in fields if callable(field.default_factory)}
    return tuple(
        ANY_OTHER
        if argument.kind is argument.VAR_KEYWORD
        else _describe(name, _evaluated(argument.annotation, factory), made.get(name, argument.default))
        for name, argument in inspect.signature(factory).parameters.items()
        if name != "device" and argument.kind is not argument.VAR_POSITIONAL
    )


def _evaluated(hint: Any, factory: Callable[..., Any]) -> Any:
    """One annotation at a time, so that a name that only a type checker can see costs no other its type."""
    if not isinstance(hint, str):
        return hint
    for owner in getattr(factory, "__mro__", [factory]):
        with suppress(NameError, AttributeError, TypeError):
            return eval(hint, vars(inspect.getmodule(owner)))
    return None


def _alternatives(hint: Any) -> tuple[list[Any], list[Any]]:
    """The types that a hint allows, and what `Annotated` adds to them."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        options, extras = _alternatives(arguments[0])
        return options, [*arguments[1:], *extras]
    if origin in (Union, types.UnionType):
        parts = [_alternatives(argument) for argument in arguments]
        return [option for part in parts for option in part[0]], [extra for part in parts for extra in part[1]]
    return [] if hint in (REQUIRED, Any, None, ...) else [hint], []


def _describe(name: str, hint: Any, default: Any) -> Parameter:
    options, extras = _alternatives(hint)
    is_optional, examples = types.NoneType in options, [default]
    lists = [option for option in options if (typing.get_origin(option) or option) in (list, tuple, Sequence)]
    if is_list := bool(lists) or isinstance(default, list | tuple):
        options = [kind for option in lists for item in typing.get_args(option) for kind in _alternatives(item)[0]]
        examples = list(default) if isinstance(default, list | tuple) else []
    options = [option for option in options if option is not types.NoneType] or list(map(_implied_kind, examples))
    choices = [_choices(option) for option in options]
    return Parameter(
        name=name,
        default=default,
        kind=_common_kind(options),
        is_list=is_list,
        choices=tuple(dict.fromkeys(chain.from_iterable(choices))) if all(choices) else (),
        search=next((extra for extra in extras if isinstance(extra, Range)), None),
        help=next((extra for extra in extras if isinstance(extra, str)), ""),
        is_optional=is_optional,
    )


def _implied_kind(default: Any) -> type:
    # An unannotated `rate=1` may well be given 0.5, so a whole default says only that it is a number.
    return Real if type(default) is int else Path if isinstance(default, Path) else type(default)


def _common_kind(options: list[Any]) -> type | None:
    for kind, covers in _KINDS.items():
        if options and all(option in covers for option in options):
            return kind
    return None


def _choices(option: Any) -> tuple[Any, ...]:
    if typing.get_origin(option) is Literal:
        return typing.get_args(option)
    return tuple(option) if isinstance(option, EnumMeta) else ()


def parameter_named(name: str, parameters: Iterable[Parameter]) -> Parameter:
    by_name = {parameter.name: parameter for parameter in parameters}
    takes_others = by_name.pop(ANY_OTHER.name, None) is not None
    if name in by_name:
        return by_name[name]
    if name == "python":
        raise UsageError("python= goes with a checkout's SPEC, such as got10k:repo=DIR,tracker=module:Class.")
    if not takes_others or name == "device" or any(_is_misspelt(name, known) for known in by_name):
        raise unknown("parameter", name, by_name)
    return dataclasses.replace(ANY_OTHER, name=name)


def _is_misspelt(name: str, known: str) -> bool:
    """`**kwargs` would take it without a word, and the default would be scored under its label."""
    is_numbered = name.rstrip("0123456789_") == known != name
    return not is_numbered and difflib.SequenceMatcher(None, name.lower(), known.lower()).ratio() > 0.85


def resolve_values(parameters: Iterable[Parameter], given: Mapping[str, str]) -> dict[str, Any]:
    """Every parameter's value: the parsed text where one is given, else the default."""
    parameters = list(parameters)
    values = {parameter.name: parameter.default for parameter in parameters if parameter.name != ANY_OTHER.name}
    values |= {name: parameter_named(name, parameters).parse(text) for name, text in given.items()}
    for name, value in values.items():
        if value is REQUIRED:
            raise UsageError(f"Parameter {name} has no default. Add :{name}=VALUE to the tracker.")
    return values
