"""Timing whole commands."""

import compileall
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness

HARNESS = [sys.executable, "-m", "harness"]


def compile_harness() -> None:
    """As installing does, and did for the peers. Under PYTHONDONTWRITEBYTECODE a clone is compiled at each start."""
    compileall.compile_dir(Path(harness.__file__).parent, quiet=1)


def seconds(*commands: list[str], folder: Path | None = None) -> float:
    """Until all of the commands, started together, have ended."""
    with tempfile.TemporaryFile("w+") as output:
        began = time.perf_counter()
        processes = [subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) for command in commands]
        statuses = [process.wait() for process in processes]
        elapsed = time.perf_counter() - began
        if any(statuses):
            output.seek(0)
            sys.exit(f"Failed: {commands[0]}\n{output.read()}")
    return elapsed
