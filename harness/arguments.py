"""Arguments that several functions of the Python API take in the same way."""

import re
from collections.abc import Iterable

from harness.errors import UsageError


def one_or_many(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def sequence_names(sequences: str | Iterable[str] | None) -> list[str] | None:
    """From `a,b` or a list. None stands for all."""
    if sequences is None:
        return None
    names = [name.strip() for name in sequences.split(",")] if isinstance(sequences, str) else list(sequences)
    if not any(names):
        raise UsageError("Name at least one sequence.")
    return list(filter(None, names))


def check_label(name: str | None) -> None:
    if name is not None and not (name.strip() and name.isprintable()):
        raise UsageError(f"--name must be one line of text, not {name!r}.")


def checked_device(text: str) -> str:
    device = text.replace(" ", "").lower()
    if not re.fullmatch(r"auto|cpu|cuda|cuda:\d+(,cuda:\d+)*", device):
        raise UsageError(f"--device takes auto, cpu, cuda or a list such as cuda:0,cuda:1, not {text!r}.")
    return device


def check_least(**limits: tuple[float | None, float]) -> None:
    for name, (value, least) in limits.items():
        if value is not None and not value >= least:
            raise UsageError(f"--{name.replace('_', '-')} must be at least {least}, not {value}.")
