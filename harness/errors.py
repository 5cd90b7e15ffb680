"""Errors that reach the user as one line, with no traceback."""

import difflib
from collections.abc import Iterable


class HarnessError(Exception):
    """Something failed: bad data, a broken tracker, a full disk."""

    exit_status = 1


class SequenceFault(HarnessError):
    """One sequence's file is damaged, which says nothing about the others."""


class UsageError(HarnessError):
    """The call itself is wrong."""

    exit_status = 2


def together(errors: Iterable[Exception]) -> Exception:
    """A line for each, so that all can be mended in one go."""
    distinct = {str(error): error for error in errors}
    return HarnessError("\n".join(distinct)) if len(distinct) > 1 else next(iter(distinct.values()))


def unknown(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """The error for a mistyped name, with its near matches."""
    by_lower = {choice.lower(): choice for choice in known}
    near = [by_lower[match] for match in difflib.get_close_matches(name.lower(), by_lower, n=4)]
    if near:
        hint = f"Did you mean {' or '.join(near)}?"
    elif by_lower:
        choices = sorted(by_lower.values())
        hint = f"Choose from {', '.join(choices[:20])}{', ...' if len(choices) > 20 else '.'}"
    else:
        hint = "There are none."
    return UsageError(f"Unknown {kind} {name!r}. {hint}")


def one_line(error: BaseException) -> str:
    text = str(error).strip().partition("\n")[0][:300]
    return text if isinstance(error, HarnessError) else f"{type(error).__name__}: {text}".removesuffix(": ")
