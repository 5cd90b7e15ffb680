"""Which parameters are searched, and over what."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path

from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from harness import files
from harness.errors import UsageError
from harness.trackers.parameters import Parameter, Range, format_value, parameter_named

Distribution = CategoricalDistribution | FloatDistribution | IntDistribution
Space = dict[str, Distribution]


def search_space(parameters: Iterable[Parameter], fixed: Mapping[str, str], wanted: Iterable[str]) -> Space:
    """The `wanted` entries of `--search`, else every parameter with a `Range` that the SPEC leaves open."""
    by_name = {parameter.name: parameter for parameter in parameters}
    space: Space = {}
    for entry in list(wanted) or [name for name in by_name if by_name[name].search and name not in fixed]:
        name, _, text = (part.strip() for part in entry.partition("="))
        parameter = parameter_named(name, by_name.values())
        if name in fixed or name in space:
            raise UsageError(f"The parameter {name} is given twice. Either fix it in the SPEC or search it.")
        space[name] = _typed(parameter, text) if text else _declared(parameter)
    if not space:
        raise UsageError("No open parameter declares a harness.Range. Say what to try: --search NAME=LOW..HIGH.")
    return dict(sorted(space.items()))


def named_files(space: Space) -> list[str]:
    """The hash of each choice that is a file, such as a checkpoint."""
    paths = (str(choice) for distribution in space.values() for choice in getattr(distribution, "choices", ()))
    return [files.digest(Path(path)) for path in paths if Path(path).is_file()]


def _declared(parameter: Parameter) -> Distribution:
    if parameter.search:
        return _between(parameter, parameter.search)
    if not parameter.is_list and (choices := parameter.choices or ((False, True) if parameter.kind is bool else ())):
        return CategoricalDistribution([format_value(choice) for choice in choices])
    raise UsageError(f"{parameter.name} declares no range. Give one: --search {parameter.name}=LOW..HIGH or =A,B,C.")


def _typed(parameter: Parameter, text: str) -> Distribution:
    """From `LOW..HIGH`, `LOW..HIGH:log` or `A,B,C`."""
    if "," not in text and ".." in text:
        low, _, high = text.removesuffix(":log").partition("..")
        return _between(parameter, Range(parameter.parse(low), parameter.parse(high), text.endswith(":log")))
    choices = dict.fromkeys(format_value(parameter.parse(choice.strip())) for choice in text.split(","))
    if len(choices) < 2:
        raise UsageError(f"Give {parameter.name} a range, LOW..HIGH, or several values, A,B,C, not {text!r}.")
    return CategoricalDistribution(list(choices))


def _between(parameter: Parameter, span: Range) -> Distribution:
    if parameter.is_list or not all(type(end) in (int, float) and math.isfinite(end) for end in (span.low, span.high)):
        raise UsageError(f"Only a single number has a range. List the values of {parameter.name} as A,B,C.")
    if span.low >= span.high or (span.log and span.low <= 0):
        raise UsageError(f"The range of {parameter.name} must rise, and on a log scale it must start above 0.")
    if parameter.kind is int:
        return IntDistribution(math.ceil(span.low), math.floor(span.high), span.log)
    return FloatDistribution(span.low, span.high, span.log)
