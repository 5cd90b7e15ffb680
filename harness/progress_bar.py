"""The progress bar, on standard error, and only if that is a terminal or a notebook."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")


def can_show_bar() -> bool:
    return sys.stderr.isatty() or "ipykernel" in sys.modules


@contextmanager
def progress_bar(title: str, total: int | None, in_bytes: bool = False) -> Iterator[Callable[..., None]]:
    """Yield a function that takes how much is done, and perhaps a new title."""
    if not can_show_bar():
        yield lambda done, title=None: None
        return
    from rich import console, progress

    speed = [progress.DownloadColumn(), progress.TransferSpeedColumn()] if in_bytes else []
    text = progress.TextColumn("{task.description}", markup=False)
    columns = progress.BarColumn(20), progress.TimeRemainingColumn(), *speed, text
    with progress.Progress(
        *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(title, total=total)
        yield lambda done, title=None: bar.update(task, completed=done, description=title)


def with_progress(items: Iterable[Item], total: int, title: str) -> Iterator[Item]:
    with progress_bar(title, total) as show:
        for done, item in enumerate(items, 1):
            yield item
            show(done)
