"""The built-in executors."""

from harness.descriptions import Lazy
from harness.hookspecs import hookimpl


@hookimpl
def harness_executors() -> list[Lazy]:
    return [
        Lazy("local", "Supervised worker processes on this machine", "harness.execution.workers.local:LocalWorkers"),
        Lazy("in-process", "The calling process, for a debugger", "harness.execution.workers.in_process:InProcess"),
    ]
