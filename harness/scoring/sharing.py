"""Shares heavy work among the cores. Forks only ever spare this process work: what fails in one is done here."""

import logging
import os
import pickle
import signal
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import IO, Any, TypeVar

from harness import machine
from harness.trackers.state import forks

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_PROCESSES = 4
"""Each holds one sequence's masks."""
WORTH_A_FORK = 0.2
"""Seconds of work that seem to be left."""
_TICKET_BYTES = 4


def shared_map(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    may_share: Callable[[Result], bool],
    same: Iterable[Any] = (),
    is_heavy: bool = False,
) -> list[Result]:
    """Shared from the start if it `is_heavy`, else once a result says that the rest `may_share`.

    Results refer to the `same` objects, not to copies.
    """
    results, began = list[Result](), time.perf_counter()
    for done, item in enumerate(items):
        left = len(items) - done
        seconds_left = (time.perf_counter() - began) * left / max(done, 1)
        is_due = is_heavy or (done and seconds_left > WORTH_A_FORK and may_share(results[-1]))
        if is_due and forks.IS_AVAILABLE and (processes := min(machine.cores(), MOST_PROCESSES, left)) > 1:
            return results + _with_forks(work, items[done:], processes - 1, {id(one): one for one in same})
        results.append(work(item))
    return results


def _with_forks(
    work: Callable[[Item], Result], items: Sequence[Item], count: int, same: dict[int, Any]
) -> list[Result]:
    with ExitStack() as stack:
        outputs, tickets = {}, iter(range(len(items)))
        with suppress(OSError):  # no room for files or processes
            tickets = _tickets(stack.enter_context(tempfile.TemporaryFile()), len(items))
            for output in [stack.enter_context(tempfile.TemporaryFile()) for _ in range(count)]:
                if (pid := forks.fork()) == 0:
                    _help(work, items, tickets, output, same)
                stack.callback(_end, pid)
                outputs[pid] = output
        # Only now does the count tell, since NumPy ends its threads for a fork. Others' locks may be held for ever.
        if forks.thread_count() > 1:
            return list(map(work, items))
        results = {index: work(items[index]) for index in tickets}
        for pid, output in outputs.items():
            with suppress(ChildProcessError):
                os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
            results.update(_received(output, same))
    return [results[index] if index in results else work(item) for index, item in enumerate(items)]


def _tickets(file: IO[bytes], count: int) -> Iterator[int]:
    """Each number goes to one process, as forks share their place in a file."""
    file.write(b"".join(index.to_bytes(_TICKET_BYTES, "big") for index in range(count)))
    file.seek(0)
    return (int.from_bytes(ticket, "big") for ticket in iter(lambda: os.read(file.fileno(), _TICKET_BYTES), b""))


def _help(
    work: Callable[[Item], Any], items: Sequence[Item], tickets: Iterator[int], output: IO[bytes], same: dict[int, Any]
) -> None:
    """An item that logs something is left to the parent, whose handlers are the user's."""

    class Pickler(pickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            return id(value) if id(value) in same else None

    try:
        logged: list[logging.LogRecord] = []
        logging.Logger.callHandlers = lambda self, record: logged.append(record)  # type: ignore[method-assign]
        for index in tickets:
            result = work(items[index])
            if not logged:
                Pickler(output, pickle.HIGHEST_PROTOCOL).dump((index, result))
                output.flush()
            logged.clear()
    finally:
        os._exit(0)


def _received(output: IO[bytes], same: dict[int, Any]) -> Iterator[tuple[int, Any]]:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, key: int) -> Any:
            return same[key]

    output.seek(0)
    with suppress(Exception):  # the file's end, or a result that cannot be rebuilt
        while True:
            yield Unpickler(output).load()


def _end(pid: int) -> None:
    with suppress(ProcessLookupError, ChildProcessError):
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
