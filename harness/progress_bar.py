"""A progress bar for a plain loop."""

from collections.abc import Iterable
from typing import TypeVar

from rich import progress
from rich.console import Console
from rich.markup import escape

Item = TypeVar("Item")


def with_progress(items: Iterable[Item], total: int, title: str) -> Iterable[Item]:
    """The bar is on standard error, and only if that is a terminal."""
    console = Console(stderr=True)
    if not console.is_terminal:
        return items
    return progress.track(items, escape(title), total, console=console, transient=True)
